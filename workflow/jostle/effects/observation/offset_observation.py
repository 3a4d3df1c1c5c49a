from collections.abc import Iterator
from typing import Any

import numpy as np

from jostle.effects.arguments import Number, Vector
from jostle.effects.effect import Moment
from jostle.effects.observation._numeric import Additive
from jostle.effects.ranges import SPREAD, Range
from jostle.effects.targets import EACH_READING
from jostle.effects.words import amount, named
from jostle.scenes.scene import Array


class OffsetObservation(Additive):
    """Adds `scale` × `delta` to a field: a calibration error."""

    arguments = {
        "delta": Vector("a number per component of the field, or one for all", names=None),
        "scale": Number("multiplies delta", default=1.0),
    }
    level = "scale"
    identity = {"scale": 0}
    words = ("{target} off by {scale} × {delta}",)
    ranges = (Range(0.5, SPREAD, args={"delta": [1]}, on=EACH_READING),)

    def addend(self, shape: tuple[int, ...], moment: Moment) -> Array:
        return np.asarray(np.squeeze(self.args["delta"]) * self.args["scale"])

    def is_identity(self) -> bool:
        return super().is_identity() or not any(self.args["delta"])

    @classmethod
    def in_words(cls, targets: list[str], args: dict[str, Any]) -> str:
        if args.get("delta") == [1]:
            return f"{named(targets)} off by {amount(args.get('scale', 1))}"
        return super().in_words(targets, args)

    @classmethod
    def check_target(
        cls, target: str, traits: dict[str, Any], args: dict[str, Any]
    ) -> Iterator[str]:
        yield from super().check_target(target, traits, args)
        size = (traits["shape"] or [1])[-1]
        if traits["numeric"] and len(args["delta"]) not in (1, size):
            yield f"'{target}' has {size} components, and `delta` has {len(args['delta'])}."
