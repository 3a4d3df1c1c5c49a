from collections.abc import Iterator
from typing import Any

import numpy as np

from jostle.effects.arguments import Number
from jostle.effects.ranges import Range
from jostle.effects.visual import Tint, VisualEffect, tint_between
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.optics import Cameras, Materials


class TableSurface(VisualEffect):
    """Changes the material of the table's top (B2)."""

    arguments = {
        "metallic": Number("1 is metal", minimum=0, maximum=1, default={"uniform": [0, 0.8]}),
        "roughness": Number("1 is matt", minimum=0, maximum=1, default={"uniform": [0.05, 0.95]}),
        "tint": Tint("multiplies each channel", default=tint_between(0.4, 1.8)),
    }
    needs = (Cameras, Materials)
    words = ("another table top",)
    ranges = (Range(),)

    def prepare(self) -> None:
        self.materials = self.scene.part(Materials)

    def values(self) -> dict[str, Any]:
        return {
            top: {"color": self.materials.color(top), **self.materials.finish(top)._asdict()}
            for top in self.materials.tops()
        }

    def apply(self) -> None:
        for top in self.materials.tops():
            finish = self.materials.finish(top)._replace(
                metallic=self.args["metallic"], roughness=self.args["roughness"]
            )
            self.materials.set_finish(top, finish)
            self.materials.tint(top, np.array(self.args["tint"]))

    @classmethod
    def check_scene(cls, capabilities: Capabilities, args: dict[str, Any]) -> Iterator[str]:
        if "table" not in capabilities.offers.get("surface", {}):
            yield "the scene has no table."
