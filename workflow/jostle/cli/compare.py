"""Say whether a policy is worse than the baseline, on Jostle's results or another tool's.

Exits 0 if no regression is shown, 1 if one is, and 2 if the input is bad or allows no answer.
With --margin it exits 0 only if the policy is shown to be no more than that much worse.
"""

import argparse

from jostle.analysis.compare import compare
from jostle.analysis.results import study_settings
from jostle.analysis.units import FEWEST_SCENARIOS, UNITS
from jostle.cli.results_arguments import add_results_arguments, read_named_results
from jostle.files import write_json
from jostle.report.terminal import print_comparison


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_results_arguments(parser)
    parser.add_argument("--baseline", metavar="NAME", help="by default the study's")
    parser.add_argument(
        "--margin", type=float, metavar="X", help="the drop to rule out; 0.05 is 5 points"
    )
    parser.add_argument(
        "--unit",
        choices=UNITS,
        help="what counts as independent. With seed, the verdict holds for these scenarios only; "
        f"auto, the default, tests on seeds in rows with fewer than {FEWEST_SCENARIOS} scenarios",
    )
    parser.add_argument(
        "--sequential",
        action=argparse.BooleanOptionalAction,
        help="stay valid when you add episodes and look again",
    )
    parser.add_argument("--task", metavar="T", help="use only this task")
    parser.add_argument("--condition", metavar="C", help="use only this condition")
    parser.add_argument(
        "--allow-drift",
        action="store_true",
        help="compare runs whose simulator versions, scene files or starts differ",
    )


def run(arguments: argparse.Namespace) -> int:
    table = read_named_results(arguments)
    study = study_settings(table)
    defaults = {"baseline": study.get("baseline"), **(study.get("compare") or {})}
    chosen = {
        name: value
        for source in (defaults, vars(arguments))
        for name in ("baseline", "margin", "unit", "sequential")
        if (value := source.get(name)) is not None
    }
    comparison = compare(
        table,
        baseline=chosen.pop("baseline", None),
        task=arguments.task,
        condition=arguments.condition,
        allow_drift=arguments.allow_drift,
        **chosen,
    )
    document = comparison.to_json()
    if arguments.json:
        write_json(arguments.json, document)
    print_comparison(document)
    return comparison.exit_code
