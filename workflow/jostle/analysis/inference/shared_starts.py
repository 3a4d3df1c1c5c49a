"""Widening a breaking point's interval when the same scenarios or starts are run at many levels.

Forty levels of ten starts are ten pieces of evidence about other starts, not four hundred.
"""

import numpy as np

from jostle.analysis.inference.estimate import Array

FEWEST_UNITS = 5
"""Fewer units than this all fall on one side of the truth too often for a 95% interval."""
_MOST_COLUMNS = 64
_DIFFER_P = 0.2
# One-sided. It is half of the usual 2.5%, since several runs of levels are tried.
_SIDE_P = 0.0125


class UnitCounts:
    """A curve's episodes and successes, for each unit and level."""

    def __init__(self, unit: Array, level: Array, success: Array, searched: bool = False) -> None:
        """Takes each episode's unit, the index of its level (-1 for clean), and its success."""
        self._searched = searched
        unit = np.unique(unit, return_inverse=True)[1]
        units, swept = int(unit.max()) + 1, level >= 0
        self._unit, self._level, self._success = unit[swept], level[swept], success[swept]
        self._levels = int(level.max()) + 1
        # Neighbouring levels of a very fine sweep share a column, which bounds time and memory.
        columns = min(self._levels, _MOST_COLUMNS)
        self._column_of = np.arange(self._levels) * columns // self._levels
        cell = self._unit * columns + self._column_of[self._level]
        self._played, self._won = (
            np.bincount(cell, weights, units * columns).reshape(units, columns)
            for weights in (None, self._success)
        )
        played, won = (np.bincount(unit[~swept], each, units) for each in (None, success[~swept]))
        overall = won.sum() / max(played.sum(), 1)
        self._half = np.where(played > 0, won / np.maximum(played, 1), overall) / 2

    def differ(self, rates: Array) -> bool:
        """Whether there is any sign that units stray from the curve `rates` by more than chance."""
        from scipy import special

        if self._played.sum(axis=1).max() < 2:
            return False
        rate = rates[self._level]
        residual = np.bincount(self._unit, self._success - rate)
        variance = np.bincount(self._unit, rate * (1 - rate))
        varies = variance > 0
        pearson = (residual[varies] ** 2 / variance[varies]).sum()
        return bool(varies.sum() > 1 and special.chdtrc(varies.sum() - 1, pearson) < _DIFFER_P)

    def widened(self, first: int, last: int, sign: int) -> tuple[int, int]:
        """Move the first and last plausible gaps outwards, until the units rule out the rest.

        Gap g lies below level g. `sign` is 1 if harm grows as the level rises, and -1 if not.
        """
        column_of, columns = self._column_of, int(self._column_of[-1]) + 1
        below = range(column_of[first - 1] if first else -1, -1, -1)
        above = range(column_of[last] if last < self._levels else columns, columns)
        low = next((column for column in below if self._beyond_half(column, 1, sign)), None)
        high = next((column for column in above if self._beyond_half(column, -1, -sign)), None)
        # A search confirms each end with a few episodes, on units in turn. That is too few for a
        # t-test, but they are nearly independent, so the likelihood's word on the ends stands.
        inside = int(self._searched)
        lowest = inside if low is None else np.searchsorted(column_of, low, "left") + 1
        highest = self._levels - inside
        if high is not None:
            highest = int(np.searchsorted(column_of, high, "right")) - 1
        return min(first, int(lowest)), max(last, highest)

    def _beyond_half(self, column: int, inwards: int, side: int) -> bool:
        """Whether a t-test on the units puts success at a column above half (`side` 1) or below.

        The curve is monotone, so levels further inwards may lend their episodes.
        """
        from scipy import special

        played, won = (each[:, column::inwards] for each in (self._played, self._won))
        for width in 2 ** np.arange(played.shape[1].bit_length() + 1):
            episodes, successes = played[:, :width].sum(axis=1), won[:, :width].sum(axis=1)
            present = episodes > 0
            lean = side * (successes[present] / episodes[present] - self._half[present])
            if np.count_nonzero(lean > 0) >= FEWEST_UNITS:
                error = lean.std(ddof=1) / np.sqrt(len(lean))
                if lean.mean() > -special.stdtrit(len(lean) - 1, _SIDE_P) * error:
                    return True
        return False
