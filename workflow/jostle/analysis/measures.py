"""The measures of a table of episodes, success among them, and which of them gate."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from jostle.analysis.episodes import ERROR, Episodes
from jostle.analysis.inference.estimate import Array, Estimate
from jostle.analysis.reading.cells import numbers
from jostle.analysis.reading.standard import SCHEMA
from jostle.analysis.results import study_settings
from jostle.errors import JostleError, options

SUCCESS, RETURN, STEPS, PROGRESS = "success", "return", "steps", "progress"
BETTER = {
    SUCCESS: "higher",
    PROGRESS: "higher",
    RETURN: "higher",
    STEPS: "lower",
    "roughness": "lower",
    "collision_force": "lower",
}
"""The measures that Jostle knows by name, and the direction in which each is better."""
_OF_EVERY_SCENE = (RETURN, "roughness")

Margin = float | Mapping[str, float] | None


@dataclass(frozen=True)
class Measure:
    """A number that episodes record, and the direction in which it is better."""

    name: str = SUCCESS
    better: str = "higher"
    among_successes: bool = False
    """It is compared only where both episodes succeeded, as the steps to succeed are."""

    @property
    def sign(self) -> int:
        return -1 if self.better == "lower" else 1

    def to_json(self) -> dict[str, Any]:
        return {
            "measure": self.name,
            "better": self.better,
            "among_successes": self.among_successes,
        }

    def in_own_terms(self, estimate: Estimate) -> Estimate:
        """An estimate that was made from this measure's scores, in the measure's own values."""
        return estimate.negated() if self.better == "lower" else estimate


@dataclass(frozen=True, eq=False)
class Scores:
    """A measure's values for each row of a table, signed so that higher is better."""

    measure: Measure
    values: Array
    """NaN where an episode lacks the measure. An error has the worst value."""
    worst: Array
    best: Array
    """The ends of the measure's range on the row's task."""
    applies: Array
    """Whether the measure is compared on the row's task."""

    def bounds(self, *groups: Array) -> tuple[float, float]:
        """The range that holds the scores of these rows' tasks."""
        rows = np.concatenate(groups)
        return (
            (self.worst[rows].min().item(), self.best[rows].max().item()) if len(rows) else (0, 0)
        )


