"""Measure how far each estimator's marginals are from a planted truth, in total variation.

A run's error is that of its worst factor. Exits 1 if the mean over runs misses its target.
"""

import argparse
import contextlib
import io
import time

import numpy as np
from scipy.special import expit

from jostle.analysis.sensitivity.analyse import analyse
from jostle.analysis.sensitivity.episodes import collect
from jostle.analysis.sensitivity.synthetic import PROBLEMS, Problem

TARGETS = {("ratio", 200): 0.08, ("ratio", 2000): 0.03, ("neural", 2000): 0.06}
NUMBERS = {"a": (0.0, 1.0), "b": (0.0, 1.0), "c": (0.0, 1.0)}
CHOICES = {"d": ("x", "y", "z")}
PLANTED = {
    "gate": Problem(NUMBERS, {}, lambda f: 0.03 + 0.92 * expit((f["a"] - 0.4) / 0.05)),
    "step": Problem(NUMBERS, {}, lambda f: 1.0 * (f["a"] > 0.4)),
    "peak": Problem(NUMBERS, CHOICES, lambda f: 0.05 + 0.9 * np.exp(-((f["a"] - 0.6) ** 2) / 0.05)),
    "interaction": Problem(
        NUMBERS,
        CHOICES,
        lambda f: 0.03 + 0.92 * expit((f["a"] - np.where(f["d"] == "x", 0.7, 0.3)) / 0.05),
    ),
    "idle": Problem(NUMBERS, CHOICES, lambda f: np.full(len(f["a"]), 0.5)),
    **PROBLEMS,
}


def measure(problem: Problem, estimator: str, episodes: int, seed: int) -> tuple[float, float]:
    """The error, and the seconds of CPU that the analysis took."""
    collected = collect(problem.rows(episodes, seed), {"success": 1})
    start = time.process_time()
    with contextlib.redirect_stderr(io.StringIO()):
        document = analyse(collected, estimator=estimator, seed=seed)
    seconds = time.process_time() - start
    return max(problem.error(factor) for factor in document["factors"]), seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20, help="per row, for ratio")
    parser.add_argument("--neural-runs", type=int, default=3, help="per row, for MNPE and NPE")
    arguments = parser.parse_args()

    missed = False
    print("| problem | estimator | episodes | mean error | worst run | target | CPU s |")
    print("|---|---|---|---|---|---|---|")
    for name, problem in PLANTED.items():
        for kind, runs in (("ratio", arguments.runs), ("neural", arguments.neural_runs)):
            estimator = kind if kind == "ratio" else "mnpe" if problem.choices else "npe"
            for episodes in (200, 2000) if runs else ():
                results = [measure(problem, estimator, episodes, seed) for seed in range(runs)]
                errors, seconds = np.transpose(results)
                target = TARGETS.get((kind, episodes))
                missed |= bool(target and errors.mean() > target)
                print(
                    f"| {name} | {estimator} | {episodes:,} | {errors.mean():.3f} "
                    f"| {errors.max():.3f} | {target or ''} | {np.median(seconds):.1f} |",
                    flush=True,
                )
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
