"""The arguments that `compare` and `report` share, and the comparison that they ask for."""

import argparse
from typing import Any

import pyarrow as pa

from jostle.analysis.compare import Comparison, compare
from jostle.analysis.measures import RETURN, SUCCESS, split_direction
from jostle.analysis.results import study_settings
from jostle.analysis.units import FEWEST_SCENARIOS, UNITS
from jostle.cli.results_arguments import add_results_arguments
from jostle.errors import JostleError


def add_comparison_arguments(parser: argparse.ArgumentParser) -> None:
    add_results_arguments(parser)
    parser.add_argument("--baseline", metavar="NAME", help="by default the study's")
    parser.add_argument(
        "--measure",
        action="append",
        default=[],
        metavar="NAME",
        help="gate on this measure or numeric column; NAME:lower if less is better; repeatable",
    )
    parser.add_argument(
        "--margin",
        type=_margin,
        action="append",
        default=[],
        metavar="X",
        help="the drop to rule out, in the measure's units: of success, 0.05 is 5 points. "
        "With several measures, NAME=X for each",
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


def compared(table: pa.Table, arguments: argparse.Namespace) -> Comparison:
    study = study_settings(table)
    defaults = {"baseline": study.get("baseline"), **(study.get("compare") or {})}
    chosen = {
        name: value
        for source in (defaults, vars(arguments))
        for name in ("baseline", "unit", "sequential")
        if (value := source.get(name)) is not None
    }
    return compare(
        table,
        baseline=chosen.pop("baseline", None),
        task=arguments.task,
        condition=arguments.condition,
        allow_drift=arguments.allow_drift,
        **_gate(arguments, defaults, table),
        **chosen,
    )


def _margin(text: str) -> tuple[str, float]:
    """A margin's measure, which is empty if it names none, and its size."""
    name, _, size = text.rpartition("=")
    try:
        return name, float(size)
    except ValueError:
        raise argparse.ArgumentTypeError(f"give a number, or NAME=NUMBER, not '{text}'") from None


def _gate(arguments: argparse.Namespace, study: dict[str, Any], table: pa.Table) -> dict[str, Any]:
    """The `measures` and `margin` of the flags, with the study's where they leave one open."""
    measures, margins = study.get("measures") or [], study.get("margin") or {}
    default = SUCCESS if table["success"].null_count < len(table) else RETURN
    if not isinstance(margins, dict):
        margins = {(measures or [default])[0]: margins}
    if arguments.measure:
        # The study's margin is in the units of its own measure, and fits no other.
        measures = arguments.measure
        names = [split_direction(text)[0].casefold() for text in measures]
        margins = {name: size for name, size in margins.items() if name.casefold() in names}
    elif not measures and margins.keys() - {default}:
        measures = [*dict.fromkeys([default, *margins])]
    given = dict(arguments.margin)
    if "" in given and len(given) > 1:
        raise JostleError("Give --margin one number, or NAME=X for each measure, but not both.")
    return {"measures": measures, "margin": given.get("", margins | given)}
