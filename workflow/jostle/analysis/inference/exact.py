"""Exact null distributions, by convolution.

SciPy has neither test: its permutation test samples, and its Fisher's test has no strata. Their
binomial and hypergeometric terms are computed here too, since importing scipy.stats takes longer
than a whole comparison.
"""

import math
from functools import lru_cache

import numpy as np

from jostle.analysis.inference.estimate import SMALLEST_P, Array

# Tails below this are cut off, so a distribution's length grows with the root of the units.
_NEGLIGIBLE = SMALLEST_P * 1e-20
MOST_ENUMERATED = 24
_GRID_STEPS = 128  # at least, to a standard deviation of the total


def sign_flip_p(sums: Array, *, mid: bool = False) -> float:
    """The two-sided p of the units' summed differences, if each were as likely with either sign.

    With `mid`, the observed total counts half, which gives Lancaster's mid-p.
    """
    counts = np.bincount(np.abs(sums))
    magnitudes = np.flatnonzero(counts[1:]) + 1
    minority = min(int(sums[sums > 0].sum()), -int(sums[sums < 0].sum()))
    start, chances = 0, np.ones(1)
    for magnitude in magnitudes.tolist():
        first, positives = _fair_binomial(int(counts[magnitude]))
        start, chances = _trimmed(start + first * magnitude, _add(chances, positives, magnitude))
    tail = chances[: max(minority - start + 1, 0)]
    p = 2 * float(tail.sum()) - (float(tail[-1]) if mid and len(tail) else 0.0)
    return min(max(p, SMALLEST_P), 1.0)


def sign_flip_p_of_reals(sums: Array, *, mid: bool = False) -> float:
    """`sign_flip_p` for sums that needn't be whole numbers.

    With many units their sizes are rounded to a fine grid. The rounding doesn't look at the signs,
    so the test is still exact, for a total that is very close to the real one.
    """
    sums = sums[sums != 0]
    if len(sums) <= MOST_ENUMERATED:
        return _enumerated_p(sums, mid)
    order = np.argsort(np.abs(sums), kind="stable")
    steps = max(_GRID_STEPS, 2 * math.sqrt(len(sums)))
    # A power of two leaves small whole numbers as they are.
    step = 2.0 ** math.floor(math.log2(np.linalg.norm(sums) / steps))
    # Rounding the running total keeps many small sums from all being rounded down.
    sizes = np.diff(np.rint(np.cumsum(np.abs(sums[order]) / step)), prepend=0)
    return sign_flip_p((np.sign(sums[order]) * sizes).astype(np.int64), mid=mid)


def _enumerated_p(sums: Array, mid: bool) -> float:
    """Count every choice of signs, by matching the totals of one half with those of the other."""
    halves = [np.zeros(1), np.zeros(1)]
    for place, size in enumerate(np.abs(sums).tolist()):
        halves[place % 2] = np.concatenate([halves[place % 2], halves[place % 2] + size])
    minority, tie = min(sums[sums > 0].sum(), -sums[sums < 0].sum()), 1e-9 * np.abs(sums).sum()
    totals, room = np.sort(halves[0]), minority - halves[1]
    at_most = int(np.searchsorted(totals, room + tie, side="right").sum())
    below = int(np.searchsorted(totals, room - tie).sum()) if mid else at_most
    return min(math.ldexp(at_most + below, -len(sums)), 1.0)


def _add(chances: Array, others: Array, step: int) -> Array:
    """The distribution of one count plus `step` times another, by the shorter of two loops."""
    total = np.zeros(len(chances) + step * (len(others) - 1))
    if len(others) < step:
        for count, chance in enumerate(others):
            total[count * step : count * step + len(chances)] += chance * chances
    else:
        for residue in range(min(step, len(chances))):
            total[residue::step] = np.convolve(chances[residue::step], others)
    return total


def stratified_p(
    baseline_episodes: Array, episodes: Array, all_successes: Array, observed: int
) -> tuple[float, float]:
    """Fisher's exact test within strata: its two-sided p, and the least p that the margins allow.

    `observed` is the policy's successes over all strata; `all_successes` counts both policies'.
    """
    start, chances = 0, np.ones(1)
    for theirs, ours, successes in zip(baseline_episodes, episodes, all_successes, strict=True):
        least, most = max(0, successes - theirs), min(ours, successes)
        drawn = np.arange(least, most, dtype=float)
        ratios = (ours - drawn) * (successes - drawn)
        ratios /= (drawn + 1) * (theirs - successes + drawn + 1)
        first, stratum = _trimmed(int(least), _from_ratios(ratios))
        start, chances = _trimmed(start + first, np.convolve(chances, stratum))
    seen = chances[observed - start] if 0 <= observed - start < len(chances) else 0.0

    def tail(chance: float) -> float:
        return min(max(float(chances[chances <= chance * (1 + 1e-7)].sum()), SMALLEST_P), 1.0)

    return tail(seen), tail(chances.min())


def least_sign_flip_p(units: int) -> float:
    """The p when all of these units lean one way."""
    return min(max(math.ldexp(2.0, -units), SMALLEST_P), 1.0)


@lru_cache(maxsize=256)
def _fair_binomial(trials: int) -> tuple[int, Array]:
    heads = np.arange(trials)
    return _trimmed(0, _from_ratios((trials - heads) / (heads + 1)))


def _from_ratios(ratios: Array) -> Array:
    """A distribution from the ratio of each chance to the one before it."""
    logs = np.concatenate([[0.0], np.cumsum(np.log(ratios))])
    weights = np.exp(logs - logs.max())
    return np.asarray(weights / weights.sum())


def _trimmed(start: int, chances: Array) -> tuple[int, Array]:
    kept = np.flatnonzero(chances > _NEGLIGIBLE)
    return start + int(kept[0]), chances[kept[0] : kept[-1] + 1]
