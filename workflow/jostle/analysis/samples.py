"""Pairing episodes, and measuring the pairs: pooled, by task, condition and sweep, and drops."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from jostle.analysis import units
from jostle.analysis.episodes import (
    ABSENT,
    ERROR,
    NEVER_FIRED,
    NO_EFFECT,
    OK,
    Episodes,
    combine,
    grouped,
)
from jostle.analysis.inference.boundaries import Look
from jostle.analysis.inference.estimate import Array, Estimate
from jostle.analysis.inference.paired import paired_difference
from jostle.analysis.inference.unpaired import unpaired_difference
from jostle.analysis.measures import SUCCESS, Measure, Scores
from jostle.analysis.sweeps import Sweeps, sweep_titles


@dataclass(frozen=True)
class Place:
    """The episodes of a policy that a row is about: all, or a task's, condition's or sweep's."""

    policy: str
    task: str | None = None
    condition: str | None = None
    sweep: dict[str, Any] | None = None
    """The sweep's title, under `sweep`, and its description."""

    @property
    def name(self) -> str | None:
        return self.sweep["sweep"] if self.sweep else self.task or self.condition

    @property
    def kind(self) -> str:
        """The kind of row, which decides its share of the error rate."""
        return "sweep" if self.sweep else "pooled" if self.name is None else "part"

    def to_json(self) -> dict[str, Any]:
        keys = {"policy": self.policy, "task": self.task, "condition": self.condition}
        return keys | (self.sweep or {})


@dataclass(frozen=True)
class Sample:
    """One row's episodes, measured twice: the valid ones, and then with nothing left out."""

    place: Place
    measure: Measure
    excluded: dict[str, int]
    valid: Estimate
    everything: Estimate
    paired: bool = True
    seeds_as_units: bool = False
    """The test counts some base's seeds separately, so it is about these scenarios only."""
    repeated: int = 0
    """Pairs with the same trajectories as a pair from another start."""
    different_starts: int = 0
    """Pairs whose two episodes began in different states."""
    lacking: tuple[int, int] = (0, 0)
    """Episodes that the baseline lacks and the policy has, and the reverse."""
    without_value: int = 0
    """Episodes that ran, but lack the measure. Their pairs are in neither estimate."""
    repeats_pooled: bool = False
    """The only task's row is the pooled row again, and is no further test."""


