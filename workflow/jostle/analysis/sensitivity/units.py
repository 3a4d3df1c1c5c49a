"""Units: the groups of episodes that count as one piece of evidence about a factor.

Ten seeds of one scenario share its drawn values, and all else that makes it easy or hard. They say
little more about those values than one seed does.
"""

import numpy as np

from jostle.analysis.sensitivity.factors import Factor, Integers, Sweep


def find_units(sweep: Sweep) -> list[Integers]:
    """For each factor, each episode's unit: the widest known group that shares a draw of it."""
    episodes = np.arange(len(sweep.matches))
    draws = [factor.codes for factor in sweep.factors if factor.continuous]
    discrete = [factor for factor in sweep.factors if not factor.continuous]
    groupings = [codes for codes in draws if count(codes) < len(episodes)]

    # The cells of a grid are the very effects in question, so they are no units. Bases are, when
    # something other than a grid tells them apart.
    per_base = [factor for factor in discrete if _constant_within(factor.codes, sweep.bases)]
    if per_base and count(sweep.bases) > count(_cells(per_base)):
        groupings.append(sweep.bases)
    numeric = [factor for factor in discrete if factor.levels]
    if any(_drawn_with_others(factor, discrete) for factor in numeric):
        groupings.append(_cells(discrete))

    groupings.sort(key=count)
    return [
        next((groups for groups in groupings if _constant_within(factor.codes, groups)), episodes)
        for factor in sweep.factors
    ]


def shared_units(first: Integers, second: Integers) -> Integers:
    """The units of an interaction: episodes that share a unit of both factors."""
    return np.unique(first * count(second) + second, return_inverse=True)[1]


def count(groups: Integers) -> int:
    return int(groups.max()) + 1


def _cells(factors: list[Factor]) -> Integers:
    cells = factors[0].codes
    for factor in factors[1:]:
        cells = shared_units(cells, factor.codes)
    return cells


def _drawn_with_others(factor: Factor, discrete: list[Factor]) -> bool:
    """Whether a factor's levels are really a few scenarios: each fixes all the other factors."""
    others = [other for other in discrete if other is not factor]
    return (
        len(factor.levels) > 4 and bool(others) and _constant_within(_cells(others), factor.codes)
    )


def _constant_within(codes: Integers, groups: Integers) -> bool:
    one_of_each = np.zeros(count(groups), dtype=codes.dtype)
    one_of_each[groups] = codes
    return bool((one_of_each[groups] == codes).all())