class Measures:
    """The measures that a table has."""

    def __init__(self, episodes: Episodes) -> None:
        self.episodes = episodes
        self._declared = study_settings(episodes.table).get("measures", {})
        self._others = episodes.table.column_names[len(SCHEMA) :]
        self._has_success = self._on_tasks_with(episodes.has_success)
        self.notes: list[str] = []

    def defaults(self) -> list[Scores]:
        """Success where the tasks have it, and the return if some have none."""
        found = [self.named(SUCCESS)] if self._has_success.any() else []
        if self._has_success.all():
            return found
        if RETURN in self._others:
            return [*found, self._unnamed(RETURN, also=~self._has_success)]
        if not found:
            raise JostleError(
                "No column is named 'success'. Name it with --column success=NAME, or compare a "
                f"number with --measure NAME. {options(SUCCESS, self._numeric())}"
            )
        return [replace(found[0], applies=np.ones_like(self._has_success))]

    def gated(self, names: Sequence[str], margin: Margin) -> dict[Scores, float | None]:
        """The measures that gate, each with its margin."""
        chosen = [self.named(name) for name in names] or self.defaults()
        found = {scores.measure.name: scores for scores in chosen}
        if len({scores.measure for scores in chosen}) > len(found):
            raise JostleError("A measure is named with both :higher and :lower. Keep one.")
        margins = {}
        if isinstance(margin, Mapping):
            margins = {self._column_name(name): size for name, size in margin.items()}
            if names and (idle := margins.keys() - found.keys()):
                raise JostleError(
                    f"There is a margin for '{min(idle)}', which doesn't gate. Name it as a "
                    "measure too, or remove its margin."
                )
            found |= {name: self.named(name) for name in margins if name not in found}
        elif margin is not None:
            if names and len(found) > 1:
                each = " ".join(f"--margin {name}=X" for name in found)
                raise JostleError(f"Several measures gate, so say which a margin is for: {each}")
            margins = {chosen[0].measure.name: margin}
        for name, size in margins.items():
            _check_margin(name, size)
        return {scores: margins.get(name) for name, scores in found.items()}

    def shown_beside(self, gated: Sequence[Scores]) -> list[Scores]:
        """The other measures that are compared without being named."""
        taken = {scores.measure.name for scores in gated}
        names = [name for name in BETTER | self._declared if name in [SUCCESS, *self._others]]
        found = []
        for name in (name for name in names if name not in taken):
            with suppress(
                JostleError
            ):  # A table's `progress` may hold anything, until it is named.
                found.append(self._unnamed(name))
        return [scores for scores in found if scores.applies.any()]

    def named(self, text: str) -> Scores:
        """The measure NAME, NAME:lower or NAME:higher."""
        name, better = split_direction(text)
        name = self._column_name(name)
        if name == SUCCESS and better == "lower":
            raise JostleError("More success is always better. Leave out ':lower'.")
        scores = self._scores(name, better or self._better(name))
        # Only some scenes have milestones, say. Any other gap is one that the gate must see.
        expected = name != SUCCESS and (name in _OF_EVERY_SCENE or not self.episodes.own.any())
        if expected and not scores.measure.among_successes:
            return replace(scores, applies=np.ones_like(scores.applies))
        return scores

    def _unnamed(self, name: str, also: Array | bool = False) -> Scores:
        scores = self._scores(name, self._better(name))
        applies = scores.applies
        if name == RETURN:  # Where success ends an episode, a faster policy collects less.
            applies = applies & ~self._on_tasks_where("ends_at_success", True)
        if name == STEPS and not scores.measure.among_successes:
            applies = np.zeros_like(applies)
        return replace(scores, applies=applies | also)

    def _column_name(self, name: str) -> str:
        known = [SUCCESS, *self._others]
        for spelling in (name, name.strip().casefold()):
            if spelling in known or (spelling in BETTER and self.episodes.own.any()):
                return spelling
        raise JostleError(f"There is no measure '{name}'. {options(name, self._numeric())}")

    def _numeric(self) -> list[str]:
        columns = ((name, self.episodes.table[name]) for name in [SUCCESS, *self._others])
        return [
            name
            for name, column in columns
            if column.type != pa.string() and column.null_count < len(column)
        ]

    def _better(self, name: str) -> str:
        if better := self._declared.get(name, {}).get("better", BETTER.get(name)):
            return str(better)
        if self.episodes.own.any():
            raise JostleError(
                f"This table no longer says which way '{name}' is better. "
                f"Name it as {name}:higher or {name}:lower."
            )
        self.notes.append(f"Higher {name} counts as better. If it isn't, name it as {name}:lower.")
        return "higher"

    def _scores(self, name: str, better: str) -> Scores:
        episodes, task = self.episodes, self.episodes.task.codes
        among_successes = (name, better) == (STEPS, "lower") and bool(
            episodes.own.any() or self._has_success.any()
        )
        measure = Measure(name, better, among_successes)
        values = measure.sign * self._values(name)
        applies = self._on_tasks_with(~np.isnan(values))
        lost = episodes.status == ERROR
        if name not in (SUCCESS, PROGRESS):
            # An episode that the policy's exception cut short would look smooth, and cheap.
            values[episodes.is_exception] = np.nan
            lost = lost | (episodes.is_exception & (name == RETURN))
        seen = ~np.isnan(values) & ~lost
        if among_successes:
            applies &= self._has_success & ~self._on_tasks_where("ends_at_success", False)
            seen &= episodes.success
        default = (0, 1) if name in (SUCCESS, PROGRESS) else (None, None)
        ends = self._declared.get(name, {}).get("range") or default
        low, high = (measure.sign * (end or 0.0) for end in ends[:: measure.sign])
        worst, best = np.full(task.max() + 1, float(low)), np.full(task.max() + 1, float(high))
        np.minimum.at(worst, task[seen], values[seen])
        np.maximum.at(best, task[seen], values[seen])
        return Scores(
            measure, np.where(lost, worst[task], values), worst[task], best[task], applies
        )

    def _values(self, name: str) -> Array:
        if name not in (SUCCESS, *self._others):
            return np.full(len(self.episodes.table), np.nan)
        return np.asarray(numbers(self.episodes.table[name], name).to_numpy(zero_copy_only=False))

    def _on_tasks_with(self, known: Array) -> Array:
        """For each row, whether its task has a value. Of a task with only errors, any may."""
        task, played = self.episodes.task.codes, self.episodes.status != ERROR
        has = np.bincount(task, known & played) > 0
        if has.any() or not played.any():
            has |= np.bincount(task, played) == 0
        return np.asarray(has[task])

    def _on_tasks_where(self, column: str, value: bool) -> Array:
        task, flags = self.episodes.task.codes, self.episodes.table[column]
        return np.asarray(
            np.bincount(task, flags.fill_null(not value).to_numpy() == value)[task] > 0
        )


def split_direction(text: str) -> tuple[str, str | None]:
    """A measure's name, and the `higher` or `lower` that follows it after a colon, if any."""
    name, _, better = text.rpartition(":")
    better = better.strip().casefold()
    return (name, better) if name and better in ("higher", "lower") else (text, None)


def _check_margin(name: str, margin: float) -> None:
    if name == SUCCESS and not 0 <= margin < 1:
        raise JostleError(f"The margin is a share from 0 to 1, not {margin:g}: 0.05 is 5 points.")
    if not 0 <= margin < np.inf:
        raise JostleError(f"The margin of {name} is how much worse it may be, so not {margin:g}.")
