"""A perturbation as a scenario stores it: sweeps are expanded, and draws are still to be made."""

import builtins
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from jostle.effects.arguments import REQUIRED, TIMING, Argument
from jostle.effects.effect import Effect
from jostle.effects.registry import find_effect


@dataclass(frozen=True)
class Perturbation:
    type: str
    target: list[str] = field(default_factory=list)
    args: dict[str, Any] = field(default_factory=dict)
    at_step: Any = 0
    when: str | None = None
    until_step: int | None = None
    for_steps: int | None = None
    probability: Any = 1
    stream: int | None = None
    """The number of its random stream. None stands for its place in the scenario's list."""

    @cached_property
    def stored(self) -> dict[str, Any]:
        """The keys that differ from their defaults: its form in ids, files and requests."""
        defaults = Perturbation("")
        given = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return {name: value for name, value in given.items() if value != getattr(defaults, name)}

    @property
    def effect(self) -> builtins.type[Effect]:
        return find_effect(self.type)

    @property
    def arguments(self) -> dict[str, Argument]:
        """The keys that can be swept or drawn: the effect's arguments, and the timing."""
        return {**self.effect.arguments, **TIMING}

    @property
    def values(self) -> dict[str, Any]:
        """A value or a draw for each of `arguments`, defaults included."""
        defaults = {
            name: argument.default
            for name, argument in self.effect.arguments.items()
            if argument.default is not REQUIRED
        }
        return {**defaults, **self.args, "at_step": self.at_step, "probability": self.probability}
