"""The permutation test for a difference of means within strata."""

import math
from collections.abc import Sequence

import numpy as np

from jostle.analysis.inference.estimate import SMALLEST_P, Array

NORMAL_FROM = 200
"""With this many episodes of each policy, the normal approximation takes the sample's place."""
_BATCHES, _MOST_AT_ONCE, _MOST_VALUES_AT_ONCE = 40, 1000, 2_000_000
_ENOUGH_IN_THE_TAIL = 100


def permutation_p(strata: Sequence[tuple[Array, Array]]) -> tuple[float, float]:
    """The two-sided p, and the least that it could be. A stratum has each policy's values.

    The statistic is the second policy's total, less what its strata's means predict. The sample of
    permutations is seeded, and ends once it has shown that p isn't small.
    """
    pools = [(np.concatenate(each) - np.concatenate(each).mean(), len(each[1])) for each in strata]
    varied = [(pool, count) for pool, count in pools if np.ptp(pool)]
    observed = sum(float(pool[-count:].sum()) for pool, count in varied)
    variance = sum(
        count * (len(pool) - count) / (len(pool) - 1) * float(pool.var()) for pool, count in varied
    )
    log_choices = sum(
        math.lgamma(len(pool) + 1) - math.lgamma(count + 1) - math.lgamma(len(pool) - count + 1)
        for pool, count in pools
    )
    least = min(max(2 * math.exp(-log_choices), SMALLEST_P), 1.0)
    if not variance:
        return 1.0, least
    if sum(min(count, len(pool) - count) for pool, count in varied) >= NORMAL_FROM:
        return max(math.erfc(abs(observed) / math.sqrt(2 * variance)), least), least

    random, tie = np.random.default_rng(0), 1e-9 * math.sqrt(variance)
    at_once = min(_MOST_AT_ONCE, _MOST_VALUES_AT_ONCE // sum(len(pool) for pool, _ in varied) + 20)
    above = below = drawn = 1
    while drawn < _BATCHES * at_once and min(above, below) < _ENOUGH_IN_THE_TAIL:
        totals = np.zeros(at_once)
        for pool, count in varied:
            totals += random.permuted(np.tile(pool, (at_once, 1)), axis=1)[:, :count].sum(axis=1)
        above += int((totals >= observed - tie).sum())
        below += int((totals <= observed + tie).sum())
        drawn += at_once
    least = max(least, 2 / (_BATCHES * at_once + 1))
    return min(max(2 * min(above, below) / drawn, least), 1.0), least
