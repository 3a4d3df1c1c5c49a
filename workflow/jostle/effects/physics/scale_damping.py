from jostle.effects.physics._scaling import Scaling
from jostle.effects.ranges import both_ways
from jostle.effects.targets import Targets
from jostle.scenes.physics import Bodies
from jostle.scenes.scene import Array

DAMPED = Targets("joint", "damped joints", lambda _, joint: joint["damped"])


class ScaleDamping(Scaling):
    """Multiplies the damping of a joint, or of a body's joints."""

    needs = (Bodies,)
    target_kinds = ("body", "joint")
    trait = "damped"
    lack = "has no damping to scale."
    words = ("{factor:time} the damping in {target}",)
    ranges = both_ways(0.5, 2, on=DAMPED)

    def read(self, target: str) -> Array:
        return self.scene.part(Bodies).damping(target)

    def scale(self, target: str, factor: float) -> None:
        self.scene.part(Bodies).scale_damping(target, factor)
