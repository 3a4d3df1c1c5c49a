"""False verdicts, coverage, width and power of `jostle compare`, on simulated policies.

Each table shows a design's worst case. The worst of many noisy figures is biased, so that case is
simulated again, with fresh draws and four times the runs, and the fresh figure is shown.
"""

import argparse
import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import stats

from jostle import api
from jostle.analysis.inference.estimate import Array
from jostle.analysis.inference.multiplicity import judge
from jostle.analysis.inference.paired import difference_of_units

SEEDS = ("1", "3", "5", "1 to 5", "2, one with 50")
RATES = (0.5, 0.9, 0.98)
EQUAL = ("favoured", "rare failures")
random = np.random.default_rng(0)


@dataclass(frozen=True)
class Case:
    tasks: int
    scenarios: int
    """In each task."""
    seeds: str
    rate: float
    world: str
    """`alike`: scenarios differ in difficulty only. `favoured`: each also favours one policy.
    `rare failures`: the candidate always fails on a few, and makes up for it on the others.
    `rare loss`: it always fails on one in ten, and doesn't make up for it."""
    drop: float = 0.0

    @property
    def truth(self) -> float:
        return -0.1 * self.rate if self.world == "rare loss" else -self.drop

    def chances(self) -> tuple[Array, Array]:
        units = self.tasks * self.scenarios
        if self.world == "rare failures":
            share = min(0.1, (1 - self.rate) * 0.9)
            chance = _difficulty(self.rate / (1 - share), units)
            return chance * (1 - share), chance * (random.random(units) >= share)
        chance = _difficulty(self.rate, units)
        if self.world == "rare loss":
            return chance, chance * (random.random(units) >= 0.1)
        lean = np.minimum(chance, 1 - chance) * random.choice([-0.8, 0.8], units)
        lean *= self.world == "favoured"
        return chance + lean, (chance - lean) * (1 - self.drop / self.rate)

    def draw(self) -> tuple[Array, Array, Array]:
        """Each unit's pairs, and each policy's successes in it."""
        units = self.tasks * self.scenarios
        sizes = random.integers(1, 6, units) if self.seeds == "1 to 5" else None
        if sizes is None:
            sizes = np.full(units, int(self.seeds[0]))
            sizes[0] = 50 if "50" in self.seeds else sizes[0]
        theirs, ours = self.chances()
        return sizes, random.binomial(sizes, theirs), random.binomial(sizes, ours)

    def __str__(self) -> str:
        return f"seeds {self.seeds}; {self.rate:.0%}; {self.world}"


def _difficulty(rate: float, units: int) -> Array:
    return random.beta(6 * rate, 6 * (1 - rate), units)


def verdicts(units: Iterable[Array], tasks: int, sequential: bool = False) -> set[str]:
    """As `compare` judges a run, without the cost of building its table."""
    units = list(units)
    pooled = [difference_of_units(*units, sequential=sequential)]
    parts = [
        difference_of_units(*(counts[task::tasks] for counts in units), sequential=sequential)
        for task in range(tasks if tasks > 1 else 0)
    ]
    return {finding.verdict for kind in judge(pooled, parts) for finding in kind} - {"undecided"}


def false_verdict(case: Case) -> bool:
    return bool(verdicts(case.draw(), case.tasks))


def false_verdict_adding_scenarios(case: Case) -> bool:
    units = case.draw()
    looks = range(10, len(units[0]) + 1, 10)
    return any(verdicts((each[:seen] for each in units), case.tasks, True) for seen in looks)


def false_verdict_adding_seeds(case: Case) -> bool:
    played = [random.random((10, len(chance))) < chance for chance in case.chances()]
    return any(
        verdicts([np.full(len(theirs), seeds), theirs, ours], case.tasks, True)
        for seeds, (theirs, ours) in enumerate(zip(*np.cumsum(played, axis=1), strict=True), 1)
    )


