"""Success or a measure against level, breaking points, and how those differ between policies."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from jostle.analysis import units
from jostle.analysis.episodes import ABSENT, OK, Episodes, grouped
from jostle.analysis.inference.breaking_point import (
    BreakingPoint,
    difference_interval,
    find_breaking_point,
)
from jostle.analysis.inference.estimate import Array, rate_interval
from jostle.analysis.inference.paired import mean_interval
from jostle.analysis.inference.shared_starts import FEWEST_UNITS, UnitCounts
from jostle.analysis.measures import SUCCESS, Measures, Scores
from jostle.analysis.reading.standard import reading_notes
from jostle.analysis.refusals import no_values
from jostle.analysis.results import study_settings
from jostle.analysis.sweeps import Sweeps, sweep_titles
from jostle.errors import JostleError, counted

FORMAT = 1


@dataclass(frozen=True)
class Curves:
    """Every curve of a table, as curves.json lists them."""

    curves: list[dict[str, Any]]
    notes: list[str] = field(default_factory=list)
    """Remarks on how the table was read."""

    def to_json(self) -> dict[str, Any]:
        """The content of curves.json."""
        return {"format": FORMAT, "curves": self.curves, "notes": self.notes}


def curves(table: pa.Table, *, measure: str | None = None, clean: str | None = None) -> Curves:
    """A curve for each policy and swept perturbation: over all its tasks, and for each of them.

    They show `measure`: by default success, or the return where there is none.
    """
    offered = Measures(Episodes(table, clean))
    if measure is None:
        return _curves(offered.episodes, offered.defaults())
    scores = offered.named(measure)
    if not (scores.applies & ~np.isnan(scores.values) & (offered.episodes.status == OK)).any():
        raise JostleError(no_values(scores.measure))
    return _curves(offered.episodes, [scores])


def study_curves(table: pa.Table, measures: Sequence[str] = ()) -> Curves:
    """A run's curves.json: the default curves, and those of `measures` or else of its gate."""
    offered, options = Measures(Episodes(table)), study_settings(table).get("compare", {})
    options = {"measures": measures} if measures else options
    gated = offered.gated(options.get("measures", []), options.get("margin"))
    chosen = {scores.measure.name: scores for scores in (*offered.defaults(), *gated)}
    return _curves(offered.episodes, list(chosen.values()))


def _curves(episodes: Episodes, measures: Sequence[Scores]) -> Curves:
    sweeps = Sweeps(episodes)
    found = [
        each.to_json()
        for scores in measures
        for sweep in sweeps.among(np.flatnonzero(scores.applies))
        for curve in _curves_of_sweep(scores, episodes, sweeps, sweep)
        for each in (curve, *curve.by_task())
    ]
    return Curves(found, reading_notes(episodes.table))


def breaking_point_differences(
    success: Scores, episodes: Episodes, sweeps: Sweeps, rows: Array, baseline: str
) -> list[dict[str, Any]]:
    """Each policy's breaking point minus the baseline's, for the sweeps among these rows."""
    found = []
    for sweep in sweeps.among(rows[success.applies[rows]]):
        its_curves = list(_curves_of_sweep(success, episodes, sweeps, sweep))
        found += [
            _difference(theirs, ours)
            for theirs in its_curves
            for ours in its_curves
            if theirs.policy == baseline != ours.policy and ours.on_the_bases_of(theirs)
        ]
    return [
        {"policy": each["policy"], "sweep": title} | each
        for each, title in zip(found, sweep_titles(found), strict=True)
    ]