@dataclass(frozen=True)
class Sampler:
    """Measures the samples of a table, for one measure and one choice of options."""

    episodes: Episodes
    sweeps: Sweeps
    unit: str
    sequential: bool
    allow_drift: bool
    """Pair episodes even if they began in different states."""
    scores: Scores
    for_margin: bool = False
    assume_worst: bool = False
    """Give the policy the worst score where it has no episode, and the baseline the best."""

    def against_baseline(self, policy: str, theirs: Array, ours: Array) -> list[Sample]:
        """The pooled sample, then one for each task, each condition and each sweep."""
        episodes, applies = self.episodes, self.scores.applies
        theirs, ours = theirs[applies[theirs]], ours[applies[ours]]
        rows = np.concatenate([theirs, ours])
        left, right = self._index(episodes.trial, theirs), self._index(episodes.trial, ours)
        paired = bool(episodes.paired[rows].all())
        strata = None if paired else combine(episodes.task.codes, episodes.condition.codes)

        def sample(part: Array, place: Place) -> Sample:
            if len(part) == len(rows) and part is not rows:
                return replace(pooled, place=place, repeats_pooled=True)
            trials = np.unique(episodes.trial[part])
            if strata is None:
                return self._paired(place, left[trials], right[trials])
            return self._unpaired(place, left[trials], right[trials], strata)

        pooled = sample(rows, Place(policy))
        samples = [pooled]
        for part in grouped(episodes.task.codes[rows], rows):
            if task := episodes.task.at(part[0]):
                samples.append(sample(part, Place(policy, task=task)))
        for part in grouped(episodes.condition.codes[rows], rows):
            samples.append(sample(part, Place(policy, condition=episodes.condition.at(part[0]))))
        samples += [sample(part, Place(policy, sweep=of)) for part, of in self._swept(rows)]
        return [pooled, *filter(self._has_a_subject, samples[1:])]

    def against_clean(self, policy: str, clean: Array, perturbed: Array) -> list[Sample]:
        """A sample for each condition of one policy."""
        episodes = self.episodes
        clean_of = self._index(episodes.start, clean)
        perturbed = perturbed[self.scores.applies[perturbed]]
        samples = []
        for part in grouped(episodes.condition.codes[perturbed], perturbed):
            place = Place(policy, condition=episodes.condition.at(part[0]))
            right = episodes.once(part)
            if episodes.paired[part].all():
                samples.append(self._paired(place, clean_of[episodes.start[right]], right))
            else:
                left = clean[np.isin(episodes.task.codes[clean], episodes.task.codes[part])]
                samples.append(self._unpaired(place, left, right, episodes.task.codes))
        return list(filter(self._has_a_subject, samples))

    def _has_a_subject(self, sample: Sample) -> bool:
        """Where a policy never succeeds, the steps to succeed aren't missing: there are none."""
        lost = any(sample.excluded.values()) or sample.without_value
        return bool(sample.everything.units or lost or not sample.measure.among_successes)

    def _swept(self, rows: Array) -> list[tuple[Array, dict[str, Any]]]:
        """The rows and the description of each sweep with two or more levels."""
        parts, described = [], []
        for part in self.sweeps.among(rows):
            if len(levels := np.unique(self.sweeps.level[part])) > 1:
                parts.append(part)
                described.append(self.sweeps.describe(part) | {"levels": levels.tolist()})
        titled = zip(parts, sweep_titles(described), described, strict=True)
        return [(part, {"sweep": title} | keys) for part, title, keys in titled]

    def _index(self, keys: Array, rows: Array) -> Array:
        """The row, among these, that has each key."""
        index = np.full(len(keys), ABSENT)
        index[keys[rows]] = self.episodes.chosen[rows]
        return index

    def _paired(self, place: Place, left: Array, right: Array) -> Sample:
        """Measure aligned rows, in which either side may be `ABSENT`."""
        episodes, scores = self.episodes, self.scores
        no_left, no_right = left == ABSENT, right == ABSENT
        left, right = np.where(no_left, right, left), np.where(no_right, left, right)
        whole, counted = ~(no_left | no_right), self._counts(left) & self._counts(right)
        theirs = np.where(no_left, np.nan, scores.values[left])
        ours = np.where(no_right, np.nan, scores.values[right])
        gaps = np.concatenate(
            [left[whole & counted & np.isnan(theirs)], right[whole & counted & np.isnan(ours)]]
        )
        if self.assume_worst:
            theirs = np.where(np.isnan(theirs), scores.best[left], theirs)
            ours = np.where(np.isnan(ours), scores.worst[right], ours)
        kept = counted & ~np.isnan(theirs + ours)
        bounds = self._bounds(left, right)
        left, right, theirs, ours = left[kept], right[kept], theirs[kept], ours[kept]

        # A pair lost to two causes counts under the graver one.
        causes = np.maximum(episodes.status[left], episodes.status[right])
        apart = (causes == OK) & episodes.started_differently(left, right)
        ok = (causes == OK) & (self.allow_drift | ~apart)
        first = units.first_of_repeats(episodes, left, right)
        tested, bounded = self._units(first)
        estimate = partial(
            paired_difference,
            sequential=self.sequential,
            look=self._look(left, right),
            for_margin=self.for_margin,
            width=bounds and bounds[1] - bounds[0],
        )

        def measure(pairs: Array | slice) -> Estimate:
            found = estimate(theirs[pairs], ours[pairs], tested[pairs])
            if bounded is tested:
                return found
            wide = estimate(theirs[pairs], ours[pairs], bounded[pairs]).interval
            return replace(found, interval=wide, interval_on_these_scenarios=found.interval)

        everything = measure(slice(None))
        unpaired = int((~whole & ~kept).sum() + (apart & ~ok).sum())
        return Sample(
            place,
            scores.measure,
            _excluded(causes, unpaired),
            everything if ok.all() else measure(ok),
            everything,
            seeds_as_units=units.splits_a_base(episodes, first, tested),
            repeated=int((episodes.start[first] != episodes.start[left]).sum()),
            different_starts=int(apart.sum()),
            lacking=(int(no_left.sum()), int(no_right.sum())),
            without_value=len(np.unique(gaps)),
        )

    def _counts(self, rows: Array) -> Array:
        """Whether each of these episodes has a place in the comparison."""
        return np.asarray(self.episodes.success[rows] | (not self.scores.measure.among_successes))

    def _bounds(self, left: Array, right: Array) -> tuple[float, float] | None:
        """The range of the scores, or None if they are successes."""
        return None if self.scores.measure.name == SUCCESS else self.scores.bounds(left, right)

    def _units(self, rows: Array) -> tuple[Array, Array]:
        """Each pair's unit in the test, and in the interval."""
        episodes = self.episodes
        if self.unit == "seed":
            starts = episodes.start[rows]
            return starts, starts
        scenarios = units.scenario_units(episodes, rows)
        if self.unit == "auto" and len(np.unique(episodes.base[rows])) < units.FEWEST_SCENARIOS:
            seeds = units.seed_units(episodes, rows, scenarios)
            if len(np.unique(seeds)) > len(np.unique(scenarios)):
                return seeds, scenarios
        return scenarios, scenarios

    def _look(self, *groups: Array) -> Look | None:
        """The look of early stopping at which these rows stand, if any of them ran in a wave."""
        wave, waves = (
            int(max(column[rows].max(initial=0) for rows in groups))
            for column in (self.episodes.wave, self.episodes.waves)
        )
        # The sequential test already allows for every look.
        return Look(wave, waves) if 0 < wave <= waves and not self.sequential else None

    def _unpaired(self, place: Place, left: Array, right: Array, strata: Array) -> Sample:
        """Measure two groups of rows within the `strata` that both have."""
        status, scores = self.episodes.status, self.scores
        left, right = left[left != ABSENT], right[right != ABSENT]
        lacking = (
            int((~np.isin(strata[right], strata[left])).sum()),
            int((~np.isin(strata[left], strata[right])).sum()),
        )
        excluded = _excluded(status[np.concatenate([left, right])], sum(lacking))
        left, right = left[self._counts(left)], right[self._counts(right)]
        bounds = self._bounds(left, right)
        gaps = int(np.isnan(scores.values[np.concatenate([left, right])]).sum())
        left, right = (rows[~np.isnan(scores.values[rows])] for rows in (left, right))

        def measure(left: Array, right: Array) -> Estimate:
            shared = np.intersect1d(strata[left], strata[right])
            left, right = left[np.isin(strata[left], shared)], right[np.isin(strata[right], shared)]
            theirs, ours = scores.values[left], scores.values[right]
            return unpaired_difference(theirs, strata[left], ours, strata[right], bounds)

        everything = measure(left, right)
        valid = left[status[left] == OK], right[status[right] == OK]
        all_valid = sum(map(len, valid)) == len(left) + len(right)
        return Sample(
            place,
            scores.measure,
            excluded,
            everything if all_valid and bounds else measure(*valid),
            everything,
            paired=False,
            lacking=lacking,
            without_value=gaps,
        )


def _excluded(causes: Array, unpaired: int) -> dict[str, int]:
    counts = np.bincount(causes, minlength=ERROR + 1).tolist()
    return {
        "error": counts[ERROR],
        "never_fired": counts[NEVER_FIRED],
        "no_effect": counts[NO_EFFECT],
        "unpaired": unpaired,
    }
