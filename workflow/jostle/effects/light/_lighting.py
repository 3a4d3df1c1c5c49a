from abc import ABC
from typing import Any, ClassVar

from jostle.effects.visual import VisualEffect
from jostle.scenes.optics import Cameras, Light, Lights


class Lighting(VisualEffect, ABC):
    """An effect that sets one property of every light."""

    needs = (Cameras, Lights)
    quantity: ClassVar[str]
    """The field of Light that the effect sets."""

    def lights(self) -> dict[str, Light]:
        """The lights on which `quantity` can be set, by name."""
        lights = self.scene.part(Lights).lights().items()
        return {name: light for name, light in lights if getattr(light, self.quantity) is not None}

    def values(self) -> dict[str, Any]:
        return {name: getattr(light, self.quantity) for name, light in self.lights().items()}

    def set(self, name: str, value: Any) -> None:
        light = self.lights()[name]._replace(**{self.quantity: value})
        self.scene.part(Lights).set_light(name, light)
