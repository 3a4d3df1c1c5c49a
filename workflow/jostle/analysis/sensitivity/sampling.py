"""Flaws in how a sweep drew its factors."""

from functools import cache
from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from jostle.analysis.sensitivity.factors import Factor, Floats, Integers, Sweep
from jostle.analysis.sensitivity.marginals import total_variation
from jostle.analysis.sensitivity.units import count

_UNEVEN = 0.1  # In total variation from uniform.
_UNSAMPLED = 0.1
_SURELY_SAMPLED = 7  # Chance leaves a cell empty 1 time in 1,000 if this many draws were due.


def uneven_factors(sweep: Sweep, units: list[int]) -> list[str]:
    """The names of the factors whose draws are further from uniform than chance explains."""
    names = []
    for factor, draws in zip(sweep.factors, units, strict=True):
        bins = np.minimum(factor.values * 5, 4).astype(int) if factor.continuous else factor.codes
        shares = np.bincount(bins) / len(bins)
        even = np.full(len(shares), 1 / len(shares))
        # scipy.stats.chisquare is this test, but importing it would double the start-up.
        p = chdtrc(len(shares) - 1, draws * np.sum((shares - even) ** 2 / even))
        if total_variation(shares, even) > _UNEVEN and p < 0.01 / len(units):
            names.append(factor.name)
    return names


def correlated_pairs(sweep: Sweep, units: list[int]) -> dict[tuple[str, str], float]:
    """The pairs that leave over a tenth of their uniform prior unsampled, with that share."""
    shares, bins = {}, cache(_bins)
    for pair in combinations(range(len(units)), 2):
        first, second = (sweep.factors[index] for index in pair)
        draws = max(units[index] for index in pair)
        if first.continuous and second.continuous:
            size = int(np.sqrt(draws / (_SURELY_SAMPLED + 1)))
        else:
            size = draws // (_SURELY_SAMPLED + 1) // len(first.choices or second.choices)
        size = int(np.clip(size, 2, 10))
        (rows, row_prior), (columns, column_prior) = (bins(f, size) for f in (first, second))
        shape = len(row_prior), len(column_prior)
        seen = np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)
        due = np.outer(seen.sum(axis=1), seen.sum(axis=0)) * draws / len(rows) ** 2
        empty = (seen == 0) & (due >= _SURELY_SAMPLED)
        if (share := float(row_prior @ empty @ column_prior)) > _UNSAMPLED:
            shares[first.name, second.name] = share
    return shares


def _bins(factor: Factor, size: int) -> tuple[Integers, Floats]:
    """Each episode's bin, and each bin's prior. A number's bins hold equally many draws."""
    if not factor.continuous:
        return factor.codes, np.full(count(factor.codes), 1 / count(factor.codes))
    edges = np.quantile(factor.distinct, np.linspace(0, 1, size + 1))
    return factor.codes * size // len(factor.distinct), np.diff(edges)
