from jostle.effects.physics._scaling import LimitScaling
from jostle.effects.ranges import both_ways
from jostle.effects.targets import Targets
from jostle.scenes.scene import Array

LIMITED = Targets("actuator", "actuators with a force limit", lambda _, own: own["force_limit"])


class ScaleActuator(LimitScaling):
    """Multiplies an actuator's force or torque limit."""

    cap_trait = "force_cap"
    trait = "force_limit"
    lack = (
        "has no force limit to scale: unlimited times any factor is still unlimited. Give it one "
        "in the scene's `actuator_limits`, or use scale_control."
    )
    words = ("{target} limited to {factor:%} of the usual force",)
    ranges = both_ways(0.15, 1.5, on=LIMITED)

    def read(self, target: str) -> Array:
        return self.capped(self.actuators.force_range(target), self.actuators.force_cap(target))

    def scale(self, target: str, factor: float) -> None:
        self.actuators.scale_force_range(target, factor)
