from jostle.effects.physics._scaling import Scaling
from jostle.scenes.physics import Bodies
from jostle.scenes.scene import Array


class ScaleFriction(Scaling):
    """Multiplies the friction of every contact that a body makes."""

    needs = (Bodies,)
    target_kinds = ("body",)
    trait = "collides"
    lack = "has no surface that collides. Name the body that holds its shapes."

    def read(self, target: str) -> Array:
        return self.scene.part(Bodies).friction(target)

    def scale(self, target: str, factor: float) -> None:
        self.scene.part(Bodies).scale_friction(target, factor)
