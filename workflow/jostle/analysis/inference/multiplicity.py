"""Sharing a run's 5% chance of a false verdict among its rows."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

from jostle.analysis.inference.estimate import ALPHA, Estimate

_POWER = 0.8
_STAKES = 14  # the sequential test splits its stake this many ways


@dataclass(frozen=True)
class Finding:
    """An estimate, judged among the other rows of its run."""

    estimate: Estimate
    p_adjusted: float | None
    too_few: bool
    """No outcome could be significant with this many units."""
    alpha: float
    """The p that this row needs, if every other row competes with it."""

    @property
    def verdict(self) -> str:
        if self.p_adjusted is None or self.p_adjusted > ALPHA or not self.estimate.difference:
            return "undecided"
        return "regression" if self.estimate.difference < 0 else "improvement"

    def more_episodes(self, difference: float, *, sequential: bool) -> int:
        """About how many more episodes of each policy would show such a difference 4 times in 5."""
        estimate, size = self.estimate, min(abs(difference), 1.0)
        per_unit = max(estimate.pairs / estimate.units, 1.0)
        z = NormalDist().inv_cdf(1 - self.alpha / 2) + NormalDist().inv_cdf(_POWER)
        # The pseudo-units add 2 / units² to the variance, which makes this a quadratic in units.
        variance, allowed = max(estimate.variance, size * (1 - size)) / per_unit, (size / z) ** 2
        units = (variance + math.sqrt(variance**2 + 8 * allowed)) / (2 * allowed)
        # However clear the difference, flipping signs needs enough units that disagree at all.
        units = max(units, (2 - math.log2(self.alpha)) / min(size * per_unit, 1))
        if sequential:
            # Bets are at most a unit's whole range, so small differences pay slowly.
            units += max(units, math.log(_STAKES / self.alpha) / math.log1p(size))
        more = math.ceil(max(units * per_unit - estimate.episodes, per_unit))
        step = int(10 ** max(len(str(more)) - 2, 0))
        return math.ceil(more / step) * step


def judge(
    pooled: Sequence[Estimate], parts: Sequence[Estimate]
) -> tuple[list[Finding], list[Finding]]:
    """Give half of the 5% to the pooled rows and half to the others, or all to the only kind."""
    if not pooled:
        return [], _bonferroni(parts, 1.0)
    if any(_competes(part) for part in parts):
        return _bonferroni(pooled, 0.5), _bonferroni(parts, 0.5)
    hopeless = [
        Finding(part, None if part.p is None else 1.0, True, ALPHA / 2 / len(parts))
        for part in parts
    ]
    return _bonferroni(pooled, 1.0), hopeless


def _competes(part: Estimate) -> bool:
    return part.best_p <= ALPHA / 2 or part.reachable_p == 0


def _bonferroni(estimates: Sequence[Estimate], share: float) -> list[Finding]:
    """Tarone's form: a row that can't reach some p takes no chance of it from the others."""
    reachable = sorted(estimate.reachable_p for estimate in estimates if estimate.p is not None)

    def adjusted(p: float) -> float:
        rivals = bisect.bisect_right(reachable, p * (1 + 1e-9))
        return min(p * max(rivals, 1) / share, 1.0)

    return [
        Finding(
            estimate,
            None if estimate.p is None else adjusted(estimate.p),
            too_few=adjusted(estimate.best_p) > ALPHA,
            alpha=ALPHA * share / max(len(reachable), 1),
        )
        for estimate in estimates
    ]
