"""The difference between two policies that played the same scenarios and seeds."""

import numpy as np
from numpy.typing import ArrayLike

from jostle.analysis.inference.boundaries import Look
from jostle.analysis.inference.estimate import Array, Estimate, Z, normal_interval
from jostle.analysis.inference.exact import least_sign_flip_p, sign_flip_p, sign_flip_p_of_reals
from jostle.analysis.inference.sequential import sequential_interval, sequential_p

# A margin is one-sided, so its bound needs 1.645 standard errors, and a little more for counts.
_ONE_SIDED = 1.75 / Z
_HELD_BACK = 1.5  # units, which makes the bound the exact one for a small sample with no failure
# One fall can outweigh all earlier episodes, so a measure's looks are less alike than the
# boundaries assume. Its p is made this much larger before it meets them.
_FOR_JUMPS = 1.3
_ROUNDING = 1e-9  # of a measure's range: a smaller difference is the arithmetic's, not a policy's


def paired_difference(
    baseline: ArrayLike,
    other: ArrayLike,
    units: ArrayLike | None = None,
    *,
    sequential: bool = False,
    look: Look | None = None,
    for_margin: bool = False,
    width: float | None = None,
) -> Estimate:
    """Compare two aligned sequences of outcomes, a pair at each place.

    `units` labels the pairs that belong together, such as the seeds of one base. Without it, each
    pair is a unit. `sequential` allows for any number of looks at the data, and `look` for the
    planned ones of early stopping. `for_margin` holds the interval to `margin_bound` as well.
    The outcomes are successes or, if `width` is given, numbers from a range of that width.
    """
    theirs, ours = np.asarray(baseline, dtype=float), np.asarray(other, dtype=float)
    if not len(theirs):
        return Estimate()
    unit = np.arange(len(ours)) if units is None else np.unique(units, return_inverse=True)[1]
    return difference_of_units(
        np.bincount(unit),
        np.bincount(unit, theirs),
        np.bincount(unit, ours),
        sequential=sequential,
        look=look,
        for_margin=for_margin,
        width=width,
    )


def difference_of_units(
    sizes: Array,
    baseline_totals: Array,
    totals: Array,
    *,
    sequential: bool = False,
    look: Look | None = None,
    for_margin: bool = False,
    width: float | None = None,
) -> Estimate:
    """Compare two policies from each unit's number of pairs, and each policy's total in it."""
    units, pairs = len(sizes), int(sizes.sum())
    scale = 1.0 if width is None else width
    sums = totals - baseline_totals
    sums = np.where(np.abs(sums) > _ROUNDING * scale * sizes, sums, 0)
    # As shares of the range, a measure's differences lie between -1 and 1 like those of success.
    shares = sums / (scale or 1.0)
    means, weights = np.clip(shares / sizes, -1, 1), sizes * (units / pairs)
    difference = float(shares.sum()) / pairs
    centre, error = centre_and_error(means, weights)
    z = look.z if look else Z
    low, high = normal_interval(difference, float(centre), float(error), z)
    if for_margin:
        low = min(low, float(margin_bound(means, weights, z=z)))
    if width is None:
        p = sign_flip_p(sums.astype(np.int64), mid=look is not None)
    else:
        p = sign_flip_p_of_reals(sums, mid=look is not None)
    best_p, reachable_p = least_sign_flip_p(units), least_sign_flip_p(int(np.count_nonzero(sums)))
    if look:
        caution = 1.0 if width is None else _FOR_JUMPS
        p, best_p = (look.repeated_p(min(caution * each, 1.0)) for each in (p, best_p / 2))
    if sequential:
        values, counts = np.unique(means, return_counts=True)
        p = max(p, sequential_p(values * np.sign(difference), counts))
        lowest, highest = sequential_interval(values, counts)
        low, high = min(low, lowest), max(high, highest)
        best_p = sequential_p(np.ones(1), np.array([units]))
    return Estimate(
        pairs=pairs,
        units=units,
        baseline_rate=float(baseline_totals.sum()) / pairs,
        rate=float(totals.sum()) / pairs,
        difference=float(sums.sum()) / pairs,
        interval=(low * scale + 0.0, high * scale),
        p=p,
        best_p=best_p,
        # What can be reached changes from look to look, so no row may then count as out of reach.
        reachable_p=0.0 if look or sequential else reachable_p,
        variance=float(((shares - sizes * difference) ** 2).sum()) / pairs,
        episodes=pairs,
        width=width,
    )


