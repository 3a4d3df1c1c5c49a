"""Exact null distributions, by convolution."""

import math
from functools import lru_cache

import numpy as np

from jostle.analysis.inference.estimate import SMALLEST_P, Array

# Tails below this are cut off, so a distribution's length grows with the root of the units.
_NEGLIGIBLE = SMALLEST_P * 1e-20


def sign_flip_p(sums: Array) -> float:
    """The two-sided p of the units' summed differences, if each were as likely with either sign."""
    counts = np.bincount(np.abs(sums))
    magnitudes = np.flatnonzero(counts[1:]) + 1
    minority = min(int(sums[sums > 0].sum()), -int(sums[sums < 0].sum()))
    start, chances = 0, np.ones(1)
    for magnitude in magnitudes.tolist():
        first, positives = _fair_binomial(int(counts[magnitude]))
        spread = np.zeros(len(chances) + magnitude * (len(positives) - 1))
        for residue in range(min(magnitude, len(chances))):
            spread[residue::magnitude] = np.convolve(chances[residue::magnitude], positives)
        start, chances = _trimmed(start + first * magnitude, spread)
    tail = float(chances[: max(minority - start + 1, 0)].sum())
    return min(max(2 * tail, SMALLEST_P), 1.0)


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
