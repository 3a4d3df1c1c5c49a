"""Pairing episodes, and the rows that they give: pooled, by task, by condition, and drops."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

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
from jostle.analysis.inference.estimate import Array, Estimate
from jostle.analysis.inference.multiplicity import Finding, judge
from jostle.analysis.inference.paired import paired_difference
from jostle.analysis.inference.unpaired import unpaired_difference


@dataclass(frozen=True)
class Sample:
    """One row's episodes, measured twice: the valid ones, and then with nothing left out."""

    policy: str
    task: str | None
    condition: str | None
    paired: bool
    seeds_as_units: bool
    excluded: dict[str, int]
    valid: Estimate
    everything: Estimate
    repeats_pooled: bool = False
    """The only task's row is the pooled row again, and is no further test."""

    @property
    def pooled(self) -> bool:
        return self.task is None and self.condition is None


@dataclass(frozen=True)
class Row:
    sample: Sample
    valid: Finding
    everything: Finding

    @property
    def pooled(self) -> bool:
        return self.sample.pooled

    @property
    def verdict(self) -> str:
        """Decided only if leaving episodes out made no difference to it."""
        agree = self.valid.verdict == self.everything.verdict
        return self.valid.verdict if agree else "undecided"

    def to_json(self) -> dict[str, Any]:
        sample = self.sample
        lost = any(count for cause, count in sample.excluded.items() if cause != "unpaired")
        differs = lost or self.valid.verdict != self.everything.verdict
        return {
            "policy": sample.policy,
            "task": sample.task,
            "condition": sample.condition,
            **_finding_json(self.valid),
            "verdict": self.verdict,
            "excluded": sample.excluded,
            "paired": sample.paired,
            "too_few": self.valid.too_few,
            "nothing_left_out": _finding_json(self.everything) if differs else None,
        }


def _finding_json(finding: Finding) -> dict[str, Any]:
    estimate = finding.estimate
    return {
        "pairs": estimate.pairs,
        "units": estimate.units,
        "baseline_rate": estimate.baseline_rate,
        "rate": estimate.rate,
        "difference": estimate.difference,
        "interval": estimate.interval and list(estimate.interval),
        "p": estimate.p,
        "p_adjusted": finding.p_adjusted,
        "verdict": finding.verdict,
    }


def judged(samples: Sequence[Sample]) -> list[Row]:
    """Judge these samples as one family of tests."""
    tests = [sample for sample in samples if not sample.repeats_pooled]
    pooled = [sample for sample in tests if sample.pooled]
    parts = [sample for sample in tests if not sample.pooled]
    valid = judge([sample.valid for sample in pooled], [sample.valid for sample in parts])
    everything = judge([each.everything for each in pooled], [each.everything for each in parts])
    of_policy = {
        sample.policy: findings
        for sample, *findings in zip(pooled, valid[0], everything[0], strict=True)
    }
    of_parts = zip(valid[1], everything[1], strict=True)
    rows = []
    for sample in samples:
        is_pooled = sample.repeats_pooled or sample.pooled
        first, second = of_policy[sample.policy] if is_pooled else next(of_parts)
        # A row that lost nothing has one answer, whatever rivals the other rows' losses give it.
        rows.append(Row(sample, first, first if sample.everything is sample.valid else second))
    return rows


