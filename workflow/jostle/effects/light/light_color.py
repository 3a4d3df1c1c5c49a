from collections.abc import Iterator
from typing import Any

import numpy as np

from jostle.effects.light._lighting import Lighting
from jostle.effects.ranges import Range
from jostle.effects.visual import NO_TINT, Tint, tint_between
from jostle.effects.words import amount
from jostle.scenes.capabilities import Capabilities


class LightColor(Lighting):
    """Tints every light but the ambient one (L1)."""

    arguments = {"tint": Tint("multiplies each channel", default=tint_between(0, 3.5))}
    identity = {"tint": NO_TINT}
    quantity = "color"
    words = ("tinted light",)
    ranges = (
        Range([0.3, 0.3, 0.3], key="tint", name="dim"),
        Range([2, 2, 2], key="tint", name="bright"),
        Range([1, 0.7, 0.4], key="tint", name="warm"),
    )

    def apply(self) -> None:
        for name, color in self.values().items():
            self.set(name, color * np.array(self.args["tint"]))

    def undo(self) -> None:
        for name, color in self.values().items():
            self.set(name, color / np.array(self.args["tint"]))

    @classmethod
    def in_words(cls, targets: list[str], args: dict[str, Any]) -> str:
        if not isinstance(args.get("tint"), list):
            return super().in_words(targets, args)
        red, green, blue = (amount(share, "%") for share in args["tint"])
        if red == green == blue:
            return f"the lights at {red} of their brightness"
        return f"the lights tinted to {red} red, {green} green and {blue} blue"

    @classmethod
    def why_endless(cls, args: dict[str, Any]) -> str | None:
        tint = args.get("tint")
        return "a factor of 0 has no inverse" if isinstance(tint, list) and 0 in tint else None

    @classmethod
    def check_scene(cls, capabilities: Capabilities, args: dict[str, Any]) -> Iterator[str]:
        if not capabilities.offers.get("light"):
            yield "the scene has no light to tint."
