"""Whether a policy's rows pass, fail, or allow no answer. The gate fails closed."""

from collections.abc import Sequence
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
    """What the gate makes of one policy."""

    rows: list[Row]
    """The policy's rows, the pooled one first."""
    regressions: list[Row]
    """The rows that regress in both computations, and by more than the margin if there is one."""
    refusals: list[str]
    outside: list[tuple[Row, Finding]] = field(default_factory=list)
    """The rows, and which finding of each, that keep the policy from passing the margin."""
    passes_on_seeds: bool = False
    """The margin is missed only for want of scenarios."""

    @property
    def passes(self) -> bool:
        return not (self.refusals or self.regressions or self.outside)

    def is_decided(self, margin: float | None) -> bool:
        """Whether early stopping needs no more episodes of this policy."""
        if self.refusals:
            return False
        if margin is None:
            # An improvement in one place could still hide a regression in another.
            return bool(self.regressions) or self.rows[0].verdict == "improvement"
        return self.passes or any(
            all(_interval(finding)[1] < -margin for finding in (row.valid, row.everything))
            for row in self.regressions
        )


class Gate:
    """Rules on each policy against the baseline. `rows_of` holds each policy's episodes."""

    def __init__(
        self, sampler: Sampler, baseline: str, rows_of: dict[str, Array], margin: float | None
    ) -> None:
        self.sampler, self.baseline, self.rows_of, self.margin = sampler, baseline, rows_of, margin
        self.candidates = [policy for policy in rows_of if policy != baseline]
        self._judged: dict[Sampler, list[Row]] = {}

    def rule_on(self, policy: str) -> Ruling:
        rows, margin = self._rows(policy), self.margin
        worse = [
            row
            for row in rows
            if _regresses(row.valid, margin) and _regresses(row.everything, margin)
        ]
        ruling = Ruling(rows, worse, self._refusals(policy, rows, bool(worse)))
        if margin is None or worse or ruling.refusals:
            return ruling
        if gaps := refusals.without_a_pair(self.baseline, rows):
            return replace(ruling, refusals=gaps)
        if outside := self._outside(policy, margin):
            on_seeds = not _outside_margin(self._rows(policy, unit="seed"), margin)
            return replace(ruling, outside=outside, passes_on_seeds=on_seeds)
        pooled = rows[0].sample
        if any(pooled.lacking) and (
            not pooled.paired or self._outside(policy, margin, assume_worst=True)
        ):
            return replace(ruling, refusals=[refusals.missing_episodes(self.baseline, pooled)])
        return ruling

    def _rows(self, policy: str, **changes: Any) -> list[Row]:
        """A policy's rows, judged among all policies', with these options of the sampler."""
        sampler = replace(self.sampler, **changes)
        if sampler not in self._judged:
            theirs = self.rows_of[self.baseline]
            self._judged[sampler] = judged(
                [
                    sample
                    for name in self.candidates
                    for sample in sampler.against_baseline(name, theirs, self.rows_of[name])
                ]
            )
        return [row for row in self._judged[sampler] if row.sample.place.policy == policy]

    def _outside(self, policy: str, margin: float, **changes: Any) -> list[tuple[Row, Finding]]:
        """What misses the margin. Under `auto`, that includes whatever would under `scenario`."""
        units = ["scenario", "auto"] if self.sampler.unit == "auto" else [self.sampler.unit]
        return [
            each
            for unit in units
            for each in _outside_margin(self._rows(policy, unit=unit, **changes), margin)
        ]

    def _refusals(self, policy: str, rows: list[Row], regresses: bool) -> list[str]:
        episodes, baseline, pooled = self.sampler.episodes, self.baseline, rows[0]
        used = np.concatenate([self.rows_of[baseline], self.rows_of[policy]])
        if not pooled.valid.estimate.units:
            return [refusals.no_pair(episodes, baseline, pooled.sample, used)]
        if self.sampler.sequential and not pooled.sample.paired:
            return [
                f"--sequential needs pairs, and {policy} and {baseline} have no ids to pair on. "
                "Leave it out, and look only once."
            ]
        found = refusals.idle_conditions(episodes, used)
        for row in [] if regresses else rows:
            hidden = _regresses(row.everything, self.margin)
            if hidden or _regresses(row.valid, self.margin):
                found.append(refusals.disagreement(baseline, row, pooled.sample, hidden))
                break
        if pooled.valid.too_few and not regresses:
            found.append(refusals.too_few(baseline, pooled.sample))
        return found


def _regresses(finding: Finding, margin: float | None) -> bool:
    """Whether a finding is a regression, and by more than the margin if there is one."""
    difference = finding.estimate.difference or 0.0
    return finding.verdict == "regression" and difference < -(margin or 0.0)


def _interval(finding: Finding) -> tuple[float, float]:
    return finding.estimate.interval or (-1.0, 1.0)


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