@dataclass(frozen=True)
class Sampler:
    episodes: Episodes
    unit: str
    sequential: bool

    def against_baseline(self, policy: str, theirs: Array, ours: Array) -> list[Sample]:
        """The pooled sample, then one for each task and each condition."""
        episodes = self.episodes
        rows = np.concatenate([theirs, ours])
        left, right = self._index(episodes.trial, theirs), self._index(episodes.trial, ours)
        paired = bool(episodes.paired[rows].all())
        strata = None if paired else combine(episodes.task.codes, episodes.condition.codes)

        def sample(part: Array, task: str | None, condition: str | None) -> Sample:
            if len(part) == len(rows) and part is not rows:
                return replace(pooled, task=task, condition=condition, repeats_pooled=True)
            trials = np.unique(episodes.trial[part])
            return self._measure(policy, task, condition, left[trials], right[trials], strata)

        pooled = sample(rows, None, None)
        samples = [pooled]
        for part in grouped(episodes.task.codes[rows], rows):
            if task := episodes.task.at(part[0]):
                samples.append(sample(part, task, None))
        for part in grouped(episodes.condition.codes[rows], rows):
            samples.append(sample(part, None, episodes.condition.at(part[0])))
        return samples

    def against_clean(self, policy: str, clean: Array, perturbed: Array) -> list[Sample]:
        """A sample for each condition of one policy."""
        episodes = self.episodes
        clean_of = self._index(episodes.start, clean)
        samples = []
        for part in grouped(episodes.condition.codes[perturbed], perturbed):
            right = episodes.once(part)
            left, strata = clean_of[episodes.start[right]], None
            if not episodes.paired[part].all():
                left = clean[np.isin(episodes.task.codes[clean], episodes.task.codes[part])]
                strata = episodes.task.codes
            condition = episodes.condition.at(part[0])
            samples.append(self._measure(policy, None, condition, left, right, strata))
        return samples

    def _index(self, keys: Array, rows: Array) -> Array:
        index = np.full(len(keys), ABSENT)
        index[keys[rows]] = self.episodes.chosen[rows]
        return index

    def _measure(
        self,
        policy: str,
        task: str | None,
        condition: str | None,
        left: Array,
        right: Array,
        strata: Array | None,
    ) -> Sample:
        """`left` and `right` are aligned rows, unless there are `strata` to compare within."""
        status, success = self.episodes.status, self.episodes.success
        if strata is None:
            both = (left != ABSENT) & (right != ABSENT)
            unpaired, left, right = int((~both).sum()), left[both], right[both]
            # A pair lost to two causes counts under the graver one.
            causes = np.maximum(status[left], status[right])
            units, seeds_as_units = self._units(left)
            sides, ok = (success[left], success[right], units), causes == OK
            valid = everything = paired_difference(*sides, sequential=self.sequential)
            if not ok.all():
                valid = paired_difference(*(side[ok] for side in sides), sequential=self.sequential)
        else:
            left, right = left[left != ABSENT], right[right != ABSENT]
            everything, seeds_as_units = self._unpaired(left, right, strata), False
            unpaired = len(left) + len(right) - everything.units
            causes = status[np.concatenate([left, right])]
            valid = self._unpaired(left[status[left] == OK], right[status[right] == OK], strata)
        counts = np.bincount(causes, minlength=ERROR + 1).tolist()
        excluded = {
            "error": counts[ERROR],
            "never_fired": counts[NEVER_FIRED],
            "no_effect": counts[NO_EFFECT],
            "unpaired": unpaired,
        }
        paired = strata is None
        return Sample(policy, task, condition, paired, seeds_as_units, excluded, valid, everything)

    def _unpaired(self, left: Array, right: Array, strata: Array) -> Estimate:
        shared = np.intersect1d(strata[left], strata[right])
        left, right = left[np.isin(strata[left], shared)], right[np.isin(strata[right], shared)]
        success = self.episodes.success
        return unpaired_difference(success[left], strata[left], success[right], strata[right])

    def _units(self, rows: Array) -> tuple[Array, bool]:
        """A label for each pair's unit, and whether any base was split into its seeds."""
        episodes = self.episodes
        bases = episodes.base[rows]
        distinct, first = np.unique(bases, return_index=True)
        if self.unit == "seed":
            units = episodes.start[rows]
        else:
            tasks, counts = np.unique(episodes.scene_task[rows[first]], return_counts=True)
            alone = np.isin(episodes.scene_task[rows], tasks[counts == 1])
            # Two scenes of one task start alike under one seed, so they share that unit.
            seeds = combine(episodes.task.codes[rows], episodes.seed[rows])
            units = np.where(alone, -1 - seeds, bases)
        return units, len(np.unique(combine(bases, units - units.min(initial=0)))) > len(distinct)
