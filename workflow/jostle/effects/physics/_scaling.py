"""Base classes of the effects that multiply a physical quantity."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from jostle.effects.arguments import Number
from jostle.effects.effect import WorldEffect
from jostle.scenes.physics import Actuators
from jostle.scenes.scene import Array


class Scaling(WorldEffect, ABC):
    """An effect that multiplies a current value, so overlapping windows compose in any order."""

    arguments = {"factor": Number("multiplies the current value", minimum=0)}
    level = "factor"
    identity = {"factor": 1}
    trait: ClassVar[str]
    """The trait that a target must have for scaling to change anything."""
    lack: ClassVar[str]
    """The refusal for a target without the trait. It follows the target's name."""

    @abstractmethod
    def read(self, target: str) -> Any: ...

    @abstractmethod
    def scale(self, target: str, factor: float) -> None: ...

    def measure(self) -> dict[str, Any]:
        return {target: self.read(target) for target in self.targets}

    def apply(self) -> None:
        for target in self.targets:
            self.scale(target, self.args["factor"])

    def undo(self) -> None:
        for target in self.targets:
            self.scale(target, 1 / self.args["factor"])

    @classmethod
    def why_endless(cls, args: dict[str, Any]) -> str | None:
        return "a factor of 0 has no inverse" if args.get("factor") == 0 else None

    @classmethod
    def check_target(
        cls, target: str, traits: dict[str, Any], args: dict[str, Any]
    ) -> Iterator[str]:
        if not traits[cls.trait]:
            yield f"'{target}' {cls.lack}"


class LimitScaling(Scaling, ABC):
    """Scaling of one of an actuator's limits. The receipt shows what its other limits leave."""

    needs = (Actuators,)
    target_kinds = ("actuator",)
    cap_trait: ClassVar[str]
    """The trait that holds the scaled range and the cap that the other limits put on it."""

    @property
    def actuators(self) -> Actuators:
        return self.scene.part(Actuators)

    @staticmethod
    def capped(limit: Array, cap: Array) -> Array:
        """A range within its cap. The rounding that an inverse leaves behind isn't cut off."""
        within: Array = np.clip(limit, *cap)
        return limit if np.allclose(within, limit, rtol=1e-12, atol=0) else within

    @classmethod
    def is_hidden(cls, traits: dict[str, Any], factor: float) -> bool:
        """Whether an actuator's other limits keep this factor from changing anything."""
        if cls.cap_trait not in traits or factor == 1:
            return False
        limit, cap = np.array(traits[cls.cap_trait])
        return np.array_equal(np.clip(limit * factor, *cap), np.clip(limit, *cap))

    @classmethod
    def warn_of_target(
        cls, target: str, traits: dict[str, Any], args: dict[str, Any]
    ) -> Iterator[str]:
        if traits[cls.trait] and cls.is_hidden(traits, args["factor"]):
            limit, cap = (f"[{low:g}, {high:g}]" for low, high in traits[cls.cap_trait])
            yield (
                f"the range of '{target}' is {limit}, but its other limits already keep it within "
                f"{cap}. Where a factor leaves that as it is, episodes are `no_effect`."
            )
