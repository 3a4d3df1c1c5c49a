from jostle.effects.physics._scaling import Scaling
from jostle.scenes.physics import Actuators
from jostle.scenes.scene import Array


class ScaleControl(Scaling):
    """Multiplies an actuator's control range, which is what limits a robosuite arm's torque."""

    needs = (Actuators,)
    target_kinds = ("actuator",)
    trait = "control_limit"
    lack = "has no control range to scale."

    def read(self, target: str) -> Array:
        return self.scene.part(Actuators).control_range(target)

    def scale(self, target: str, factor: float) -> None:
        self.scene.part(Actuators).scale_control_range(target, factor)