def false_verdict_from_a_table(case: Case) -> bool:
    """Through the public function, with three policies and three conditions."""
    theirs, ours = case.chances()
    policy, condition, seed, unit = np.indices((3, 3, int(case.seeds), len(ours))).reshape(4, -1)
    success = random.random(len(unit)) < np.where(policy == 0, theirs[unit], ours[unit])
    columns = {"policy": policy, "task": unit % case.tasks, "scenario": unit, "seed": seed}
    table = pa.table(columns | {"condition": condition, "success": success})
    return api.compare(table, baseline="0").verdict != "undecided"


def misses(case: Case) -> bool:
    low, high = difference_of_units(*case.draw()).interval
    return not low <= case.truth <= high


def width_ratio(case: Case, runs: int) -> float:
    ours = student = 0.0
    quantile = stats.t.ppf(0.975, case.scenarios - 1)
    for _ in range(runs):
        sizes, baseline, other = case.draw()
        low, high = difference_of_units(sizes, baseline, other).interval
        ours += high - low
        student += 2 * quantile * np.std((other - baseline) / sizes, ddof=1) / len(sizes) ** 0.5
    return ours / student


def worst(
    event: Callable[[Case], bool],
    design: tuple[int, int],
    runs: int,
    seeds: Iterable[str] = SEEDS,
    worlds: Iterable[str] = EQUAL,
) -> None:
    cases = [Case(*design, *rest) for rest in itertools.product(seeds, RATES, worlds)]
    shares = [np.mean([event(case) for _ in range(runs)]) for case in cases]
    case = cases[int(np.argmax(shares))]
    share = np.mean([event(case) for _ in range(4 * runs)])
    error = (share * (1 - share) / (4 * runs)) ** 0.5
    print(
        f"  {design[0]:3} × {design[1]:3}  mean {np.mean(shares):5.1%}  "
        f"worst {share:5.1%} ± {error:.1%}  ({case})",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="for each of the cheapest cases")
    runs = parser.parse_args().runs
    print("Intervals that miss the truth, by tasks × scenarios")
    for scenarios in (5, 10, 30, 120):
        worst(misses, (1, scenarios), runs, worlds=(*EQUAL, "rare loss"))
    print(f"Width over a t interval's at 90% success, for seeds of {' | '.join(SEEDS)}")
    for world, scenarios in itertools.product(("favoured", "alike"), (30, 120)):
        ratios = [width_ratio(Case(1, scenarios, seeds, 0.9, world), runs) for seeds in SEEDS]
        print(f"  {world:8} {scenarios:3}  " + "  ".join(f"{ratio:.2f}" for ratio in ratios))
    print("Runs with a false verdict")
    for scenarios in (5, 10, 30, 120):
        worst(false_verdict, (1, scenarios), runs)
    worst(false_verdict, (10, 12), runs // 4)
    worst(false_verdict, (130, 8), runs // 10, seeds=("1", "1 to 5"))
    print("The same from a table, with 3 policies and 3 conditions")
    worst(false_verdict_from_a_table, (3, 30), runs // 10, seeds=("2",))
    print("The same under --sequential, with a look after every 10 units")
    worst(false_verdict_adding_scenarios, (1, 120), runs // 5, seeds=("1", "5", "1 to 5"))
    worst(false_verdict_adding_scenarios, (3, 40), runs // 20, seeds=("1", "1 to 5"))
    print("The same with a look after each of 10 seeds")
    worst(false_verdict_adding_seeds, (1, 30), runs // 5, seeds=("1",))
    print("Regressions found, from 90% in a favoured world, for drops of 5, 10 and 20 points")
    for sequential, scenarios, seeds in itertools.product((False, True), (30, 120, 500), "15"):
        cases = [Case(1, scenarios, seeds, 0.9, "favoured", drop) for drop in (0.05, 0.1, 0.2)]
        found = [
            np.mean(
                ["regression" in verdicts(case.draw(), 1, sequential) for _ in range(runs // 2)]
            )
            for case in cases
        ]
        shares = "  ".join(f"{share:4.0%}" for share in found)
        print(f"  {scenarios:3} scenarios × {seeds} seeds  {shares}{'  sequential' * sequential}")


if __name__ == "__main__":
    main()
