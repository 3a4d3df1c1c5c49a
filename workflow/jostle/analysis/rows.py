"""The rows of a comparison: each sample of pairs, with its verdict among the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jostle.analysis.inference.multiplicity import Finding, judge
from jostle.analysis.measures import SUCCESS, Measure
from jostle.analysis.samples import Sample


@dataclass(frozen=True)
class Row:
    """A sample, and the findings from its valid episodes and from all of them."""

    sample: Sample
    valid: Finding
    everything: Finding

    @property
    def pooled(self) -> bool:
        return self.sample.place.kind == "pooled"

    @property
    def measure(self) -> Measure:
        return self.sample.measure

    @property
    def verdict(self) -> str:
        """The verdict that both findings give, or `undecided` if they differ."""
        agree = self.valid.verdict == self.everything.verdict
        return self.valid.verdict if agree else "undecided"

    def to_json(self) -> dict[str, Any]:
        sample, measure = self.sample, self.measure
        lost = any(count for cause, count in sample.excluded.items() if cause != "unpaired")
        differs = lost or sample.different_starts or self.valid.verdict != self.everything.verdict
        return {
            **sample.place.to_json(),
            **({} if measure.name == SUCCESS else measure.to_json()),
            **_finding_json(self.valid, measure),
            "verdict": self.verdict,
            "excluded": sample.excluded,
            "lacking": sample.without_value,
            "paired": sample.paired,
            "these_scenarios_only": sample.seeds_as_units,
            "repeated": sample.repeated,
            "different_starts": sample.different_starts,
            "too_few": self.valid.too_few,
            "nothing_left_out": _finding_json(self.everything, measure) if differs else None,
        }


def _finding_json(finding: Finding, measure: Measure) -> dict[str, Any]:
    estimate = measure.in_own_terms(finding.estimate)
    average = "rate" if measure.name == SUCCESS else "mean"
    narrow = estimate.interval_on_these_scenarios
    return {
        "pairs": estimate.pairs,
        "units": estimate.units,
        f"baseline_{average}": estimate.baseline_rate,
        average: estimate.rate,
        "difference": estimate.difference,
        "interval": estimate.interval and list(estimate.interval),
        "interval_on_these_scenarios": narrow and list(narrow),
        "p": estimate.p,
        "p_adjusted": finding.p_adjusted,
        "verdict": finding.verdict,
    }


def judged(samples: Sequence[Sample]) -> list[Row]:
    """Judge these samples as one family of tests. A pooled sample comes before its parts."""
    tests = [sample for sample in samples if not sample.repeats_pooled]
    kinds = [sample.place.kind for sample in tests]
    findings = zip(
        judge([sample.valid for sample in tests], kinds),
        judge([sample.everything for sample in tests], kinds),
        strict=True,
    )
    rows = []
    pooled: dict[tuple[str, Measure], tuple[Finding, Finding]] = {}
    for sample in samples:
        key = sample.place.policy, sample.measure
        first, second = pooled[key] if sample.repeats_pooled else next(findings)
        pooled.setdefault(key, (first, second))
        # A row that lost nothing has one answer, whatever rivals the other rows' losses give it.
        rows.append(Row(sample, first, first if sample.everything is sample.valid else second))
    return rows
