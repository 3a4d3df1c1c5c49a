"""Breaking points of planted curves: coverage, shared starts, and a search against a grid.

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


@dataclass(frozen=True)
class Shared:
    """Units that each have a breaking point of their own, drawn evenly within `spread` of 0.5."""

    scenarios: int
    seeds: int
    spread: float
    planted: Planted

    def __str__(self) -> str:
        return f"{self.scenarios} × {self.seeds}, ±{self.spread}, {self.planted.name}"

    def table(self, levels: int, middles: Array) -> pa.Table:
        """`middles` has each policy's and scenario's breaking point."""
        policy, scenario, seed, step = np.indices((*middles.shape, self.seeds, levels + 1)).reshape(
            4, -1
        )
        level = (step - 1) / (levels - 1)
        chance = self.planted.chance(np.where(step, level, -9), middles[policy, scenario])
        columns = {"policy": policy, "scenario": scenario, "seed": seed}
        columns |= {"level": pa.array(level, mask=step == 0)}
        return pa.table(columns | {"success": random.random(len(step)) < chance})

    def draw(self, centre: float) -> Array:
        return centre + random.uniform(-self.spread, self.spread, self.scenarios)

    def measure(self, levels: int, runs: int) -> str:
        """The coverage, the share of runs with an estimate, and the mean width."""
        covered, widths = [], []
        for truth in random.uniform(0.48, 0.52, runs):
            (curve,) = api.curves(self.table(levels, self.draw(truth)[None])).curves
            found = curve["breaking_point"]
            low, high = found["interval"] if found else curve["bound"] or (None, None)
            covered.append((low is None or low <= truth) and (high is None or truth <= high))
            widths += [high - low] if found else []
        return f"{np.mean(covered):6.1%}, {len(widths) / runs:4.0%}, {np.mean(widths):.2f}"

    def measure_difference(self, levels: int, runs: int) -> str:
        """The same for a shift of 0.1, where none, half or all of the scenarios just shift."""
        covered, widths = [], []
        for kept in random.choice([0, 0.5, 1], runs):
            theirs = self.draw(0.55)
            ours = np.where(random.random(len(theirs)) < kept, theirs - 0.1, self.draw(0.45))
            table = self.table(levels, np.array([theirs, ours]))
            (found,) = api.compare(table, baseline="0").to_json()["breaking_points"]
            if found["interval"]:
                low, high = found["interval"]
                covered.append(low <= -0.1 <= high)
                widths.append(high - low)
        return f"{np.mean(covered):6.1%}, {len(widths) / runs:4.0%}, {np.mean(widths):.2f}"


SHARED = (
    Shared(10, 1, 0.5, CURVES[0]),
    Shared(10, 1, 0.5, Planted("sharp step from 100%", 1e-6, top=1)),
    Shared(20, 1, 0.15, CURVES[3]),
    Shared(5, 10, 0.4, Planted("sharp step from 100%", 1e-6, top=1)),
    Shared(5, 10, 0.4, CURVES[3]),
    Shared(10, 1, 0.0, CURVES[3]),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    runs = parser.parse_args().runs
    print("Scenarios × seeds, spread, curve: 5 levels | 11 | 41 | a difference on 11")
    for shared in SHARED:
        cells = [shared.measure(levels, 2 * runs) for levels in (5, 11, 41)]
        cells.append(shared.measure_difference(11, runs // 2))
        print(f"  {shared!s:40}", " | ".join(cells), flush=True)
    designs = {"grid 5 × 10": grid(5, 10), "grid 9 × 20": grid(9, 20), "search of 60": search}
    for planted in CURVES:
        print(planted.name)
        for name, design in designs.items():
            print(f"  {name:13} {measure(planted, design, runs)}", flush=True)


if __name__ == "__main__":
    main()
