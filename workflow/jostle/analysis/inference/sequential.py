"""A test and an interval that stay valid however often they are looked at, by betting."""

import math

import numpy as np

from jostle.analysis.inference.estimate import ALPHA, SMALLEST_P, Array

_BETS = np.array([0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9])[:, None]


def sequential_p(means: Array, counts: Array) -> float:
    """The anytime-valid two-sided p, from the evidence that the units' mean is above zero."""
    return max(math.exp(-max(_log_evidence(means, counts, 0.0), 0.0)), SMALLEST_P)


def sequential_interval(means: Array, counts: Array) -> tuple[float, float]:
    """The 95% confidence sequence for units with these mean differences, each `counts` times."""
    return _lower_end(means, counts), -_lower_end(-means, counts)


def _lower_end(means: Array, counts: Array) -> float:
    """The largest mean that the bets reject as too low, by bisection."""
    rejected, kept = -1.0, float(means.max())
    while kept - rejected > 1e-5:
        # Trying zero first makes the interval exclude it exactly when the test does.
        middle = 0.0 if rejected < 0 < kept else (rejected + kept) / 2
        if _log_evidence(means, counts, middle) >= -math.log(ALPHA):
            rejected = middle
        else:
            kept = middle
    return rejected


def _log_evidence(means: Array, counts: Array, null: float) -> float:
    """The log of the wealth from betting on a mean above `null`; half the stake bets on below."""
    logs = np.log1p(_BETS * ((means - null) / (1 + null))) @ counts
    return float(np.logaddexp.reduce(logs)) - math.log(2 * len(_BETS))
