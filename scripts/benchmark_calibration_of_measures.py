"""False verdicts, coverage and power of `jostle compare` on measures, with simulated returns.

The worst of many noisy figures is biased, so each worst case is simulated again, with fresh draws
and four times the runs, and the fresh figure is shown.
"""

import argparse
import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from planted_policies import random, share

from jostle import api
from jostle.analysis.inference.boundaries import Look
from jostle.analysis.inference.estimate import ALPHA, Array, Z
from jostle.analysis.inference.exact import sign_flip_p
from jostle.analysis.inference.paired import (
    centre_and_error,
    margin_bound,
    mean_interval,
    paired_difference,
)
from jostle.analysis.inference.unpaired import small_sample_z, weighted_mean

WORLDS = ("normal", "skewed", "skewed cost", "two-humped", "falls in 5%", "falls in 10%")
CHANGES = ("none", "a tenth less", "half", "falls in episodes", "falls in scenarios")
DESIGNS = ((1, 1, 30), (1, 12, 5), (4, 10, 2))
"""Tasks, scenarios in each, and seeds."""
CHAINS = {
    "a little worse at each": ((0.9, 0.9, 0.9), (0.82, 0.82, 0.82)),
    "rarely succeeds": ((0.7, 0.4, 0.2), (0.55, 0.3, 0.15)),
    "worse at the first": ((0.9, 0.9, 0.9), (0.7, 0.9, 0.9)),
    "worse at the last": ((0.9, 0.9, 0.9), (0.9, 0.9, 0.7)),
    "never succeeds": ((0.8, 0.6, 0.0), (0.65, 0.45, 0.0)),
}
"""Each policy's chance of reaching each of three milestones from the one before."""


def returns(world: str, difficulty: Array, seeds: int) -> Array:
    """The returns of one policy, with a last axis of seeds, on scenarios of this difficulty."""
    shape = (*difficulty.shape, seeds)
    luck = 0.5 * difficulty[..., None] + 0.75**0.5 * random.standard_normal(shape)
    if world.startswith("skewed"):
        return np.asarray((-150 if world == "skewed cost" else 300) * np.exp(luck))
    steady = 1000 + random.normal(0, 20, shape)
    if world == "normal":
        return np.asarray(1000 + 100 * luck)
    # The normal quantiles of 60%, 95% and 90%.
    edge = {"two-humped": 0.253, "falls in 5%": 1.645, "falls in 10%": 1.282}[world]
    return np.where(luck > edge, steady / 5 if world == "two-humped" else 0.0, steady)


@dataclass(frozen=True)
class Case:
    """One task, and a candidate that differs from the baseline by a `change`."""

    world: str
    change: str
    scenarios: int
    seeds: int
    falls: float = 0.1

    def draw(self, runs: int) -> tuple[Array, Array]:
        """Each policy's returns, by run, scenario and seed."""
        difficulty = random.standard_normal((runs, self.scenarios))
        theirs, ours = (returns(self.world, difficulty, self.seeds) for _ in range(2))
        if self.change.startswith("falls"):
            shape = ours.shape if self.change.endswith("episodes") else (*difficulty.shape, 1)
            return theirs, ours * (random.random(shape) >= self.falls)
        return theirs, ours * self.kept

    @property
    def kept(self) -> float:
        """The candidate's mean, as a share of the baseline's."""
        return {"none": 1.0, "a tenth less": 0.9, "half": 0.5}.get(self.change, 1 - self.falls)

    @cached_property
    def baseline_mean(self) -> float:
        return float(returns(self.world, random.standard_normal(300_000), 1).mean())

    def interval(self, runs: int) -> tuple[Array, Array, Array]:
        """The ends of each run's interval, and the lower end that a margin uses."""
        theirs, ours = self.draw(runs)
        low, high = seen_range(np.concatenate([theirs, ours], axis=1))
        means = (ours - theirs).mean(axis=2) / (high - low)[:, None]
        centre, error = centre_and_error(means)
        lower = np.minimum(centre - Z * error, means.mean(axis=1))
        upper = np.maximum(centre + Z * error, means.mean(axis=1))
        width = high - low
        return lower * width, upper * width, np.minimum(lower, margin_bound(means)) * width


def seen_range(values: Array) -> tuple[Array, Array]:
    flat = values.reshape(len(values), -1)
    return np.minimum(flat.min(axis=1), 0), np.maximum(flat.max(axis=1), 1e-9)


def covers_difference(case: Case, runs: int) -> Array:
    low, high, _ = case.interval(runs)
    truth = (case.kept - 1) * case.baseline_mean
    return (low <= truth) & (truth <= high)


def holds_margin(case: Case, runs: int) -> Array:
    """Whether a margin as large as the true drop is not passed."""
    return case.interval(runs)[2] <= (case.kept - 1) * case.baseline_mean


def covers_mean(case: Case, runs: int) -> Array:
    """A point of a curve, whose range is that of a clean level and this one."""
    values, clean = (each[..., 0] for each in case.draw(runs)[::-1])
    low, high = mean_interval(values, *seen_range(np.hstack([values, clean])))
    truth = case.kept * case.baseline_mean
    return np.asarray((low <= truth) & (truth <= high))


