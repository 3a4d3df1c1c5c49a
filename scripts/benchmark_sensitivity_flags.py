"""Measure how often `matters` flags what has no effect, and how often it finds what has.

Exits 1 if a design's rate of false flags is significantly above 5%.
"""

import argparse
from collections.abc import Callable

import numpy as np
from scipy.special import expit, ndtr
from scipy.stats import binomtest

from jostle.analysis.sensitivity.episodes import collect
from jostle.analysis.sensitivity.factors import discover
from jostle.analysis.sensitivity.ratio import LEVEL, fit_ratio
from jostle.analysis.sensitivity.synthetic import as_rows


def independent(rng, count, numbers=3):
    draws = {name: rng.random(count) for name in "abcefghijklmnopqrstu"[:numbers]}
    return draws | {"d": rng.choice(["x", "y", "z"], count)}


def null(count, rate, numbers=3):
    return lambda rng: (independent(rng, count, numbers), np.full(count, rate))


def scenarios(count, seeds, effect=0):
    """Each scenario has a difficulty of its own, which no factor explains."""

    def design(rng):
        draws = independent(rng, count)
        chance = expit(effect * (draws["a"] - 0.5) + rng.normal(0, 1.5, count))
        return {name: values.repeat(seeds) for name, values in draws.items()}, chance.repeat(seeds)

    return design


def grid(rng):
    return {"a": rng.choice([1, 2], 300), "b": rng.choice([1, 2, 5, 9], 300)}, np.full(300, 0.7)


def correlated(rng):
    draws, common = independent(rng, 1000), rng.normal(size=1000)
    draws |= {"a": ndtr(common), "b": ndtr(0.9 * common + 0.44 * rng.normal(size=1000))}
    return draws, 1.0 * (draws["a"] > 0.4)


def planted(count, chance):
    def design(rng):
        draws = independent(rng, count)
        return draws, chance(draws)

    return design


def gate(values, at):
    return expit((values - at) / 0.05)


# A design, the factors that matter in it, and whether they interact.
DESIGNS: dict[str, tuple[Callable, str, bool]] = {
    "no effect, 60 episodes": (null(60, 0.5), "", False),
    "no effect, 500 episodes": (null(500, 0.5), "", False),
    "no effect, 20 factors": (null(300, 0.5, numbers=19), "", False),
    "no effect, 1% success": (null(1000, 0.01), "", False),
    "no effect, a grid": (grid, "", False),
    "no effect, 10 scenarios × 30 seeds": (scenarios(10, 30), "", False),
    "no effect, 40 scenarios × 10 seeds": (scenarios(40, 10), "", False),
    "no effect, 24 scenarios × 2 to 40 seeds": (scenarios(24, [2, 5, 40] * 8), "", False),
    "a gate, 25 scenarios × 10 seeds": (scenarios(25, 10, effect=15), "a", False),
    "a step, and an idle factor correlated 0.9 with it": (correlated, "a", False),
    "a gate, 60 episodes": (planted(60, lambda f: 0.1 + 0.8 * gate(f["a"], 0.5)), "a", False),
    "two gates, 1,000 episodes": (
        planted(1000, lambda f: 0.9 * gate(f["a"], 0.4) * gate(f["b"], 0.3)),
        "ab",
        False,
    ),
    "a gate that moves with a choice, 300 episodes": (
        planted(300, lambda f: gate(f["a"], np.where(f["d"] == "x", 0.7, 0.3))),
        "ad",
        True,
    ),
    "a checkerboard, 300 episodes": (
        planted(300, lambda f: 0.2 + 0.6 * ((f["a"] > 0.5) ^ (f["b"] > 0.5))),
        "ab",
        True,
    ),
}


def trial(design: Callable, real: str, interact: bool, seed: int) -> tuple[bool, bool]:
    """Whether anything was flagged falsely, and whether all that is real was found."""
    rng = np.random.default_rng(seed)
    draws, chance = design(rng)
    sweep = discover(collect(as_rows(draws, rng.random(len(chance)) < chance), {"success": 1}))
    model = fit_ratio(sweep)
    names = [factor.name for factor in sweep.factors]
    flagged = {name for name, p in zip(names, model.factor_p, strict=True) if p <= LEVEL}
    flagged |= {names[first] + names[second] for first, second in model.interaction_p}
    truth = set(real) | ({real} if interact else set())
    return bool(flagged - truth), truth <= flagged


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("designs", nargs="*", default=DESIGNS, help="by default all")
    arguments = parser.parse_args()
    runs = arguments.runs

    missed = False
    print("| design | a false flag | all effects found |\n|---|---|---|")
    for name in arguments.designs:
        design, real, interact = DESIGNS[name]
        false, found = np.sum([trial(design, real, interact, seed) for seed in range(runs)], axis=0)
        missed |= binomtest(int(false), runs, LEVEL, alternative="greater").pvalue < 0.01
        power = f"{found / runs:.0%}" if real else ""
        print(f"| {name} | {false / runs:.1%} | {power} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
