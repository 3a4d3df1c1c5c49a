from jostle.effects.arguments import Number
from jostle.effects.physics._scaling import Scaling
from jostle.effects.ranges import Range, Unit, both_ways
from jostle.effects.targets import BASES, OBJECTS, Targets
from jostle.scenes.physics import Bodies

LINKS = Targets(
    "body", "links", lambda _, body: body.get("role") == "link" and body["mass"], "together"
)
PAYLOAD = Unit(
    "a payload of {:%} of the robot's mass",
    lambda share, _, body: 1 + share * body["carries"] / (body["mass"] or body["carries"]),
)


class ScaleMass(Scaling):
    """Multiplies a body's mass and inertia."""

    arguments = {"factor": Number("multiplies the current mass", above=0)}
    needs = (Bodies,)
    target_kinds = ("body",)
    trait = "dynamic"
    lack = "is not moved by forces, so its mass makes no difference."
    words = ("{target} {factor:time} as heavy",)
    ranges = (
        *both_ways(0.3, 3, on=OBJECTS),
        Range(0.8, on=BASES, name="down"),
        Range(1, PAYLOAD, on=BASES, name="up"),
        *both_ways(0.8, 1.2, on=LINKS),
    )

    def read(self, target: str) -> float:
        return self.scene.part(Bodies).mass(target)

    def scale(self, target: str, factor: float) -> None:
        self.scene.part(Bodies).scale_mass(target, factor)