def covers_unpaired(case: Case, runs: int) -> Array:
    theirs, ours = case.draw(runs)[0][..., 0], case.draw(runs)[1][..., 0]
    low, high = seen_range(np.hstack([theirs, ours]))
    weights = np.full(case.scenarios, 1 / case.scenarios)
    (_, their_centre, their_variance), (_, centre, variance) = (
        weighted_mean((values - low[:, None]) / (high - low)[:, None], weights)
        for values in (theirs, ours)
    )
    truth = (case.kept - 1) * case.baseline_mean / (high - low)
    half = small_sample_z(case.scenarios) * np.sqrt(their_variance + variance)
    return np.asarray(abs(centre - their_centre - truth) <= half)


def worst(event: Callable[[Case, int], Array], cases: Iterable[Case], runs: int) -> str:
    case = min(cases, key=lambda case: event(case, runs).mean())
    return f"{share(event(case, 4 * runs).tolist())} ({case.world}, {case.change})"


def false_verdict(world: str, design: tuple[int, int, int], paired: bool = True) -> bool:
    """Whether any row of the return is decided, between policies that are interchangeable."""
    tasks, scenarios, seeds = design
    policy, scenario, seed = np.indices((2, tasks * scenarios, seeds)).reshape(3, -1)
    values = np.concatenate(Case(world, "none", tasks * scenarios, seeds).draw(1)).ravel()
    columns = {"policy": policy, "task": scenario % tasks, "return": values}
    table = pa.table(columns | ({"scenario": scenario, "seed": seed} if paired else {}))
    rows = api.compare(table, baseline="0").to_json()["measures"]
    return any(row["verdict"] != "undecided" for row in rows)


def false_verdict_in_waves(world: str, seeds: int = 50, waves: int = 10) -> bool:
    theirs, ours = (values.ravel() for values in Case(world, "none", seeds, 1).draw(1))
    width = float(np.ptp([0, *theirs, *ours]))
    looks = ((Look(wave, waves), wave * seeds // waves) for wave in range(1, waves + 1))
    return any(
        (paired_difference(theirs[:played], ours[:played], look=look, width=width).p or 1) <= ALPHA
        for look, played in looks
    )


def pairs_needed(chains: tuple[tuple[float, ...], ...], of_progress: bool, runs: int) -> int | None:
    """The pairs with which the test tells two policies apart 4 times in 5, to within 4%."""

    def is_enough(pairs: int) -> bool:
        passed = random.random((runs, pairs, 2, 3)) < np.array(chains)
        reached = passed.cumprod(axis=3)
        scores = reached.sum(axis=3) if of_progress else reached[..., -1]
        found = [sign_flip_p(sums) <= ALPHA for sums in scores[..., 1] - scores[..., 0]]
        return bool(np.mean(found) >= 0.8)

    few, many = 10.0, 1500.0
    if not is_enough(int(many)):
        return None
    while many / few > 1.04:
        middle = (few * many) ** 0.5
        few, many = (few, middle) if is_enough(round(middle)) else (middle, many)
    return round(many)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--only", choices=("verdicts", "waves", "coverage", "progress"))
    arguments = parser.parse_args()
    runs = arguments.runs
    if arguments.only in (None, "verdicts"):
        print(f"Runs with a false verdict: {DESIGNS} | unpaired 1 × 30")
        found = []
        for world in WORLDS:
            cells = [[false_verdict(world, design) for _ in range(runs)] for design in DESIGNS]
            cells.append([false_verdict(world, (1, 30, 1), False) for _ in range(runs)])
            print(f"  {world:13}", " | ".join(map(share, cells)), flush=True)
            found.append(cells)
        print(f"  {'all':13}", " | ".join(map(share, np.hstack(found).tolist())))
    if arguments.only in (None, "waves"):
        print("Runs with a false verdict, with 50 seeds in 10 waves")
        for world in WORLDS:
            print(f"  {world:13}", share([false_verdict_in_waves(world) for _ in range(3 * runs)]))
    if arguments.only in (None, "coverage"):
        print("Worst coverage: a difference | a margin's bound | unpaired | a curve's point")
        for scenarios in (5, 10, 30, 120):
            grid = itertools.product(WORLDS, CHANGES, (1, 5), (0.05, 0.1))
            cases = [
                Case(world, change, scenarios, seeds, falls)
                for world, change, seeds, falls in grid
                if falls == 0.1 or change.startswith("falls")
            ]
            single = [case for case in cases if case.seeds == 1]
            figures = [worst(event, cases, 4 * runs) for event in (covers_difference, holds_margin)]
            figures += [worst(event, single, 4 * runs) for event in (covers_unpaired, covers_mean)]
            print(f"  {scenarios:3} scenarios ", " | ".join(figures), flush=True)
    if arguments.only in (None, "progress"):
        print("Pairs that tell two policies apart 4 times in 5: by success | by progress")
        for name, chains in CHAINS.items():
            rates = " against ".join(f"{np.prod(chain):.0%}" for chain in chains[::-1])
            needed = [pairs_needed(chains, of_progress, runs) for of_progress in (False, True)]
            print(f"  {name:24} {rates:16}", *needed, flush=True)


if __name__ == "__main__":
    main()
