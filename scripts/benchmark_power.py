"""The gate's power against a t-test's, and `jostle power` against the simulated need."""

import argparse
import itertools
from dataclasses import replace

import numpy as np
from planted_policies import Case
from scipy import stats

from jostle import api
from jostle.analysis.power import Design, chance, least_enough

DESIGNS = (Case(1, 10, 50), Case(10, 2, 25), Case(1, 6, 30), Case(4, 12, 5))
# Tasks, scenarios in each, rate, drop and margin.
QUESTIONS = (
    (1, 1, 0.9, 0.1, None),
    (1, 1, 0.5, 0.2, None),
    (1, 1, 0.9, 0.4, None),
    (1, 10, 0.9, 0.1, None),
    (10, 2, 0.8, 0.1, None),
    (4, 12, 0.9, 0.05, None),
    (1, 1, 0.9, 0.0, 0.05),
    (1, 60, 0.8, 0.01, 0.08),
)


def found_by_both(case: Case) -> tuple[bool, bool]:
    """Whether Jostle finds the regression, and whether a paired t-test on scenario means does."""
    table = case.table()
    policy, scenario, success = (
        table[name].to_numpy() for name in ("policy", "scenario", "success")
    )
    differences = np.bincount(scenario, np.where(policy, 1, -1) * success) / case.seeds
    test = stats.ttest_1samp(differences, 0)
    return api.compare(
        table, baseline="0"
    ).exit_code == 1, test.pvalue <= 0.05 and test.statistic < 0


def simulated_need(case: Case, margin: float | None, runs: int) -> float:
    """The seeds for a chance of 80%, from the chances with a quarter fewer and a quarter more."""
    seeds = np.array([round(case.seeds * 0.75), round(case.seeds * 1.25)])
    wanted = 1 if margin is None else 0
    chances = [
        np.mean(
            [replace(case, seeds=n).compare(margin=margin).exit_code == wanted for _ in range(runs)]
        )
        for n in seeds.tolist()
    ]
    # On the probit scale, the chance is close to linear in the root of the seeds.
    line = np.polyfit(stats.norm.ppf(chances), np.sqrt(seeds), 1)
    return float(np.polyval(line, stats.norm.ppf(0.8)) ** 2)


def advised_seeds(case: Case, margin: float | None) -> int | None:
    return least_enough(
        lambda seeds: Design.grid(case.tasks, case.scenarios, seeds),
        lambda design: chance(design, case.rate, case.drop, margin) >= 0.8,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    runs = parser.parse_args().runs
    print("Regressions found from 80%, by Jostle / by a t-test, for drops of 5, 10 and 15 points")
    for world, design in itertools.product(("equal", "symmetric"), DESIGNS):
        cases = [replace(design, rate=0.8, world=world, drop=drop) for drop in (0.05, 0.1, 0.15)]
        found = [np.mean([found_by_both(case) for _ in range(runs)], axis=0) for case in cases]
        print(f"  {world:10} {design!s:12}", *(f"{a:5.0%} /{b:4.0%}" for a, b in found), flush=True)
    print("Seeds that `jostle power` advises, and the simulated need")
    for tasks, scenarios, rate, drop, margin in QUESTIONS:
        case = Case(tasks, scenarios, 1, rate, "uniform", drop)
        case = replace(case, seeds=advised_seeds(case, margin) or 0)
        need = simulated_need(case, margin, runs)
        about = f"{tasks} × {scenarios}, rate {rate}, drop {drop}, margin {margin}"
        print(f"  {about:45} {case.seeds:4} {need:6.1f} {case.seeds / need - 1:+.0%}", flush=True)


if __name__ == "__main__":
    main()
