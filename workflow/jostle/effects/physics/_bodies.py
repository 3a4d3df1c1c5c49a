"""Base classes of the effects that move or push a body."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from jostle.effects.effect import WorldEffect
from jostle.scenes.physics import Bodies
from jostle.scenes.scene import Array


class BodyEffect(WorldEffect, ABC):
    needs = (Bodies,)
    target_kinds = ("body",)

    @property
    def bodies(self) -> Bodies:
        return self.scene.part(Bodies)

    def draw_heading(self) -> Array:
        """A unit vector in the table's plane, which stays the same throughout the episode."""
        if "heading" not in self.drawn:
            self.drawn["heading"] = self.rng.uniform(0, 360)
        angle = np.radians(self.drawn["heading"])
        return np.array([np.cos(angle), np.sin(angle), 0.0])


class Forcing(BodyEffect, ABC):
    @classmethod
    def check_target(
        cls, target: str, traits: dict[str, Any], args: dict[str, Any]
    ) -> Iterator[str]:
        if not traits["dynamic"]:
            yield f"'{target}' is fixed in place, so no force can move it."


class Moving(BodyEffect, ABC):
    @abstractmethod
    def delta(self) -> Array: ...

    def measure(self) -> dict[str, Array]:
        return {body: self.bodies.position(body) for body in self.targets}

    def apply(self) -> None:
        for body in self.targets:
            self.bodies.move(body, self.delta())

    def undo(self) -> None:
        for body in self.targets:
            self.bodies.move(body, -self.delta())


def check_movable(
    body: str, traits: dict[str, Any], deltas: Sequence[Sequence[float]]
) -> Iterator[str]:
    axes = np.reshape(traits["axes"], (-1, 3))
    if not len(axes):
        reason = traits.get("pinned_by", "it has no free or sliding joint")
        yield f"'{body}' can't be moved: {reason}."
    elif not np.allclose(np.array(deltas) @ axes.T @ axes, deltas, atol=1e-9):
        yield f"'{body}' can only be moved along {' and '.join(map(str, axes.round(3).tolist()))}."
