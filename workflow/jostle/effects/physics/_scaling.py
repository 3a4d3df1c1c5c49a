"""The base class of the effects that multiply a physical quantity."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

from jostle.effects.arguments import Number
from jostle.effects.effect import WorldEffect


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
