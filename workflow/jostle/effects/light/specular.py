from typing import Any

import numpy as np

from jostle.effects.arguments import Number
from jostle.effects.ranges import Range
from jostle.effects.visual import VisualEffect
from jostle.scenes.optics import ROLES, Cameras, Materials


class Specular(VisualEffect):
    """Sets the strength and the sharpness of the highlights on every surface (L3)."""

    arguments = {
        "strength": Number("0.5 is ordinary", minimum=0, default={"uniform": [0.3, 6]}),
        "shininess": Number("the Phong exponent", minimum=0, default={"uniform": [10, 250]}),
    }
    level = "strength"
    needs = (Cameras, Materials)
    words = ("highlights of strength {strength}",)
    ranges = (Range(2, mild=0.5),)

    def prepare(self) -> None:
        self.materials = self.scene.part(Materials)

    def surfaces(self) -> list[str]:
        return [surface for role in ROLES for surface in self.materials.surfaces(role)]

    def values(self) -> dict[str, Any]:
        """The least and the greatest of each, since a scene has hundreds of surfaces."""
        specular, roughness, _ = np.transpose(list(map(self.materials.finish, self.surfaces())))
        return {
            "surfaces": len(specular),
            "specular": [specular.min(), specular.max()],
            "roughness": [roughness.min(), roughness.max()],
        }

    def apply(self) -> None:
        # The microfacet roughness whose highlight is as wide as the Phong exponent's.
        roughness = (2 / (self.args["shininess"] + 2)) ** 0.25
        for surface in self.surfaces():
            finish = self.materials.finish(surface)
            self.materials.set_finish(
                surface, finish._replace(specular=self.args["strength"], roughness=roughness)
            )
