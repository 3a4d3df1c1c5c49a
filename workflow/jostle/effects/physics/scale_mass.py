from jostle.effects.arguments import Number
from jostle.effects.physics._scaling import Scaling
from jostle.scenes.physics import Bodies


class ScaleMass(Scaling):
    """Multiplies a body's mass and inertia."""

    arguments = {"factor": Number("multiplies the current mass", above=0)}
    needs = (Bodies,)
    target_kinds = ("body",)
    trait = "dynamic"
    lack = "is not moved by forces, so its mass makes no difference."
    words = ("{target} {factor:time} as heavy",)

    def read(self, target: str) -> float:
        return self.scene.part(Bodies).mass(target)

    def scale(self, target: str, factor: float) -> None:
        self.scene.part(Bodies).scale_mass(target, factor)
