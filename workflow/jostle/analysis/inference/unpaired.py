"""The difference between two policies whose episodes have no ids to pair on."""

import math
from typing import Any

import numpy as np

from jostle.analysis.inference.estimate import Array, Estimate, Z, normal_interval
from jostle.analysis.inference.exact import stratified_p
from jostle.analysis.inference.permutation import permutation_p


def unpaired_difference(
    baseline: Array,
    baseline_strata: Array,
    other: Array,
    strata: Array,
    bounds: tuple[float, float] | None = None,
) -> Estimate:
    """Compare outcomes within strata, such as tasks. Both policies must have each stratum.

    The outcomes are successes or, if `bounds` are given, numbers between those two.
    """
    if not len(baseline):
        return Estimate()
    least, most = bounds or (0.0, 1.0)
    width = most - least
    baseline, other = ((values - least) / (width or 1.0) for values in (baseline, other))
    _, their_stratum, theirs = np.unique(baseline_strata, return_inverse=True, return_counts=True)
    _, our_stratum, ours = np.unique(strata, return_inverse=True, return_counts=True)
    # Mantel and Haenszel's weights, the same for both: more runs of an easy task gain nothing.
    weights = theirs * ours / (theirs + ours)
    weights /= weights.sum()
    their_mean, their_centre, their_variance = map(
        float, weighted_mean(baseline, (weights / theirs)[their_stratum])
    )
    mean, centre, variance = map(float, weighted_mean(other, (weights / ours)[our_stratum]))
    error = math.sqrt(their_variance + variance)
    if bounds:
        split = _by_stratum(baseline, their_stratum), _by_stratum(other, our_stratum)
        p, best_p = permutation_p(list(zip(*split, strict=True)))
        reachable_p = best_p
    else:
        won = (np.bincount(their_stratum, baseline) + np.bincount(our_stratum, other)).astype(int)
        p, reachable_p = stratified_p(theirs, ours, won, int(other.sum()))
        best_p = stratified_p(theirs, ours, ours, len(other))[1]
    episodes = min(len(baseline), len(other))
    z = small_sample_z(episodes) if bounds else Z
    low, high = normal_interval(mean - their_mean, centre - their_centre, error, z)
    return Estimate(
        units=len(baseline) + len(other),
        baseline_rate=least + width * their_mean,
        rate=least + width * mean,
        difference=width * (mean - their_mean),
        interval=(width * low + 0.0, width * high),
        p=p,
        best_p=best_p,
        reachable_p=reachable_p,
        variance=error**2 * episodes,
        episodes=episodes,
        width=width if bounds else None,
    )


def small_sample_z(episodes: int) -> float:
    """About Student's quantile: unlike a rate's, a measure's variance has to be estimated."""
    return Z * (1 + 2 / episodes)


def _by_stratum(values: Array, stratum: Array) -> list[Array]:
    return np.split(values[np.lexsort((values, stratum))], np.cumsum(np.bincount(stratum))[:-1])


def weighted_mean(shares: Array, weights: Array) -> tuple[Any, Any, Any]:
    """The mean of values from 0 to 1, then its centre and variance with a 0 and a 1 added.

    For successes those are Agresti and Caffo's, at the effective sample size. The weights sum to
    1, and leading axes of `shares` are other samples.
    """
    mean, effective = np.round(shares @ weights, 12), 1 / (weights @ weights)
    centre = (mean * effective + 1) / (effective + 2)
    square = (shares**2 @ weights * effective + 1) / (effective + 2)
    return mean, centre, (square - centre**2) / (effective + 2)
