"""The result of a test of a difference, and the interval for a single rate."""

import math
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

ALPHA = 0.05
Z = 1.959963984540054
SMALLEST_P = 1e-100


@dataclass(frozen=True)
class Estimate:
    """A difference between two rates or means, of which the higher is better.

    The defaults stand for no data.
    """

    pairs: int = 0
    units: int = 0
    baseline_rate: float | None = None
    rate: float | None = None
    difference: float | None = None
    interval: tuple[float, float] | None = None
    interval_on_these_scenarios: tuple[float, float] | None = None
    """The interval over seeds, where the test is over seeds and `interval` over scenarios."""
    p: float | None = None
    best_p: float = 1.0
    """The least p that any outcome could give with this many units."""
    reachable_p: float = 1.0
    """The least p given what the test conditions on, such as how many units disagree."""
    variance: float = 0.0
    """The difference's variance times the episodes of each policy, for planning a larger run."""
    episodes: int = 0
    """The episodes of each policy; where they differ, the smaller number."""
    width: float | None = None
    """The width of a measure's range, which is the unit of `variance`. None for success."""

    @property
    def tested_interval(self) -> tuple[float, float] | None:
        """The interval over the same units as `p`."""
        return self.interval_on_these_scenarios or self.interval

    def negated(self) -> "Estimate":
        """The estimate of a measure that was negated because less of it is better."""
        values: dict[str, Any] = {
            name: 0.0 - value
            for name in ("baseline_rate", "rate", "difference")
            if (value := getattr(self, name)) is not None
        }
        intervals: dict[str, Any] = {
            name: (0.0 - ends[1], 0.0 - ends[0])
            for name in ("interval", "interval_on_these_scenarios")
            if (ends := getattr(self, name))
        }
        return replace(self, **values, **intervals)


def rate_interval(successes: float, episodes: float) -> tuple[float, float]:
    """Wilson's 95% interval for a success rate. With no episode it is (0, 1).

    SciPy's takes only whole counts, and a suite's table has effective ones.
    """
    if episodes == 0:
        return 0.0, 1.0
    centre = (successes + Z**2 / 2) / (episodes + Z**2)
    half = Z * math.sqrt(successes * (1 - successes / episodes) + Z**2 / 4) / (episodes + Z**2)
    return (
        0.0 if successes == 0 else centre - half,
        1.0 if successes == episodes else centre + half,
    )


def normal_interval(
    difference: float, centre: float, error: float, z: float = Z
) -> tuple[float, float]:
    """The 95% interval around a shrunken centre, widened to hold the observed difference."""
    low, high = max(centre - z * error, -1.0), min(centre + z * error, 1.0)
    return min(low, difference), max(high, difference)
