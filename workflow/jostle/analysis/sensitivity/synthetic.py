"""Sweeps with a planted truth, to see the analysis work and to measure its error."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from jostle.analysis.sensitivity.episodes import Row
from jostle.analysis.sensitivity.factors import Floats

Draws = dict[str, NDArray[Any]]

_TRUTH_DRAWS = 8192


@dataclass(frozen=True)
class Problem:
    """Independent, uniform factors, and the chance of success that they give."""

    ranges: Mapping[str, tuple[float, float]]
    choices: Mapping[str, tuple[str, ...]]
    chance: Callable[[Draws], Floats]

    def draw(self, count: int, rng: np.random.Generator) -> Draws:
        numbers = {name: rng.uniform(*ends, count) for name, ends in self.ranges.items()}
        return numbers | {name: rng.choice(names, count) for name, names in self.choices.items()}

    def rows(self, count: int, seed: int) -> Iterator[tuple[str, Row]]:
        rng = np.random.default_rng(seed)
        draws = self.draw(count, rng)
        return as_rows(draws, rng.random(count) < self.chance(draws))

    def truth(self, factor: Mapping[str, Any]) -> Floats:
        """The true posterior given success, on the grid or choices of a document's factor."""
        draws = self.draw(_TRUTH_DRAWS, np.random.default_rng(0))
        values = factor.get("grid") or factor["choices"]
        swept = (draws | {factor["name"]: np.full(_TRUTH_DRAWS, value)} for value in values)
        rates = np.array([self.chance(each).mean() for each in swept])
        return rates / (rates @ widths(factor))

    def error(self, factor: Mapping[str, Any]) -> float:
        """The total variation between a document's posterior for one factor and the truth."""
        estimate = factor.get("density") or factor["probability"]
        return float(np.abs(estimate - self.truth(factor)) @ widths(factor) / 2)


def widths(factor: Mapping[str, Any]) -> Floats:
    """The width of each point of a document's factor, which turns its heights into masses."""
    if factor["kind"] == "categorical":
        return np.ones(len(factor["choices"]))
    return np.convolve(np.diff(factor["grid"]), [0.5, 0.5])


def as_rows(draws: Draws, successes: NDArray[np.bool_]) -> Iterator[tuple[str, Row]]:
    columns = {name: values.tolist() for name, values in draws.items()}
    for index, success in enumerate(successes.tolist()):
        variations = {name: values[index] for name, values in columns.items()}
        yield f"episode {index}", {"success": success, "variations": variations}


def _peak(offset: Floats) -> Floats:
    return 0.15 + 0.85 * np.exp(-(((offset - 0.01) / 0.025) ** 2) / 2)


def _mixed(draws: Draws) -> Floats:
    needed = np.select(
        [draws["material"] == "steel", draws["material"] == "oak"], [3000, 1500], 800
    )
    gate: Floats = expit((draws["light"] - needed) / 250)
    return 0.02 + 0.95 * gate * _peak(draws["camera_offset"])


def _continuous(draws: Draws) -> Floats:
    gate: Floats = expit((draws["light"] - 1800) / 250)
    return 0.02 + 0.95 * gate * _peak(draws["camera_offset"])


_RANGES = {"light": (0.0, 5000.0), "camera_offset": (-0.05, 0.05), "object_mass": (0.1, 2.0)}
PROBLEMS = {
    # Light has a gate, which moves with the material; the offset has a peak; the rest is idle.
    "mixed": Problem(
        _RANGES, {"material": ("felt", "oak", "steel"), "wall": ("brick", "plaster")}, _mixed
    ),
    "continuous": Problem(_RANGES, {}, _continuous),
}
