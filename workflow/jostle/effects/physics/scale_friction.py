from collections.abc import Iterator
from typing import Any

from jostle.effects.physics._scaling import Scaling
from jostle.effects.ranges import both_ways
from jostle.effects.targets import Targets
from jostle.scenes.physics import Bodies
from jostle.scenes.scene import Array

OBJECT_SURFACES = Targets(
    "body",
    "loose objects",
    lambda _, body: body.get("role") in ("object", "piece") and body["collides"],
    "together",
)
TIPS = Targets(
    "body",
    "fingertips or feet",
    lambda _, body: body.get("role") == "link" and body["outermost"] and body["collides"],
    "together",
)


class ScaleFriction(Scaling):
    """Multiplies the friction of every contact that a body makes."""

    needs = (Bodies,)
    target_kinds = ("body",)
    trait = "collides"
    lack = "has no surface that collides. Name the body that holds its shapes."
    words = ("{factor:time} the friction on {target}",)
    # Two factors on one contact would multiply to less than any real surface has.
    ranges = (
        *both_ways(0.3, 2, on=OBJECT_SURFACES, exclusive="friction"),
        *both_ways(0.3, 2, on=TIPS, exclusive="friction"),
    )

    def read(self, target: str) -> Array:
        return self.scene.part(Bodies).friction(target)

    def scale(self, target: str, factor: float) -> None:
        self.scene.part(Bodies).scale_friction(target, factor)

    @classmethod
    def check_target(
        cls, target: str, traits: dict[str, Any], args: dict[str, Any]
    ) -> Iterator[str]:
        yield from super().check_target(target, traits, args)
        if traits["collides"] and traits.get("frictionless"):
            yield (
                f"'{target}' has no friction to scale: it can touch nothing, or only in contacts "
                "with `condim` 1 or a friction of 0. Name another body, or change the model."
            )
