"""Run the sensitivity analysis on made-up episodes, and draw the planted truth over its estimate.

Success needs enough light and a camera near its best offset. With --kind mixed, the light that it
needs depends on the material. The other factors have no effect.
"""

import argparse
from pathlib import Path

from jostle.analysis.sensitivity.analyse import analyse
from jostle.analysis.sensitivity.episodes import collect
from jostle.analysis.sensitivity.synthetic import PROBLEMS
from jostle.cli.sensitivity import add_shared_arguments, publish
from jostle.errors import JostleError
from jostle.report.style import check_figure_path

_MOST_EPISODES = 1_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--kind", choices=PROBLEMS, default="mixed", help="mixed uses MNPE, continuous NPE (mixed)"
    )
    parser.add_argument("--episodes", type=int, default=2000, help="how many to make up (2000)")
    add_shared_arguments(parser, Path("eval/sensitivity_synthetic.png"))


def run(arguments: argparse.Namespace) -> int:
    check_figure_path(arguments.output)
    if not 20 <= arguments.episodes <= _MOST_EPISODES:
        raise JostleError(f"--episodes must be from 20 to {_MOST_EPISODES:,}.")
    problem = PROBLEMS[arguments.kind]
    episodes = collect(problem.rows(arguments.episodes, arguments.seed), {"success": 1})
    document = analyse(episodes, estimator=arguments.estimator, seed=arguments.seed)
    for factor in document["factors"]:
        factor |= {"truth": problem.truth(factor).tolist(), "error": problem.error(factor)}
    publish(document, arguments.output, "synthetic episodes")
    worst = max(document["factors"], key=lambda factor: factor["error"])
    print(f"Furthest from the truth: {worst['name']}, by {worst['error']:.3f} in total variation.")
    return 0
