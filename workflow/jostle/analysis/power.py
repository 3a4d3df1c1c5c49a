"""Planning a comparison: the seeds that a question needs, and the smallest drop a design finds.

The pooled row is simulated from a fixed seed, for scenarios of equal difficulty and outcomes that
are independent between the policies. Shared starts usually do better than that, and a drop that
varies between scenarios does worse.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from jostle.analysis.inference.estimate import ALPHA, Array
from jostle.analysis.inference.multiplicity import POWER, WEIGHTS
from jostle.analysis.inference.paired import centre_and_error, margin_bound
from jostle.analysis.units import FEWEST_SCENARIOS

MOST_PAIRS = 10_000_000
_MOST_PAIRS_A_UNIT = 4096  # Beyond this, a scenario's mean is as good as exact.
_RUNS = 4000
# Early stopping has about the power of one look, by mid-p, at this share of the error rate.
_WAVES_SHARE = 0.52
# A task or a condition takes none of the error rate unless about this many of its units disagree.
_UNITS_TO_COMPETE = 6


@dataclass(frozen=True)
class Design:
    """The size of a comparison. The first four are totals over the study, for one policy."""

    tasks: int
    scenarios: int
    starts: int
    """Scenarios times their seeds."""
    pairs: int
    """Starts times their conditions."""
    unit: str = "auto"
    candidates: int = 1
    has_sweeps: bool = False
    stops_early: bool = False
    share: float | None = None
    """Its share of the error rate, if that isn't a pooled row's."""

    @classmethod
    def grid(
        cls, tasks: int, scenarios: int, seeds: int, unit: str = "auto", stops_early: bool = False
    ) -> "Design":
        """Two policies in one condition, with `scenarios` in each task and `seeds` in each."""
        starts = tasks * scenarios * seeds
        return cls(tasks, tasks * scenarios, starts, starts, unit, stops_early=stops_early)

    def as_part_of(self, whole: "Design", parts: int) -> "Design":
        """This design as one of a study's `parts`, with no help from the other rows."""
        total = sum(WEIGHTS.values()) - WEIGHTS["sweep"] * (not whole.has_sweeps)
        return replace(self, share=WEIGHTS["part"] / total / parts / whole.candidates)

    def units(self, *, margin: bool = False) -> int:
        """The pooled row's units in the test or, for a `margin`, in the interval."""
        few = self.unit == "auto" and self.scenarios < FEWEST_SCENARIOS and not margin
        on_seeds = self.unit == "seed" or self.stops_early or self.scenarios == self.tasks or few
        return self.starts if on_seeds else self.scenarios


def chance(design: Design, rate: float, drop: float, margin: float | None = None) -> float:
    """The chance that a drop from `rate` is found or, with a margin, that the margin is passed."""
    size = math.ceil(design.pairs / design.units(margin=margin is not None))
    units = max(round(design.pairs / size), 1)
    size = min(size, _MOST_PAIRS_A_UNIT)
    sums, chances = _summed_differences(size, rate, rate - drop)
    counts = np.random.default_rng(0).multinomial(units, chances, _RUNS)
    alpha = ALPHA * (_WAVES_SHARE if design.stops_early else 1)
    disagree = counts[:, sums != 0].sum(axis=1)
    if margin is not None:
        centre, error = centre_and_error(sums / size, counts=counts)
        z = -special.ndtri(alpha / 2)
        low = np.minimum(centre - z * error, margin_bound(sums / size, counts=counts, z=z))
        return float(np.mean(low > -margin)) if 2.0 ** (1 - units) <= alpha else 0.0
    alpha *= design.share or _pooled_share(design, rate, drop)
    if units < 2:
        return 0.0
    # The sign-flip test is close to a t-test, with a correction for continuity unless by mid-p.
    t = special.stdtrit(units - 1, alpha / 2)
    needed = np.sqrt((counts @ sums**2) * t**2 / (units - 1 + t**2) * units)
    exact = int(not design.stops_early)
    found = (-(counts @ sums) - exact >= needed) & (2.0 ** (exact - disagree) <= alpha)
    return float(found.mean())


def least_enough(
    design_of: Callable[[int], Design], enough: Callable[[Design], bool]
) -> int | None:
    """The least number, such as of seeds, whose design is enough; None past `MOST_PAIRS`."""
    too_few, number = 0, 1
    while not enough(design_of(number)):
        too_few, number = number, 2 * number
        if design_of(number).pairs > MOST_PAIRS:
            return None
    while number - too_few > 1:
        middle = (too_few + number) // 2
        too_few, number = (too_few, middle) if enough(design_of(middle)) else (middle, number)
    return number


def smallest_drop(design: Design, rate: float, power: float = POWER) -> float | None:
    """The smallest drop from `rate` that is found with this chance; None if a fall to 0 isn't."""
    if chance(design, rate, rate) < power:
        return None
    missed, found = 0.0, rate
    while found - missed > 0.01 * found:
        middle = (missed + found) / 2
        missed, found = (
            (missed, middle) if chance(design, rate, middle) >= power else (middle, found)
        )
    return found


def _summed_differences(size: int, baseline_rate: float, rate: float) -> tuple[Array, Array]:
    """The likely values of a unit's summed difference over `size` pairs, and their chances."""
    theirs, ours = (
        np.diff(special.bdtr(np.arange(size + 1), size, each), prepend=0).clip(0)
        for each in (baseline_rate, rate)
    )
    chances = np.convolve(ours, theirs[::-1])
    likely = chances > 1e-9
    return np.arange(-size, size + 1)[likely], chances[likely] / chances[likely].sum()


def _pooled_share(design: Design, rate: float, drop: float) -> float:
    """The share of the error rate that a candidate's pooled row keeps."""
    disagree = rate * (1 - rate + drop) + (1 - rate) * (rate - drop)
    in_a_part = design.starts if design.pairs > design.starts else design.starts / design.tasks
    has_parts = design.tasks > 1 or design.pairs > design.starts
    competes = design.stops_early or in_a_part * disagree >= _UNITS_TO_COMPETE
    kinds = {"pooled": True, "part": has_parts and competes, "sweep": design.has_sweeps}
    total = sum(WEIGHTS[kind] for kind, present in kinds.items() if present)
    return WEIGHTS["pooled"] / total / design.candidates
