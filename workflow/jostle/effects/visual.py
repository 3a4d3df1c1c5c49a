"""The base class and the arguments of effects that change how a scene looks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jostle.effects.arguments import Vector
from jostle.effects.effect import WorldEffect
from jostle.hashing import digest
from jostle.scenes.optics import Cameras


class VisualEffect(WorldEffect, ABC):
    """An effect on the scene's look. Its receipt has the values set, and a picture's digest."""

    @abstractmethod
    def values(self) -> dict[str, Any]: ...

    def witnesses(self) -> list[str]:
        """The cameras whose pictures go into the receipt."""
        return self.scene.part(Cameras).names()[:1]

    def measure(self) -> dict[str, Any]:
        pictures = {camera: digest(self.scene.render(camera)) for camera in self.witnesses()}
        return {"values": self.values(), "pictures": pictures}


@dataclass(frozen=True, kw_only=True)
class Tint(Vector):
    names: Sequence[str] | None = ("red", "green", "blue")

    @property
    def expected(self) -> str:
        return super().expected + ", none of them negative"

    def accepts(self, value: Any) -> bool:
        return super().accepts(value) and min(value) >= 0


NO_TINT = [1.0, 1.0, 1.0]


def tint_between(low: float, high: float) -> dict[str, Any]:
    """A default that draws each colour channel's factor between `low` and `high`."""
    return {"uniform": [[low] * 3, [high] * 3]}