def mean_interval(values: Array, low: Array | float, high: Array | float) -> tuple[Array, Array]:
    """The 95% interval for the mean of independent values from the range `low` to `high`.

    Each end is a score bound, as in Wilson's. Leading axes are other samples.
    """
    middle, half = np.add(low, high) / 2, np.subtract(high, low) / 2
    scaled = (values - middle[..., None]) / np.where(half, half, 1.0)[..., None]
    below, above = (margin_bound(side * scaled, z=Z / _ONE_SIDED) for side in (1, -1))
    return middle + half * below, middle - half * above


def centre_and_error(
    means: Array, weights: Array | float = 1.0, counts: Array | int = 1
) -> tuple[Array, Array]:
    """The weighted mean and its standard error, with a pseudo-unit at +1 and another at −1.

    The two stand for total failures that the sample may have missed. Differences between 0 and
    ±1 spread the sample by themselves, so the more of those, the less the pseudo-units weigh.
    Each mean stands for `counts` units, whose weights average 1. Leading axes are other samples.
    """
    means, weights, counts = np.broadcast_arrays(means, weights, counts)
    units = counts.sum(axis=-1)
    spread = (counts * np.minimum(weights, 1) * means**2 * (1 - means**2)).sum(axis=-1)
    pseudo = np.maximum(1 - 2 / 3 * spread, 1 / 3)
    total = units + 2 * pseudo
    centre = (counts * weights * means).sum(axis=-1) / total

    def moment(power: int, squares: Array | int, pseudo_squares: Array | int) -> Array:
        real = (counts * weights**power * squares).sum(axis=-1)
        return np.asarray((real + pseudo**power * pseudo_squares) / total**power)

    squares = (means - centre[..., None]) ** 2, 2 + 2 * centre**2
    concentration = moment(2, 1, 2)
    # Kish's variance holds when a few units dominate, and the sandwich when large units vary more.
    # With units of one size, both are the usual variance of a mean.
    variance = np.maximum(moment(1, *squares) * concentration, moment(2, *squares))
    # Student's widening takes over as the pseudo-units fade.
    student = 1 + (1 - pseudo) * 1.25 / np.maximum(units - 2, 1)
    return centre, student * np.sqrt(variance / (1 - concentration))


def margin_bound(
    means: Array, weights: Array | float = 1.0, counts: Array | int = 1, z: float = Z
) -> Array:
    """The least mean that rare total failures, missing from the sample, could plausibly give.

    It is a score bound, like Wilson's: each lower mean is tested with the variance that the sample
    would have if enough of it were moved to −1. The arguments are those of `centre_and_error`.
    """
    means, weights, counts = np.broadcast_arrays(means, weights, counts)
    units = counts.sum(axis=-1)
    mean = (counts * weights * means).sum(axis=-1) / units
    variance = (counts * weights * (means - mean[..., None]) ** 2).sum(axis=-1) / units
    effective = np.maximum(units**2 / (counts * weights**2).sum(axis=-1) - _HELD_BACK, 0.1)
    # The distance d to it solves d² = scale × (variance + (room − variance / room) × d − d²).
    scale, room = (z * _ONE_SIDED) ** 2 / effective, np.maximum(1 + mean, 1e-12)
    half = scale * (room - variance / room) / 2
    distance = (half + np.sqrt(half**2 + (1 + scale) * scale * variance)) / (1 + scale)
    return np.asarray(np.maximum(mean - distance, -1.0))
