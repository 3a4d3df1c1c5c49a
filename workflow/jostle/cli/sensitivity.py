"""Show which conditions drive success.

Reads one JSON object per episode, with its outcome and its "variations". Writes a figure with the
posterior of each factor given the outcome, and beside it a JSON file of the same name.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

from jostle.analysis.sensitivity import ESTIMATORS, PRIORS
from jostle.analysis.sensitivity.analyse import analyse
from jostle.analysis.sensitivity.episodes import collect, read_rows
from jostle.errors import JostleError, counted
from jostle.files import write_json
from jostle.report.sensitivity_figure import draw_sensitivity, filters_title
from jostle.report.style import check_figure_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def add_list(*flags: str, **settings: Any) -> None:
        parser.add_argument(*flags, nargs="+", action="extend", **settings)

    add_list(
        "--episode_results",
        "--episode-results",
        type=Path,
        required=True,
        metavar="FILE",
        help="one or more episode_results.jsonl",
    )
    add_list(
        "--outcome",
        metavar="FIELD",
        help='binary fields to condition on, or thresholds such as "return>=1000" (success)',
    )
    add_list("--observation", type=_binary, metavar="0|1", help="a value for each outcome (1)")
    add_list("--factors", metavar="NAME", help="the variations to analyse (all)")
    parser.add_argument("--filter-policy", metavar="NAME", help="use this policy's episodes")
    parser.add_argument("--filter-task", metavar="NAME", help="use this task's episodes")
    add_list(
        "--filter",
        type=_assignment,
        default=[],
        metavar="KEY=VALUE",
        help="use the episodes with this value of a field or a variation",
    )
    add_list(
        "--given",
        type=_assignment,
        default=[],
        metavar="FACTOR=VALUE",
        help="also condition on a factor's value, or on a range such as light=100:500",
    )
    parser.add_argument(
        "--prior", choices=PRIORS, default="uniform", help="what the posterior is relative to"
    )
    add_shared_arguments(parser, Path("eval/sensitivity_report.png"))


def add_shared_arguments(parser: argparse.ArgumentParser, output: Path) -> None:
    parser.add_argument(
        "--output",
        type=Path,
        default=output,
        metavar="FIGURE",
        help=f".png, .pdf or .svg ({output})",
    )
    parser.add_argument(
        "--estimator", choices=ESTIMATORS, default="auto", help="ratio is the fast one (auto)"
    )
    parser.add_argument("--seed", type=_seed, default=0, help="the same seed, the same numbers (0)")


def run(arguments: argparse.Namespace) -> int:
    check_figure_path(arguments.output)
    document_path = arguments.output.with_suffix(".json")
    if document_path.resolve() in {path.resolve() for path in arguments.episode_results}:
        raise JostleError(f"The result would overwrite {document_path}. Pick another --output.")
    given = dict(arguments.given)
    if len(given) < len(arguments.given):
        raise JostleError("--given names a factor twice. Give it one value, or one range.")

    named = [("policy", arguments.filter_policy), ("task", arguments.filter_task)]
    filters: dict[str, list[str]] = {}
    for key, value in named + arguments.filter:
        if value is not None:
            filters.setdefault(key, []).append(value)
    document = analyse(
        collect(read_rows(arguments.episode_results), _observation(arguments), filters),
        factors=arguments.factors,
        given=given,
        estimator=arguments.estimator,
        prior=arguments.prior,
        seed=arguments.seed,
    )
    publish(document | {"filters": filters}, arguments.output, filters_title(filters))
    return 0


def publish(document: dict[str, Any], output: Path, title: str) -> None:
    draw_sensitivity(document, [output], title)
    write_json(output.with_suffix(".json"), document)
    for warning in document["warnings"]:
        print(f"warning: {warning}", file=sys.stderr)
    print(document["summary"], end="\n\n")
    width = max(len(factor["name"]) for factor in [*document["factors"], {"name": "factor"}])
    print(f"{'factor':<{width}}  importance  matters")
    for factor in document["factors"]:
        matters = "yes" if factor["matters"] else "not shown"
        print(f"{factor['name']:<{width}}  {factor['importance']:>10.2f}  {matters}")
    if document["dropped"]:
        print(f"Dropped, as constant or unusable: {', '.join(document['dropped'])}")
    print(
        f"\nWrote {output} and {output.with_suffix('.json')} (estimator: {document['estimator']})."
    )


def _observation(arguments: argparse.Namespace) -> dict[str, int]:
    outcomes = arguments.outcome or ["success"]
    values = arguments.observation or [1] * len(outcomes)
    if len(set(outcomes)) < len(outcomes):
        raise JostleError("--outcome names a field twice. Name each once.")
    if len(values) != len(outcomes):
        raise JostleError(
            f"--observation has {counted(len(values), 'value')} for "
            f"{counted(len(outcomes), 'outcome')}. Give one value for each."
        )
    return dict(zip(outcomes, values, strict=True))


def _binary(text: str) -> int:
    values = {"0": 0, "0.0": 0, "false": 0, "1": 1, "1.0": 1, "true": 1}
    if text.lower() not in values:
        raise argparse.ArgumentTypeError(f"outcomes are binary: give 1 or 0, not '{text}'")
    return values[text.lower()]


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"'{text}' should be NAME=VALUE, such as table=oak")
    return name, value


def _seed(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**32):
        raise argparse.ArgumentTypeError(f"give a whole number from 0 to {2**32 - 1}, not '{text}'")
    return int(text)
