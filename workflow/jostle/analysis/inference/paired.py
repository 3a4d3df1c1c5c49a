"""The difference between two policies that played the same scenarios and seeds."""

import math

import numpy as np
from numpy.typing import ArrayLike

from jostle.analysis.inference.estimate import SMALLEST_P, Array, Estimate, normal_interval
from jostle.analysis.inference.exact import least_sign_flip_p, sign_flip_p
from jostle.analysis.inference.sequential import sequential_interval, sequential_p


def paired_difference(
    baseline: ArrayLike,
    other: ArrayLike,
    units: ArrayLike | None = None,
    *,
    sequential: bool = False,
) -> Estimate:
    """Compare two aligned sequences of outcomes, a pair at each place.

    `units` labels the pairs that belong together, such as the seeds of one base. Without it, each
    pair is a unit.
    """
    theirs, ours = np.asarray(baseline, dtype=bool), np.asarray(other, dtype=bool)
    if not len(theirs):
        return Estimate()
    unit = np.arange(len(ours)) if units is None else np.unique(units, return_inverse=True)[1]
    sizes = np.bincount(unit)
    return difference_of_units(
        sizes,
        np.bincount(unit[theirs], minlength=len(sizes)),
        np.bincount(unit[ours], minlength=len(sizes)),
        sequential=sequential,
    )


def difference_of_units(
    sizes: Array, baseline_successes: Array, successes: Array, *, sequential: bool = False
) -> Estimate:
    """The same from each unit's pairs and successes."""
    units, pairs = len(sizes), int(sizes.sum())
    sums = successes - baseline_successes
    means, weights = sums / sizes, sizes * (units / pairs)
    difference = int(sums.sum()) / pairs
    centre, error = centre_and_error(means, weights)
    low, high = normal_interval(difference, centre, error)
    p = sign_flip_p(sums)
    if pairs > units:
        # Flipping signs assumes symmetry, which rare total failures of one policy break.
        p = max(p, math.erfc(abs(centre) / error / math.sqrt(2)), SMALLEST_P)
    best_p, reachable_p = least_sign_flip_p(units), least_sign_flip_p(int(np.count_nonzero(sums)))
    if sequential:
        values, counts = np.unique(means, return_counts=True)
        p = max(p, sequential_p(values * np.sign(difference), counts))
        lowest, highest = sequential_interval(values, counts)
        low, high = min(low, lowest), max(high, highest)
        # What can be reached changes from look to look, so no row may count as out of reach.
        best_p, reachable_p = sequential_p(np.ones(1), np.array([units])), 0.0
    return Estimate(
        pairs=pairs,
        units=units,
        baseline_rate=int(baseline_successes.sum()) / pairs,
        rate=int(successes.sum()) / pairs,
        difference=difference,
        interval=(low, high),
        p=p,
        best_p=best_p,
        reachable_p=reachable_p,
        variance=float(((sums - sizes * difference) ** 2).sum()) / pairs,
        episodes=pairs,
    )


def centre_and_error(means: Array, weights: Array) -> tuple[float, float]:
    """The weighted mean and its standard error, with a pseudo-unit at +1 and another at −1.

    The two stand for total failures that the sample may have missed. Differences between 0 and
    ±1 spread the sample by themselves, so the more of those, the less the pseudo-units weigh.
    """
    units = len(means)
    spread = float((np.minimum(weights, 1) * means**2 * (1 - means**2)).sum())
    pseudo = max(1 - 2 / 3 * spread, 1 / 3)
    means = np.concatenate([means, [1.0, -1.0]])
    shares = np.concatenate([weights, [pseudo, pseudo]]) / (units + 2 * pseudo)
    centre = float((shares * means).sum())
    squares = shares * (means - centre) ** 2
    concentration = float((shares**2).sum())
    # Kish's variance holds when a few units dominate, and the sandwich when large units vary more.
    # With units of one size, both are the usual variance of a mean.
    variance = max(float(squares.sum()) * concentration, float((shares * squares).sum()))
    # Student's widening takes over as the pseudo-units fade.
    student = 1 + (1 - pseudo) * 1.25 / max(units - 2, 1)
    return centre, student * math.sqrt(variance / (1 - concentration))
