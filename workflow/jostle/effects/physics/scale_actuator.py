from jostle.effects.physics._scaling import Scaling
from jostle.scenes.physics import Actuators
from jostle.scenes.scene import Array


class ScaleActuator(Scaling):
    """Multiplies an actuator's force or torque limit."""

    needs = (Actuators,)
    target_kinds = ("actuator",)
    trait = "force_limit"
    lack = (
        "has no force limit to scale: unlimited times any factor is still unlimited. Give it one "
        "in the scene's `actuator_limits`, or use scale_control."
    )

    def read(self, target: str) -> Array:
        return self.scene.part(Actuators).force_range(target)

    def scale(self, target: str, factor: float) -> None:
        self.scene.part(Actuators).scale_force_range(target, factor)
