from jostle.effects.physics._scaling import LimitScaling
from jostle.effects.ranges import both_ways
from jostle.effects.targets import Targets
from jostle.scenes.scene import Array

# A narrower range of positions is no fault that a real servo has.
MOTORS = Targets(
    "actuator",
    "motors without a force limit",
    lambda _, own: not (own["force_limit"] or own.get("position")),
)


class ScaleControl(LimitScaling):
    """Multiplies an actuator's control range, which is what limits a robosuite arm's torque."""

    cap_trait = "control_cap"
    trait = "control_limit"
    lack = "has no control range to scale."
    words = ("{target} limited to {factor:%} of the usual control range",)
    ranges = both_ways(0.5, 1.5, on=MOTORS)

    def read(self, target: str) -> Array:
        return self.capped(self.actuators.control_range(target), self.actuators.control_cap(target))

    def scale(self, target: str, factor: float) -> None:
        self.actuators.scale_control_range(target, factor)
