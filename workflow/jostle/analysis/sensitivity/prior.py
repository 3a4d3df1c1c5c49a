"""The prior over the factors, narrowed by `--given`."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jostle.analysis.sensitivity.episodes import spells
from jostle.analysis.sensitivity.factors import Factor, Floats, Sweep
from jostle.errors import JostleError, options

_GRID_POINTS = 101


@dataclass(frozen=True)
class Axis:
    """The values of one factor that the prior allows, scaled like `Factor.values`."""

    factor: Factor
    grid: Floats

    @property
    def fixed(self) -> bool:
        return len(self.grid) == 1

    @property
    def uniform(self) -> Floats:
        """The uniform prior's mass at each grid point, by the trapezoid rule for a number."""
        mass = np.ones(len(self.grid))
        if self.factor.continuous:
            mass[[0, -1]] = 0.5
        return mass / mass.sum()

    def quantile(self, shares: Floats) -> Floats:
        if self.factor.continuous:
            return self.grid[0] + shares * (self.grid[-1] - self.grid[0])
        return self.grid[(shares * len(self.grid)).astype(int)]

    def allows(self, values: Floats) -> NDArray[np.bool_]:
        """A mask of the values on this axis. A fixed number allows those within 5% of the range."""
        slack = 0.05 if self.fixed and self.factor.continuous else 0
        return (values >= self.grid[0] - slack) & (values <= self.grid[-1] + slack)

    def nearest(self, values: Floats) -> NDArray[np.intp]:
        return np.searchsorted((self.grid[1:] + self.grid[:-1]) / 2, values)

    def smoother(self, width: float) -> Floats:
        """A matrix that blurs mass by a share of the grid's span, and loses none at the ends."""
        if not self.factor.continuous:
            return np.eye(len(self.grid))
        at = np.linspace(0, 1, len(self.grid))
        kernel = sum(np.exp(-(((at[:, None] - x) / width) ** 2) / 2) for x in (at, -at, 2 - at))
        spread = self.uniform[:, None] * kernel
        return spread / spread.sum(axis=0)

    def histogram(self, values: Floats, weights: Floats | None = None) -> Floats:
        mass = np.bincount(self.nearest(values), weights, minlength=len(self.grid))
        return mass / mass.sum()


class Prior:
    """The prior over the factors: independent and uniform, or as the sweep sampled them."""

    def __init__(self, sweep: Sweep, given: Mapping[str, str], *, sampled: bool) -> None:
        names = [factor.name for factor in sweep.factors]
        for name in given:
            if name in sweep.dropped:
                raise JostleError(f"--given {name}: it is constant or was left out.")
            if name not in names:
                raise JostleError(f"--given: there is no factor '{name}'. {options(name, names)}")
        self.sampled = sampled
        self.axes = [_axis(factor, given.get(factor.name)) for factor in sweep.factors]
        if all(axis.fixed for axis in self.axes):
            raise JostleError("--given fixes every factor, which leaves none to show.")
        self.inside = self.allows(sweep.points)
        self.episodes = sweep.points[self.inside]

    def allows(self, points: Floats) -> NDArray[np.bool_]:
        inside = [axis.allows(values) for axis, values in zip(self.axes, points.T, strict=True)]
        return np.logical_and.reduce(inside)

    def uniform_points(self, count: int, rng: np.random.Generator) -> Floats:
        """Points of a Latin hypercube. SciPy's would give other points for the same seed."""
        shares = (np.arange(count) + 0.5) / count
        return np.array([axis.quantile(rng.permutation(shares)) for axis in self.axes]).T

    def smoother(self, index: int) -> Floats:
        """Blurs the sampled values of a factor into a density, by Scott's rule."""
        axis, values = self.axes[index], self.episodes[:, index]
        width = np.std(values) / np.ptp(axis.grid) * len(np.unique(values)) ** -0.2
        return axis.smoother(max(float(width), 0.01))

    def marginal(self, index: int) -> Floats:
        axis = self.axes[index]
        if self.sampled:
            return self.smoother(index) @ axis.histogram(self.episodes[:, index])
        return axis.uniform


def _axis(factor: Factor, given: str | None) -> Axis:
    if given is None:
        return Axis(
            factor, np.linspace(0, 1, _GRID_POINTS) if factor.continuous else factor.distinct
        )
    if factor.continuous:
        low, high = (
            (end - factor.low) / (factor.high - factor.low) for end in _ends(factor, given)
        )
        if high < 0 or low > 1:
            raise JostleError(
                f"--given {factor.name}={given} lies outside what was sampled, "
                f"{factor.low:g} to {factor.high:g}."
            )
        return Axis(factor, np.unique(np.linspace(max(low, 0), min(high, 1), _GRID_POINTS)))

    allowed = [given == choice for choice in factor.choices]
    if not any(allowed) and factor.levels:
        low, high = _ends(factor, given)
        allowed = [low <= level <= high for level in factor.levels]
    elif not any(allowed) and factor.choices == ("false", "true"):
        allowed = [spells(given, False), spells(given, True)]
    if not any(allowed):
        raise JostleError(f"No episode has {factor.name}={given}. {options(given, factor.choices)}")
    return Axis(factor, factor.distinct[allowed])


def _ends(factor: Factor, given: str) -> tuple[float, float]:
    """The low and high end of a range written as '100:500', '100:', ':500' or '100'."""
    first, colon, second = given.partition(":")
    refusal = JostleError(
        f"--given {factor.name}={given}: {factor.name} is a number, so give a value, or a range "
        f"from low to high such as {factor.name}=100:500."
    )
    try:
        low = float(first or "-inf") if colon else float(first)
        high = float(second or "inf") if colon else low
    except ValueError:
        raise refusal from None
    if not low <= high:
        raise refusal
    return low, high