@dataclass(frozen=True)
class _Curve:
    """One policy's episodes on one sweep, and the clean ones of the same bases."""

    scores: Scores
    episodes: Episodes
    sweeps: Sweeps
    rows: Array
    clean: Array
    notes: list[str]
    task: str | None = None

    @property
    def policy(self) -> str:
        return self.episodes.policy.at(self.rows[0])

    @property
    def searched(self) -> bool:
        return bool(self.episodes.searched[self.rows].any())

    def on_the_bases_of(self, other: "_Curve") -> bool:
        """Whether the curves are comparable. Two searches may each have met only some bases."""
        ours, theirs = (np.unique(self.episodes.base[curve.rows]) for curve in (self, other))
        if self.searched and other.searched:
            return bool(np.isin(ours, theirs).any())
        return np.array_equal(ours, theirs)

    def by_task(self) -> Iterator["_Curve"]:
        task = self.episodes.task
        parts = list(grouped(task.codes[self.rows], self.rows))
        for rows in parts if len(parts) > 1 else ():
            clean = self.clean[task.codes[self.clean] == task.codes[rows[0]]]
            yield replace(self, rows=rows, clean=clean, task=task.at(rows[0]))

    @cached_property
    def valid(self) -> Array:
        return self._measured(self.episodes.once(self.rows))

    @cached_property
    def _valid_clean(self) -> Array:
        return self._measured(self.clean)

    def _measured(self, rows: Array) -> Array:
        """The valid episodes among these that have a value."""
        rows = self._counted(rows)
        return np.asarray(rows[~np.isnan(self.scores.values[rows])])

    def _counted(self, rows: Array) -> Array:
        """The valid episodes among these, or the successful ones if the measure is about those."""
        wanted = self.episodes.success[rows] | (not self.scores.measure.among_successes)
        return np.asarray(rows[wanted & (self.episodes.status[rows] == OK)])

    @cached_property
    def units(self) -> tuple[Array | None, str | None]:
        """The units of the valid episodes, swept and then clean, and a note if they are too few.

        They are scenarios if there are enough of those, else seeds, else none.
        """
        episodes, rows = self.episodes, np.concatenate([self.valid, self._valid_clean])
        scenarios = units.scenario_units(episodes, rows)
        seeds = units.seed_units(episodes, rows, scenarios)
        on_scenarios, on_seeds = (
            len(np.unique(each[: len(self.valid)])) for each in (scenarios, seeds)
        )
        if on_scenarios >= FEWEST_UNITS:
            return scenarios, None
        enough = on_seeds >= FEWEST_UNITS
        few = counted(on_scenarios, "scenario") if enough else counted(on_seeds, "start")
        note = (
            f"The interval is about the {few} that ran, and no others: that takes {FEWEST_UNITS}."
        )
        return seeds if enough else None, note

    @cached_property
    def found(self) -> BreakingPoint:
        success, clean = self.episodes.success, self._valid_clean
        levels, level = np.unique(self._level_of_valid, return_inverse=True)
        counts = None
        if (labels := self.units[0]) is not None:
            index = np.concatenate([level, np.full(len(clean), -1)])
            counts = UnitCounts(
                labels, index, success[np.concatenate([self.valid, clean])], self.searched
            )
        won = np.bincount(level[success[self.valid]], minlength=len(levels))
        return find_breaking_point(
            levels, won, np.bincount(level), int(success[clean].sum()), len(clean), counts
        )

    @property
    def _level_of_valid(self) -> Array:
        # The row that stands for an episode may be another set's, which has no level.
        level = np.zeros(len(self.sweeps.level))
        level[self.episodes.chosen[self.rows]] = self.sweeps.level[self.rows]
        return np.asarray(level[self.valid])

    def to_json(self) -> dict[str, Any]:
        level, measure = self.sweeps.level, self.scores.measure
        levels = grouped(np.unique(level[self.rows], return_inverse=True)[1], self.rows)
        points = [self._point(float(level[at[0]]), self.episodes.once(at)) for at in levels]
        raised = self.episodes.on_exceptions(np.concatenate([self.rows, self.clean]), "its")
        document = {
            "policy": self.policy,
            "task": self.task,
            **self.sweeps.describe(self.rows),
            **measure.to_json(),
            "searched": self.searched,
            "points": [self._point(None, self.clean), *points] if len(self.clean) else points,
            **dict.fromkeys(("harm", "breaking_point", "bound", "reason")),
            "notes": [*self.notes, *raised],
        }
        if measure.name != SUCCESS:
            return document
        found = self.found
        interval, located = list(found.interval), found.level is not None
        few = self.units[1] if interval != [None, None] else None
        return document | {
            "harm": found.harm,
            "breaking_point": {"level": found.level, "interval": interval} if located else None,
            "bound": None if located or interval == [None, None] else interval,
            "reason": found.reason,
            "notes": [*self.notes, *raised, *([few] if few else [])],
        }

    def _point(self, level: float | None, rows: Array) -> dict[str, Any]:
        episodes, valid = self.episodes, self._measured(rows)
        labels = Counter(episodes.failure.codes[valid].tolist())
        point = {
            "level": level,
            "episodes": len(valid),
            "exceptions": int(episodes.is_exception[valid].sum()),
            "excluded": int((episodes.status[rows] != OK).sum()),
            "lacking": len(self._counted(rows)) - len(valid),
        }
        if self.scores.measure.name != SUCCESS:
            return point | self._mean(valid)
        successes = int(episodes.success[valid].sum())
        named = ((episodes.failure.names[code], count) for code, count in labels.most_common())
        return point | {
            "successes": successes,
            "rate": successes / len(valid) if len(valid) else None,
            "interval": list(rate_interval(successes, len(valid))) if len(valid) else None,
            "failures": {label: count for label, count in named if label},
        }

    def _mean(self, rows: Array) -> dict[str, Any]:
        if not len(rows):
            return {"mean": None, "interval": None}
        values, sign = self.scores.values[rows], self.scores.measure.sign
        interval = mean_interval(values, *self.scores.bounds(rows))
        return {
            "mean": sign * float(values.mean()) + 0.0,
            "interval": sorted(sign * float(end) + 0.0 for end in interval),
        }


