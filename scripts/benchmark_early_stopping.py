"""False verdicts, episodes used and power of `seeds: {up_to: N}`, on simulated policies."""

import argparse
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from planted_policies import Case, random, share

from jostle import api
from jostle.analysis.inference.boundaries import Look
from jostle.analysis.inference.estimate import Estimate
from jostle.analysis.inference.paired import paired_difference

WAVES = 10


@cache
def estimate(pairs: int, lost: int, won: int, wave: int | None) -> Estimate:
    differences = np.repeat([-1, 1, 0], [lost, won, pairs - lost - won])
    look = Look(wave, WAVES) if wave else None
    return paired_difference(differences < 0, differences > 0, look=look, for_margin=True)


def decision(found: Estimate, margin: float | None) -> str | None:
    """What the gate decides from a study's only row."""
    low, high = found.interval or (-1, 1)
    significant = (found.p or 1) <= 0.05
    if margin is None:
        return ("worse" if (found.difference or 0) < 0 else "better") if significant else None
    return "passed" if low > -margin else "missed" if significant and high < -margin else None


def one_row(rate: float, drop: float, up_to: int, margin: float | None, runs: int) -> str:
    """One scenario, with independent outcomes: the case in which pairing saves nothing."""
    lost, won = rate * (1 - rate + drop), (1 - rate) * (rate - drop)
    size, early, fixed, used = up_to // WAVES, [], [], []
    for waves in random.multinomial(size, [lost, won, 1 - lost - won], (runs, WAVES)).cumsum(1):
        for wave, (losses, wins, _) in enumerate(waves.tolist(), start=1):
            if decided := decision(estimate(size * wave, losses, wins, wave), margin):
                break
        wanted = ("passed",) if margin else ("worse",) if drop else ("worse", "better")
        early.append(decided in wanted)
        fixed.append(decision(estimate(up_to, *waves[-1, :2].tolist(), None), margin) in wanted)
        used.append(wave / WAVES)
    return f"{share(early)}, with all seeds {share(fixed)}; episodes used {np.mean(used):.1%}"


def any_verdict(case: Case) -> bool:
    """Play a whole study's waves through the public function, until it says to stop."""
    table = case.table()
    level, base = (table[name].cast(pa.string()) for name in ("level", "scenario"))
    condition = pc.fill_null(level, "clean")
    columns = {name: table[name] for name in ("policy", "task", "seed", "level", "success")}
    columns |= {"episode": np.arange(len(table)), "base": base, "condition": condition}
    columns |= {"scenario": pc.binary_join_element_wise(base, condition, "-")}
    columns |= {"status": ["ok"] * len(table), "waves": [WAVES] * len(table)}
    columns["wave"] = wave = table["seed"].to_numpy() * WAVES // case.seeds + 1
    for look in range(1, WAVES + 1):
        result = api.compare(pa.table(columns).filter(wave <= look), baseline="0")
        if result.decided:
            break
    return result.verdict != "undecided"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20_000, help="for a study with one row")
    runs = parser.parse_args().runs
    for title, cases in {
        "False verdicts": [(0.5, 0, 200), (0.9, 0, 200), (0.5, 0, 50), (0.5, 0, 20)],
        "Regressions found": [(0.9, 0.2, 200), (0.9, 0.1, 200), (0.8, 0.1, 200), (0.6, 0.1, 200)],
    }.items():
        print(title)
        for rate, drop, up_to in cases:
            print(
                f"  {rate:.0%} less {drop}, up to {up_to}:", one_row(rate, drop, up_to, None, runs)
            )
    print("A margin of 0.1 passed, up to 200")
    for rate, drop in ((1.0, 0.1), (0.9, 0.1), (0.6, 0.1), (0.9, 0.0), (0.9, 0.3)):
        print(f"  {rate:.0%} less {drop}:", one_row(rate, drop, 200, 0.1, runs), flush=True)
    print("False verdicts in a study with many rows")
    for case in (Case(3, 2, 50, 0.5, conditions=3), Case(1, 10, 20, 0.5, candidates=2)):
        print(f"  {case}: {share([any_verdict(case) for _ in range(runs // 50)])}", flush=True)


if __name__ == "__main__":
    main()
