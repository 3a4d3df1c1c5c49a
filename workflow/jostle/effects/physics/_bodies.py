"""Base classes of the effects that move or push a body."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from jostle.effects.effect import WorldEffect
from jostle.scenes.mobility import only_line, span
from jostle.scenes.physics import Bodies
from jostle.scenes.scene import Array


class BodyEffect(WorldEffect, ABC):
    needs = (Bodies,)
    target_kinds = ("body",)

    @property
    def bodies(self) -> Bodies:
        return self.scene.part(Bodies)

    def draw_direction(self, vectors: Array) -> Array:
        """A unit vector within the span of the vectors along which a body can move.

        It is any horizontal direction if the body has them all, and otherwise one of the two along
        its `only_line`. All targets share one draw, which holds throughout the episode.
        """
        line = only_line(span(vectors))
        if line is not None:
            self.drawn["sign"] = 1 if self._heading < 180 else -1
            return np.array(self.drawn["sign"] * line)
        self.drawn["heading"] = self._heading
        angle = np.radians(self._heading)
        return np.array([np.cos(angle), np.sin(angle), 0.0])

    @cached_property
    def _heading(self) -> float:
        return self.rng.uniform(0, 360)


class Forcing(BodyEffect, ABC):
    @classmethod
    def check_target(
        cls, target: str, traits: dict[str, Any], args: dict[str, Any]
    ) -> Iterator[str]:
        if not traits["dynamic"]:
            yield f"'{target}' is fixed in place, so no force can move it."


class Moving(BodyEffect, ABC):
    instant = True

    @abstractmethod
    def delta(self, body: str) -> Array: ...

    def measure(self) -> dict[str, Array]:
        return {body: self.bodies.position(body) for body in self.targets}

    def apply(self) -> None:
        for body in self.targets:
            self.bodies.move(body, self.delta(body))

    def undo(self) -> None:
        for body in self.targets:
            self.bodies.move(body, -self.delta(body))

    @classmethod
    def check_target(
        cls, target: str, traits: dict[str, Any], args: dict[str, Any]
    ) -> Iterator[str]:
        if not len(traits["axes"]):
            reason = traits.get("pinned_by", "it has no free or sliding joint")
            yield f"'{target}' can't be moved: {reason}."


def listed(directions: Any) -> str:
    """Directions as a message names them."""
    return " and ".join(map(str, (np.round(directions, 3) + 0.0).tolist()))