def _curves_of_sweep(
    scores: Scores, episodes: Episodes, sweeps: Sweeps, sweep: Array
) -> Iterator[_Curve]:
    """Each policy's curves over all their tasks."""
    for rows in grouped(episodes.policy.codes[sweep], sweep):
        policy = episodes.policy.codes == episodes.policy.codes[rows[0]]
        clean = episodes.once(np.flatnonzero(episodes.clean & policy))
        for part, notes in _on_fixed_bases(episodes, sweeps, rows):
            if not _is_swept(episodes, sweeps, part):
                continue
            top = clean[np.isin(episodes.base[clean], episodes.base[part])]
            if not len(top) and not episodes.own[part[0]]:
                top = clean[np.isin(episodes.task.codes[clean], episodes.task.codes[part])]
                notes += ["The clean episodes are of other scenarios."] if len(top) else []
            both = np.concatenate([part, top])
            if drift := episodes.drift(both):
                notes.append(f"Its episodes used different {drift}.")
            witness = np.full(len(episodes.start), ABSENT)
            witness[episodes.start[both]] = both
            if episodes.started_differently(both, witness[episodes.start[both]]).any():
                notes.append("Episodes of one seed began in different states.")
            yield _Curve(scores, episodes, sweeps, part, top, notes)


def _is_swept(episodes: Episodes, sweeps: Sweeps, rows: Array) -> bool:
    named = f"{sweeps.axis.at(rows[0])}="
    return len(np.unique(sweeps.level[rows])) > 1 or any(
        named in condition for condition in episodes.condition.among(rows)
    )


def _on_fixed_bases(
    episodes: Episodes, sweeps: Sweeps, rows: Array
) -> Iterator[tuple[Array, list[str]]]:
    """Split rows into parts whose bases met the same levels, each with its notes.

    Easy bases at one level and hard ones at the next would otherwise pass for a curve.
    """
    by_levels = defaultdict(list)
    for base in grouped(episodes.base[rows], rows):
        # A search takes its bases in turn, so no base meets all of its levels.
        swept = sweeps.level[base[~episodes.searched[base]]].tolist()
        by_levels[frozenset(swept or sweeps.set.among(base))].append(base)
    parts = {levels: np.concatenate(bases) for levels, bases in by_levels.items()}
    if len(parts) == 1 or episodes.own[rows].all():
        yield from ((part, []) for part in parts.values())
        return
    # A user's table has no plan, so a gap in it is more likely a lost row than another sweep.
    complete = parts.get(frozenset(sweeps.level[rows].tolist()), rows[:0])
    if 2 * len(complete) >= len(rows):
        lost = counted(len(rows) - len(complete), "episode")
        yield complete, [f"Left out: {lost} of scenarios that lack some levels."]
    else:
        yield rows, ["Its levels were run on different scenarios, which may shape the curve."]


def _difference(theirs: _Curve, ours: _Curve) -> dict[str, Any]:
    baseline_level, level = theirs.found.level, ours.found.level
    difference = interval = reason = None
    verdict = "undecided"
    if baseline_level is None or level is None:
        lacking = theirs if baseline_level is None else ours
        reason = f"{lacking.policy} has no breaking point. {lacking.found.reason}"
    else:
        difference = level - baseline_level
        low, high = difference_interval(theirs.found, ours.found, _correlation(theirs, ours))
        interval = [low, high]
        if (low > 0 or high < 0) and theirs.found.harm == ours.found.harm is not None:
            verdict = "later" if (difference > 0) == (ours.found.harm == "rises") else "sooner"
    return {
        "policy": ours.policy,
        **ours.sweeps.describe(ours.rows),
        "baseline_level": baseline_level,
        "level": level,
        "difference": difference,
        "interval": interval,
        "breaks": verdict,
        "reason": reason,
    }


def _correlation(theirs: _Curve, ours: _Curve) -> float:
    """The correlation of the two policies' success over the units, if both met the same trials."""
    episodes, labels = ours.episodes, ours.units[0]
    their_order, order = (np.argsort(episodes.trial[curve.valid]) for curve in (theirs, ours))
    left, right = theirs.valid[their_order], ours.valid[order]
    if labels is None or not np.array_equal(episodes.trial[left], episodes.trial[right]):
        return 0.0
    unit = np.unique(labels[order], return_inverse=True)[1]
    rates = [
        np.bincount(unit, episodes.success[rows]) / np.bincount(unit) for rows in (left, right)
    ]
    return float(np.corrcoef(rates)[0, 1]) if all(map(np.ptp, rates)) else 0.0
