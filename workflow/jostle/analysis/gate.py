"""Whether a policy's rows pass, fail, or allow no answer. The gate fails closed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from jostle.analysis import refusals
from jostle.analysis.inference.estimate import Array
from jostle.analysis.inference.multiplicity import Finding
from jostle.analysis.reading.standard import CLEAN
from jostle.analysis.rows import Row, judged
from jostle.analysis.samples import Sampler


@dataclass(frozen=True)
class Ruling:
    """What the gate makes of one policy, on one measure."""

    rows: list[Row]
    """The policy's rows, the pooled one first."""
    regressions: list[Row]
    """The rows that regress in both computations, and by more than the margin if there is one."""
    refusals: list[str]
    margin: float | None
    outside: list[tuple[Row, Finding]] = field(default_factory=list)
    """The rows, and which finding of each, that keep the policy from passing the margin."""
    passes_on_seeds: bool = False
    """The margin is missed only for want of scenarios."""

    @property
    def passes(self) -> bool:
        return not (self.refusals or self.regressions or self.outside)

    @property
    def is_shown_to_fail(self) -> bool:
        margin = self.margin
        return not self.refusals and any(
            margin is None
            or all(_interval(finding)[1] < -margin for finding in (row.valid, row.everything))
            for row in self.regressions
        )

    @property
    def is_shown_to_pass(self) -> bool:
        # An improvement in one place could still hide a regression in another.
        return self.passes and (self.margin is not None or self.rows[0].verdict == "improvement")


def is_decided(rulings: Sequence[Ruling]) -> bool:
    """Whether early stopping needs no more episodes of the policy that has these rulings."""
    return any(each.is_shown_to_fail for each in rulings) or all(
        each.is_shown_to_pass for each in rulings
    )


class Gate:
    """Rules on each policy against the baseline.

    `margins` has a sampler for each measure that gates, and `rows_of` each policy's episodes.
    """

    def __init__(
        self, margins: Mapping[Sampler, float | None], baseline: str, rows_of: dict[str, Array]
    ) -> None:
        self.margins, self.baseline, self.rows_of = margins, baseline, rows_of
        self.candidates = [policy for policy in rows_of if policy != baseline]
        self._judged: dict[tuple[Sampler, ...], list[Row]] = {}

    def rule_on(self, policy: str) -> list[Ruling]:
        """A ruling for each measure that gates."""
        used = np.concatenate([self.rows_of[self.baseline], self.rows_of[policy]])
        # A measure gates only the tasks that have it, and these policies may have played none.
        samplers = [
            sampler
            for sampler in self.margins
            if sampler.scores.applies[used].any() or not sampler.scores.applies.any()
        ]
        return [self._rule_on(policy, each, used) for each in samplers or list(self.margins)[:1]]

    def _rule_on(self, policy: str, sampler: Sampler, used: Array) -> Ruling:
        rows, margin = self._rows(policy, sampler), self.margins[sampler]
        worse = [
            row
            for row in rows
            if _regresses(row.valid, margin) and _regresses(row.everything, margin)
        ]
        ruling = Ruling(rows, worse, self._refusals(sampler, used, rows, bool(worse)), margin)
        if worse or ruling.refusals:
            return ruling
        pooled = rows[0].sample
        # No stand-in is safe: a value is often missing because it was worse than any that was seen.
        if pooled.without_value:
            return replace(ruling, refusals=[refusals.missing_values(self.baseline, pooled)])
        if margin is None:
            return ruling
        if gaps := refusals.without_a_pair(self.baseline, rows):
            return replace(ruling, refusals=gaps)
        if outside := self._outside(policy, sampler, margin):
            on_seeds = not _outside_margin(self._rows(policy, sampler, unit="seed"), margin)
            return replace(ruling, outside=outside, passes_on_seeds=on_seeds)
        if any(pooled.lacking) and (
            not pooled.paired or self._outside(policy, sampler, margin, assume_worst=True)
        ):
            return replace(ruling, refusals=[refusals.missing_episodes(self.baseline, pooled)])
        return ruling

    def _rows(self, policy: str, sampler: Sampler, **changes: Any) -> list[Row]:
        """A policy's rows for one measure, with these options of the samplers.

        The rows of all policies and gating measures share one error rate.
        """
        samplers = tuple(replace(each, **changes) for each in self.margins)
        if samplers not in self._judged:
            self._judged[samplers] = against_baseline(samplers, self.baseline, self.rows_of)
        return [
            row
            for row in self._judged[samplers]
            if row.sample.place.policy == policy and row.measure == sampler.scores.measure
        ]

    def _outside(
        self, policy: str, sampler: Sampler, margin: float, **changes: Any
    ) -> list[tuple[Row, Finding]]:
        """What misses the margin. Under `auto`, that includes whatever would under `scenario`."""
        units = ["scenario", "auto"] if sampler.unit == "auto" else [sampler.unit]
        return [
            each
            for unit in units
            for each in _outside_margin(self._rows(policy, sampler, unit=unit, **changes), margin)
        ]

    def _refusals(
        self, sampler: Sampler, used: Array, rows: list[Row], regresses: bool
    ) -> list[str]:
        episodes, baseline, pooled = sampler.episodes, self.baseline, rows[0]
        if not pooled.valid.estimate.units:
            applies = bool(sampler.scores.applies[used].any())
            return [refusals.no_pair(episodes, baseline, pooled.sample, used, applies)]
        if sampler.sequential and not pooled.sample.paired:
            return [
                f"--sequential needs pairs, and {pooled.sample.place.policy} and {baseline} have "
                "no ids to pair on. Leave it out, and look only once."
            ]
        found, margin = refusals.idle_conditions(episodes, used), self.margins[sampler]
        for row in [] if regresses else rows:
            hidden = _regresses(row.everything, margin)
            if hidden or _regresses(row.valid, margin):
                found.append(refusals.disagreement(baseline, row, pooled.sample, hidden))
                break
        if pooled.valid.too_few and not regresses:
            found.append(refusals.too_few(baseline, pooled.sample))
        gated = np.any([each.scores.applies[used] for each in self.margins], axis=0)
        if not (regresses or gated.all()):
            names = [each.scores.measure.name for each in self.margins]
            found.append(refusals.ungated(episodes.task.among(used[~gated]), names))
        return found


def against_baseline(
    samplers: Sequence[Sampler], baseline: str, rows_of: Mapping[str, Array]
) -> list[Row]:
    """Every other policy's rows for these samplers' measures, judged as one family."""
    return judged(
        [
            sample
            for policy, rows in rows_of.items()
            for sampler in samplers
            if policy != baseline
            for sample in sampler.against_baseline(policy, rows_of[baseline], rows)
        ]
    )


def _regresses(finding: Finding, margin: float | None) -> bool:
    """Whether a finding is a regression, and by more than the margin if there is one."""
    difference = finding.estimate.difference or 0.0
    return finding.verdict == "regression" and difference < -(margin or 0.0)


def _interval(finding: Finding) -> tuple[float, float]:
    return finding.estimate.interval or (-np.inf, np.inf)


def _outside_margin(rows: Sequence[Row], margin: float) -> list[tuple[Row, Finding]]:
    """The rows that keep a policy from passing a margin, in either computation."""
    outside = []
    for row in rows:
        bounded = row.pooled or row.sample.place.condition == CLEAN
        for finding in (row.valid, row.everything):
            short = _interval(finding)[0] <= -margin or (row.pooled and finding.too_few)
            if _regresses(finding, margin) or (bounded and short):
                outside.append((row, finding))
    return outside
