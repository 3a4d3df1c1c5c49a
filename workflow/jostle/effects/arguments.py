"""The kinds of argument that an effect can declare."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

REQUIRED: Any = object()
XYZ = ("x", "y", "z")


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


@dataclass(frozen=True)
class Argument(ABC):
    doc: str = ""
    default: Any = field(default=REQUIRED, kw_only=True)
    """A value, a draw such as {"uniform": [0, 1]}, or None to leave it to the effect."""

    @property
    @abstractmethod
    def expected(self) -> str:
        """What a valid value is, to follow the words "must be"."""

    @abstractmethod
    def accepts(self, value: Any) -> bool: ...

    def convert(self, value: Any) -> Any:
        """An accepted value in canonical form, so that 1 and 1.0 act alike."""
        return value

    def components(self, name: str, value: Any) -> dict[str, Any]:
        """A drawn value split into the named factors that `variations` records."""
        return {name: value}


@dataclass(frozen=True, kw_only=True)
class Number(Argument):
    """An effect's argument that is a number, with optional bounds."""

    minimum: float = -math.inf
    maximum: float = math.inf
    above: float = -math.inf
    whole: bool = False

    @property
    def expected(self) -> str:
        bounds = {"above": self.above, "at least": self.minimum, "at most": self.maximum}
        limits = [f"{word} {bound:g}" for word, bound in bounds.items() if math.isfinite(bound)]
        return ", ".join(["a whole number" if self.whole else "a finite number", *limits])

    def accepts(self, value: Any) -> bool:
        return (
            is_number(value)
            and self.minimum <= value <= self.maximum
            and value > self.above
            and (not self.whole or value == int(value))
        )

    def convert(self, value: Any) -> float:
        return int(value) if self.whole else float(value)


@dataclass(frozen=True, kw_only=True)
class Vector(Argument):
    """An effect's argument that is a list of numbers."""

    names: Sequence[str] | None = XYZ
    """The components' names; None takes any length."""

    @property
    def expected(self) -> str:
        if self.names is None:
            return "a list of finite numbers"
        return f"a list of {len(self.names)} finite numbers ({', '.join(self.names)})"

    def accepts(self, value: Any) -> bool:
        return (
            isinstance(value, list)
            and (len(value) > 0 if self.names is None else len(value) == len(self.names))
            and all(map(is_number, value))
        )

    def convert(self, value: Any) -> list[float]:
        return [float(item) for item in value]

    def components(self, name: str, value: Any) -> dict[str, Any]:
        names = self.names or range(len(value))
        return {f"{name}.{part}": item for part, item in zip(names, value, strict=True)}


@dataclass(frozen=True, kw_only=True)
class Text(Argument):
    """An effect's argument that is a text, or one of some `choices`."""

    choices: Sequence[str] | None = None

    @property
    def expected(self) -> str:
        return f"one of {', '.join(self.choices)}" if self.choices else "text"

    def accepts(self, value: Any) -> bool:
        return isinstance(value, str) and (self.choices is None or value in self.choices)


@dataclass(frozen=True)
class Switch(Argument):
    """An effect's argument that is true or false."""

    @property
    def expected(self) -> str:
        return "true or false"

    def accepts(self, value: Any) -> bool:
        return isinstance(value, bool)


TIMING: dict[str, Argument] = {
    "at_step": Number(minimum=0, whole=True, default=0),
    "probability": Number(minimum=0, maximum=1, default=1.0),
}
"""The keys of a perturbation that, like its arguments, can be swept or drawn."""
