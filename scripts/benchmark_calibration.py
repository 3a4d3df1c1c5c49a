"""False verdicts, wrongly passed margins and coverage of `jostle compare`, on simulated policies.

The worst of many noisy figures is biased, so each design's worst case is simulated again, with
fresh draws and four times the runs, and the fresh figure is shown.
"""

import argparse
import itertools
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from planted_policies import Case, random, share
from scipy import stats

from jostle.analysis.inference.estimate import Array, Z
from jostle.analysis.inference.paired import centre_and_error, difference_of_units, margin_bound

DESIGNS = (
    *(Case(1, 1, 200), Case(1, 6, 30), Case(1, 10, 50), Case(1, 30, 5, uneven=True)),
    *(Case(10, 2, 25), Case(4, 12, 5), Case(3, 10, 2, conditions=3, candidates=2)),
)
# An exact test comes closest to its 5% at a rate of 50%. Rare failures need room to make up for.
NULLS = {"equal": 0.5, "symmetric": 0.5, "rare failures": 0.9}


def false_verdicts(case: Case, runs: int) -> str:
    """The share of runs with any verdict, and with one in a row whose units are scenarios."""
    anywhere, on_scenarios = [], []
    for _ in range(runs):
        document = case.compare().to_json()
        rows = document["comparisons"] + document["sweeps"]
        decided = [row for row in rows if row["verdict"] != "undecided"]
        anywhere.append(bool(decided))
        on_scenarios.append(any(not row["these_scenarios_only"] for row in decided))
    return f"{share(anywhere)} ({np.mean(on_scenarios):.1%})"


def intervals(case: Case, runs: int, for_margin: bool = False) -> tuple[Array, Array, Array]:
    """The ends of the pooled interval in each run, and the width of a t interval."""
    sizes, theirs, ours = np.array([case.counts() for _ in range(runs)]).transpose(1, 0, 2)
    means, weights = (ours - theirs) / sizes, sizes / sizes.mean(axis=1, keepdims=True)
    centre, error = centre_and_error(means, weights)
    difference = (means * weights).mean(axis=1)
    bound = margin_bound(means, weights) if for_margin else difference
    student = 2 * stats.t.ppf(0.975, case.scenarios - 1) * stats.sem(means, axis=1)
    ends = np.minimum(centre - Z * error, bound), np.maximum(centre + Z * error, difference)
    return *ends, student


def passes_wrongly(case: Case, runs: int) -> Array:
    """A margin as large as the true drop. The other rows can only make it harder to pass."""
    return intervals(case, runs, for_margin=True)[0] > -case.drop


def worst_exact_pass() -> str:
    """The largest chance to pass wrongly where each scenario has one of two differences.

    That is a rare loss with endless seeds. It is computed, not simulated, for every size.
    """
    found = []
    gaps = ((1.0, 0.0), (0.9, 0.0), (0.7, 0.0), (0.5, 0.0), (0.9, 0.1), (0.8, 0.2), (0.5, 0.1))
    for (loss, gain), scenarios in itertools.product(gaps, range(5, 301)):
        bad, means = np.arange(scenarios + 1), np.array([-loss, gain])
        counts = np.column_stack([bad, scenarios - bad])
        centre, error = centre_and_error(means, counts=counts)
        low = np.minimum(centre - Z * error, margin_bound(means, counts=counts))
        margins = np.array([0.01, 0.02, 0.03, 0.05, 0.1, 0.15, 0.2, 0.3])[:, None]
        chances = stats.binom.pmf(bad, scenarios, (margins + gain) / (loss + gain))
        found.append(((chances * (low > -margins)).sum(axis=1).max(), scenarios, loss, gain))
    return "{:.1%}  ({} scenarios, which lose {} or gain {})".format(*max(found))


def misses(case: Case, runs: int) -> Array:
    low, high, _ = intervals(case, runs)
    return (low > -case.drop) | (high < -case.drop)


def worst(event: Callable[[Case, int], Array], cases: Iterable[Case], runs: int) -> str:
    case = max(cases, key=lambda case: event(case, runs).mean())
    about = f"{case}, {case.world}, {case.rate:.0%}, drop {case.drop}"
    return f"{share(event(case, 4 * runs).tolist())}  ({about})"


def false_verdict_adding_seeds(case: Case, looks: int) -> bool:
    """Under --sequential, with a look after each of a scenario's seeds."""
    played = np.cumsum([random.random((looks, case.scenarios)) < p for p in case.chances()], axis=1)
    return any(
        (difference_of_units(np.full(len(ours), seeds), theirs, ours, sequential=True).p or 1)
        <= 0.05
        for seeds, (theirs, ours) in enumerate(zip(*played, strict=True), 1)
    )


def false_verdict_adding_scenarios(case: Case, looks: int) -> bool:
    counts, step = np.array(case.counts()), case.scenarios // looks
    return any(
        (difference_of_units(*counts[:, : step * look], sequential=True).p or 1) <= 0.05
        for look in range(1, looks + 1)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    print(f"Runs with a false verdict (in a row over scenarios): {' | '.join(NULLS)}")
    for design in DESIGNS:
        worlds = list(NULLS.items())[: 1 if design.scenarios == 1 else None]
        cells = [false_verdicts(replace(design, world=w, rate=r), runs) for w, r in worlds]
        print(f"  {design!s:42}", " | ".join(cells), flush=True)

    print("Worst cases: a margin passed wrongly | an interval that misses the truth")
    for scenarios in (5, 10, 30, 120):
        worlds = ("equal", "symmetric", "rare loss")
        grid = itertools.product((1, 5, 50), (0.5, 0.9, 0.98), worlds, (0.05, 0.1, 0.3))
        cases = [Case(1, scenarios, *rest, uneven=rest[0] == 5) for rest in grid]
        nulls = [replace(case, world="rare failures", drop=0.0) for case in cases[::9]]
        figures = worst(passes_wrongly, cases, runs // 2), worst(misses, cases + nulls, runs // 2)
        print(f"  {scenarios:3} scenarios ", " | ".join(figures), flush=True)

    print("  5 to 300 scenarios, with endless seeds:", worst_exact_pass())

    print("The interval's width over a t interval's at 90% success, with 1, 5 and 50 seeds")
    for scenarios in (10, 30, 120):
        found = [intervals(Case(1, scenarios, seeds), runs) for seeds in (1, 5, 50)]
        ratios = [f"{(high - low).sum() / student.sum():.2f}" for low, high, student in found]
        print(f"  {scenarios:3} scenarios ", *ratios)

    print("Runs with a false verdict under --sequential, over 10 looks, in a symmetric world")
    for event, case in (
        (false_verdict_adding_scenarios, Case(1, 120, 1, 0.5, "symmetric")),
        (false_verdict_adding_seeds, Case(1, 30, 10, 0.5, "symmetric")),
    ):
        print(f"  {event.__name__} {case}: {share([event(case, 10) for _ in range(runs)])}")


if __name__ == "__main__":
    main()
