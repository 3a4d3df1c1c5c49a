from collections.abc import Iterator
from typing import Any

import numpy as np

from jostle.effects.arguments import Text
from jostle.effects.background._textures import PATTERNS, draw_texture
from jostle.effects.ranges import Range
from jostle.effects.visual import NO_TINT, Tint, VisualEffect, tint_between
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.optics import Cameras, Materials

KEEP = "keep"
ANY_TEXTURE = {"choice": list(PATTERNS)}
THEMED = ("wall", "floor", "table")


def _texture(default: Any) -> Text:
    return Text("a pattern, in drawn colours", choices=[*PATTERNS, KEEP], default=default)


class SceneTheme(VisualEffect):
    """Gives the walls and the floor another texture, and tints them (B1)."""

    arguments = {
        "wall_texture": _texture(ANY_TEXTURE),
        "floor_texture": _texture(ANY_TEXTURE),
        "table_texture": _texture(KEEP),
        "wall_tint": Tint("multiplies each channel", default=tint_between(0.4, 1.8)),
        "floor_tint": Tint("multiplies each channel", default=tint_between(0.4, 1.8)),
    }
    needs = (Cameras, Materials)
    words = ("other walls and another floor",)
    ranges = (Range(),)

    def prepare(self) -> None:
        self.materials = self.scene.part(Materials)

    def is_identity(self) -> bool:
        return all(value in (KEEP, NO_TINT) for value in self.args.values())

    def values(self) -> dict[str, Any]:
        return {
            role: np.mean([self.materials.color(surface) for surface in surfaces], axis=0)
            for role in THEMED
            if (surfaces := self.materials.surfaces(role))
        }

    def apply(self) -> None:
        for role, seed in zip(THEMED, self.rng.integers(2**63, size=3), strict=True):
            pattern, tint = self.args[f"{role}_texture"], self.args.get(f"{role}_tint", NO_TINT)
            if pattern != KEEP:
                texture = draw_texture(pattern, np.random.default_rng(seed))
                for surface in self.materials.surfaces(role):
                    self.materials.set_texture(surface, texture)
            if tint != NO_TINT:
                for surface in self.materials.surfaces(role):
                    self.materials.tint(surface, np.array(tint))

    @classmethod
    def check_scene(cls, capabilities: Capabilities, args: dict[str, Any]) -> Iterator[str]:
        if not {"wall", "floor"} & set(capabilities.offers.get("surface", {})):
            yield "the scene has neither a wall nor a floor."
