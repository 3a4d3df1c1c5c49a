"""The fixed levels of a search. Being fixed, their episodes can be reused."""

import math
from itertools import pairwise

import numpy as np

RUNGS = 33
GEOMETRIC_FROM = 50
"""The ratio of the ends from which a ladder gets rungs in equal ratios instead of equal steps."""


def ladder(mild: float, severe: float, whole: bool = False, rungs: int = RUNGS) -> list[float]:
    """The levels that a search chooses among, from mild to severe; whole numbers if `whole`."""
    low, high = sorted((mild, severe))
    geometric = low > 0 and high / low >= GEOMETRIC_FROM
    levels = (np.geomspace if geometric else np.linspace)(mild, severe, rungs).tolist()
    if whole or low == high:
        return list(dict.fromkeys(round(level) if whole else level for level in levels))
    # Short numbers name conditions well, and are the same on every machine.
    inner = [
        round(level, 1 - math.floor(math.log10(abs(level - before)))) + 0.0
        for before, level in pairwise(levels[:-1])
    ]
    return [mild, *inner, severe]
