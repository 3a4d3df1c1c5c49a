"""The difference between two policies whose episodes have no ids to pair on."""

import math

import numpy as np

from jostle.analysis.inference.estimate import Array, Estimate, normal_interval
from jostle.analysis.inference.exact import stratified_p


def unpaired_difference(
    baseline: Array, baseline_strata: Array, other: Array, strata: Array
) -> Estimate:
    """Compare outcomes within strata, such as tasks. Both policies must have each stratum."""
    if not len(baseline):
        return Estimate()
    _, their_stratum, theirs = np.unique(baseline_strata, return_inverse=True, return_counts=True)
    _, our_stratum, ours = np.unique(strata, return_inverse=True, return_counts=True)
    their_successes = np.bincount(their_stratum[baseline], minlength=len(theirs))
    our_successes = np.bincount(our_stratum[other], minlength=len(ours))
    # Mantel and Haenszel's weights, the same for both: more runs of an easy task gain nothing.
    weights = theirs * ours / (theirs + ours)
    weights /= weights.sum()
    their_rate, their_centre, their_variance = _weighted_rate(their_successes, theirs, weights)
    rate, centre, variance = _weighted_rate(our_successes, ours, weights)
    error = math.sqrt(their_variance + variance)
    p, reachable_p = stratified_p(theirs, ours, their_successes + our_successes, int(other.sum()))
    episodes = min(len(baseline), len(other))
    return Estimate(
        units=len(baseline) + len(other),
        baseline_rate=their_rate,
        rate=rate,
        difference=rate - their_rate,
        interval=normal_interval(rate - their_rate, centre - their_centre, error),
        p=p,
        best_p=stratified_p(theirs, ours, ours, len(other))[1],
        reachable_p=reachable_p,
        variance=error**2 * episodes,
        episodes=episodes,
    )


def _weighted_rate(successes: Array, episodes: Array, weights: Array) -> tuple[float, float, float]:
    """The rate, then Agresti and Caffo's centre and variance at its effective sample size."""
    rate = round(float((weights * successes / episodes).sum()), 12)
    effective = 1 / float((weights**2 / episodes).sum())
    centre = (rate * effective + 1) / (effective + 2)
    return rate, centre, centre * (1 - centre) / (effective + 2)
