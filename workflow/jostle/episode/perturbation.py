"""A perturbation as a scenario stores it: sweeps are expanded, and draws are still to be made."""

import builtins
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from jostle.effects.arguments import REQUIRED, TIMING, Argument
from jostle.effects.effect import Effect
from jostle.effects.registry import bundled_modules, find_effect
from jostle.effects.words import amount, listed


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

    def in_words(self) -> str:
        """What it does and when, to follow "fails with": 'a delay of 1 step from step 10'."""
        # A user's effect isn't imported for this: results are read where its code is absent.
        effect = self.effect if self.type in bundled_modules() else _unknown(self.type)
        words = [effect.in_words(self.target, self.args)]
        if self.probability != 1:
            words.append(f"on {amount(self.probability, '%')} of steps")
        if self.when:
            words.append(f"{'at' if effect.instant else 'from'} the event '{self.when}'")
        elif self.at_step:
            words.append(f"{'at' if effect.instant else 'from'} step {amount(self.at_step)}")
        if self.until_step is not None:
            words.append(f"until step {self.until_step}")
        elif self.for_steps:
            words.append(f"for {amount(self.for_steps, 'step')}")
        return " ".join(words)


def _unknown(name: str) -> type[Effect]:
    """A stand-in for a user's effect, with its name and nothing else."""
    return type(name.rpartition(":")[2], (Effect,), {})


def in_words(perturbations: Sequence[Perturbation]) -> str:
    """What several perturbations do: 'a delay of 1 step and trunk 2.5 times as heavy'."""
    phrases = [each.in_words() for each in perturbations]
    if len(phrases) == 2 and any(" and " in phrase for phrase in phrases):
        return ", and ".join(phrases)
    return listed(phrases, most=len(phrases))
