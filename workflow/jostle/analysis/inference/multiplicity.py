"""Sharing a run's 5% chance of a false verdict among its rows, by a step-down method."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

from jostle.analysis.inference.estimate import ALPHA, Estimate

WEIGHTS = {"pooled": 5, "sweep": 1, "part": 1}
"""The kinds of row, and the ratio in which they share the error rate. A part is a task or a
condition."""
POWER = 0.8
_STAKES = 14  # the sequential test splits its stake this many ways
_TIE = 1 + 1e-9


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

    def more_episodes(self, difference: float, *, sequential: bool, margin: bool = False) -> int:
        """About how many more episodes of each policy would show such a difference 4 times in 5.

        With `margin`, it is the interval that must show it, and not the test.
        """
        estimate, binary = self.estimate, self.estimate.width is None
        size = min(abs(difference) / (estimate.width or 1.0), 1.0)
        per_unit = max(estimate.pairs / estimate.units, 1.0)
        alpha = ALPHA if margin else self.alpha
        z = NormalDist().inv_cdf(1 - alpha / 2) + NormalDist().inv_cdf(POWER)
        variance = max(estimate.variance, binary * size * (1 - size)) / per_unit
        allowed = (size / z) ** 2
        if margin:
            # Even with no spread, ruling out rare total failures takes 3 / size units.
            units = variance / allowed + 3 / size
        else:
            # The last terms are Student's correction, and the one for continuity.
            units = variance / allowed + z**2 / 2 + binary / (size * per_unit)
        # However clear the difference, flipping signs needs enough units that disagree at all.
        units = max(units, (2 - math.log2(alpha)) / (min(size * per_unit, 1) if binary else 1))
        if sequential:
            # Bets are at most a unit's whole range, so small differences pay slowly.
            units += max(units, math.log(_STAKES / alpha) / math.log1p(size))
        more = math.ceil(max(units * per_unit - estimate.episodes, per_unit))
        step = int(10 ** max(len(str(more)) - 2, 0))
        return math.ceil(more / step) * step


def judge(estimates: Sequence[Estimate], kinds: Sequence[str]) -> list[Finding]:
    """Holm's step-down method, with the weights of the rows' `kinds`, in Tarone's form.

    The row with the least adjusted p leaves the family, and its share of the error rate goes to
    those that remain. A row, or a whole kind, that can't reach some p doesn't compete for it.
    """
    family = _Family(estimates, kinds)
    total = sum(WEIGHTS[kind] for kind in family.waiting)
    alphas = {
        kind: ALPHA * WEIGHTS[kind] / total / len(rows) for kind, rows in family.waiting.items()
    }
    # Other rows may inherit the pooled rows' share, but a run isn't to depend on the reverse.
    best = [
        (family.adjusted if kind == "pooled" else family.within_kind)(kind, estimate.best_p)
        for estimate, kind in zip(estimates, kinds, strict=True)
    ]
    adjusted = family.step_down()
    return [
        Finding(
            estimate,
            None if estimate.p is None else adjusted.get(place, 1.0),
            too_few=min(best[place], adjusted.get(place, 1.0)) > ALPHA,
            alpha=alphas.get(kind, ALPHA),
        )
        for place, (estimate, kind) in enumerate(zip(estimates, kinds, strict=True))
    ]


class _Family:
    """The rows that have not yet been rejected, by kind."""

    def __init__(self, estimates: Sequence[Estimate], kinds: Sequence[str]) -> None:
        self.waiting: dict[str, list[tuple[float, float, int]]] = {}
        """Each row's p, reachable p and place, with the least p last."""
        for place, (estimate, kind) in enumerate(zip(estimates, kinds, strict=True)):
            if estimate.p is not None:
                self.waiting.setdefault(kind, []).append((estimate.p, estimate.reachable_p, place))
        for rows in self.waiting.values():
            rows.sort(reverse=True)
        self.reachable = {
            kind: sorted(reachable for _, reachable, _ in rows)
            for kind, rows in self.waiting.items()
        }

    def within_kind(self, kind: str, p: float) -> float:
        """A p times the number of rows of its kind that could reach it."""
        return p * max(bisect.bisect_right(self.reachable.get(kind, []), p * _TIE), 1)

    def adjusted(self, kind: str, p: float) -> float:
        """A p adjusted for the rows of its kind, and then for other kinds that could compete."""
        per_weight = self.within_kind(kind, p) / WEIGHTS[kind]
        rivals = (
            WEIGHTS[other]
            for other, reachable in self.reachable.items()
            if other != kind
            and reachable
            and self.within_kind(other, reachable[0]) <= per_weight * WEIGHTS[other] * _TIE
        )
        return per_weight * (WEIGHTS[kind] + sum(rivals))

    def step_down(self) -> dict[int, float]:
        """Reject the rows in turn. Returns the adjusted p values below 1, by place."""
        found, so_far = {}, 0.0
        while any(self.waiting.values()):
            least, kind = min(
                (self.adjusted(kind, rows[-1][0]), kind)
                for kind, rows in self.waiting.items()
                if rows
            )
            if (so_far := max(so_far, least)) >= 1:
                break
            _, reachable, place = self.waiting[kind].pop()
            del self.reachable[kind][bisect.bisect_left(self.reachable[kind], reachable)]
            found[place] = so_far
        return found
