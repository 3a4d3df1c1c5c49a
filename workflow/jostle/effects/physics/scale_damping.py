from jostle.effects.physics._scaling import Scaling
from jostle.scenes.physics import Bodies
from jostle.scenes.scene import Array


class ScaleDamping(Scaling):
    """Multiplies the damping of a joint, or of a body's joints."""

    needs = (Bodies,)
    target_kinds = ("body", "joint")
    trait = "damped"
    lack = "has no damping to scale."
    words = ("{factor:time} the damping in {target}",)

    def read(self, target: str) -> Array:
        return self.scene.part(Bodies).damping(target)

    def scale(self, target: str, factor: float) -> None:
        self.scene.part(Bodies).scale_damping(target, factor)
