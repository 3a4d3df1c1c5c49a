"""Breaking points of planted curves: coverage, and a search against a grid.

Every figure comes from `jostle.api.curves` on a table of episodes.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import optimize, special

from jostle import api
from jostle.analysis.inference.estimate import Array
from jostle.analysis.search import next_rung
from jostle.study.ladder import ladder

CLEAN_EPISODES = 20
random = np.random.default_rng(0)


@dataclass(frozen=True)
class Planted:
    """Success falls from `top` to `floor` along levels from 0 to 1, or from 1 to 0 if `falling`."""

    name: str
    width: float
    top: float = 0.95
    floor: float = 0.0
    falling: bool = False

    def chance(self, level: Any, middle: float) -> Any:
        ahead = (level - middle if self.falling else middle - level) / self.width
        return self.floor + (self.top - self.floor) * special.expit(ahead)

    def truth(self, middle: float) -> float | None:
        if self.floor >= self.top / 2:
            return None
        return optimize.brentq(lambda level: self.chance(level, middle) - self.top / 2, -9, 9)


CURVES = (
    Planted("sharp step", 1e-6),
    Planted("sharp step from 80%", 1e-6, top=0.8),
    Planted("steep logistic", 0.03),
    Planted("logistic", 0.06),
    Planted("logistic, harm as the level falls", 0.06, falling=True),
    Planted("logistic from 80%", 0.06, top=0.8),
    Planted("shallow logistic", 0.1),
    Planted("floor at 25%", 0.06, floor=0.25),
    Planted("floor at 60%, never half", 0.06, floor=0.6),
)
Design = Callable[[Planted, float], tuple[Array, Array]]


def grid(levels: int, each: int) -> Design:
    def play(planted: Planted, middle: float) -> tuple[Array, Array]:
        level = np.repeat(np.linspace(0, 1, levels), each)
        return level, random.random(len(level)) < planted.chance(level, middle)

    return play


def search(planted: Planted, middle: float) -> tuple[Array, Array]:
    levels = np.array(ladder(1, 0) if planted.falling else ladder(0, 1))
    chances, outcomes = planted.chance(levels, middle), []
    for _ in range(60):
        rung = next_rung(len(levels), outcomes)
        outcomes.append((rung, bool(random.random() < chances[rung])))
    rungs, successes = zip(*outcomes, strict=True)
    return levels[list(rungs)], np.array(successes)


def measure(planted: Planted, design: Design, runs: int) -> str:
    covered, errors, widths = [], [], []
    for middle in random.uniform(0.2, 0.8, runs):
        levels, successes = design(planted, middle)
        clean = random.random(CLEAN_EPISODES) < planted.top
        episodes = {
            "policy": ["planted"] * (len(levels) + CLEAN_EPISODES),
            "seed": np.arange(len(levels) + CLEAN_EPISODES),
            "level": [*levels, *[None] * CLEAN_EPISODES],
            "success": np.concatenate([successes, clean]),
        }
        (curve,) = api.curves(pa.table(episodes)).curves
        found, truth = curve["breaking_point"], planted.truth(middle)
        low, high = found["interval"] if found else curve["bound"] or (None, None)
        if truth is None:
            covered.append(found is None)
            continue
        covered.append((low is None or low <= truth) and (high is None or truth <= high))
        if found:
            errors.append(abs(found["level"] - truth))
            widths.append(high - low)
    if not errors:
        return f"no estimate {np.mean(covered):6.1%}"
    return (
        f"covered {np.mean(covered):6.1%}  estimated {len(errors) / runs:4.0%}  "
        f"mean error {np.mean(errors):.3f}  width {np.mean(widths):.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    runs = parser.parse_args().runs
    designs = {"grid 5 × 10": grid(5, 10), "grid 9 × 20": grid(9, 20), "search of 60": search}
    for planted in CURVES:
        print(planted.name)
        for name, design in designs.items():
            print(f"  {name:13} {measure(planted, design, runs)}", flush=True)


if __name__ == "__main__":
    main()
