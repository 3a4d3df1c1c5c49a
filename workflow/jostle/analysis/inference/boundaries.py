"""Group-sequential boundaries: the p that each of a planned number of looks at the data needs.

By a share t of the planned data, t^1.25 of the error rate is spent (Kim and DeMets's family). An
exponent of 1 is close to Pocock's boundaries, and 3 to O'Brien and Fleming's.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from jostle.analysis.inference.estimate import ALPHA, Array

SPENDING_EXPONENT = 1.25
# The boundaries are for normal sums, and are applied to mid-p values of counts. The tenth of the
# error rate that is held back covers the difference.
SPENT_SHARE = 0.9
# The error rates for which boundaries are computed. Others are interpolated.
_ALPHAS = np.array([1e-8, 1e-6, 1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.025, ALPHA, 0.1, 0.3, 1.0])
_STEP = 0.04  # of the grid, in standard deviations of one wave's sum


@dataclass(frozen=True)
class Look:
    """The look at the data after `wave` of `waves` equal waves."""

    wave: int
    waves: int

    @property
    def nominal_alpha(self) -> float:
        """The ordinary two-sided p that is significant at this look."""
        return float(_nominal_alphas(self.waves)[_ALPHAS.tolist().index(ALPHA), self.wave - 1])

    @property
    def z(self) -> float:
        """The half-width, in standard errors, of a 95% interval that holds at every look."""
        return -NormalDist().inv_cdf(self.nominal_alpha / 2)

    def repeated_p(self, p: float) -> float:
        """The least error rate whose boundary an ordinary p crosses at this look."""
        nominal = _nominal_alphas(self.waves)[:, self.wave - 1]
        return min(p * float(np.interp(math.log(p), np.log(nominal), _ALPHAS / nominal)), 1.0)


@lru_cache
def _nominal_alphas(waves: int) -> Array:
    return np.array([spend(SPENT_SHARE * alpha, waves) for alpha in _ALPHAS])


def spend(alpha: float, waves: int) -> list[float]:
    """Each look's nominal p, from the distribution of a normal walk that has not yet crossed."""
    one_wave = np.exp(-(np.arange(-9, 9 + _STEP / 2, _STEP) ** 2) / 2)
    spent = alpha * (np.arange(waves + 1) / waves) ** SPENDING_EXPONENT
    going, nominal = np.ones(1), []
    for wave, allowed in enumerate(np.diff(spent), start=1):
        going = np.convolve(going, one_wave / one_wave.sum())
        distance = np.abs(np.arange(len(going)) - len(going) // 2) * _STEP
        # The walk is symmetric, so the lower tail holds half of what may cross.
        tail = np.log(np.cumsum(going[: len(going) // 2]))
        edges = distance[: len(tail)] - _STEP / 2
        boundary = float(np.interp(math.log(allowed / 2), tail, edges))
        nominal.append(math.erfc(boundary / math.sqrt(2 * wave)))
        going = np.trim_zeros(going * np.clip((boundary - distance) / _STEP + 0.5, 0, 1))
    return nominal
