"""The arguments that name the results to read."""

import argparse
from pathlib import Path

import pyarrow as pa

from jostle.analysis.results import read_results, requested_files
from jostle.errors import JostleError


def add_results_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "results",
        nargs="*",
        metavar="RESULTS",
        help="results folders or files, by default results/latest; NAME=PATH names a file's policy",
    )
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="COLUMN=NAME",
        help="read a table's column NAME as COLUMN, as in scenario=init_state; repeatable",
    )
    parser.add_argument(
        "--clean",
        metavar="NAME",
        help="a table's unperturbed condition, if not clean, none, baseline or nominal; "
        "level=0 names that level",
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write everything to FILE")


def read_named_results(arguments: argparse.Namespace, *outputs: str) -> pa.Table:
    """`outputs` are the options, beside --json, that name a file to write."""
    columns = {}
    for text in arguments.column:
        column, equals, name = text.partition("=")
        if not equals:
            raise JostleError(
                f"--column takes COLUMN=NAME, as in scenario=init_state, not '{text}'."
            )
        columns[column.strip().lower()] = name
    inputs = {request.path.resolve() for request in requested_files(*arguments.results)}
    for option in ("json", *outputs):
        if (path := getattr(arguments, option)) and path.resolve() in inputs:
            raise JostleError(f"--{option} would overwrite the results in {path}. Name a new file.")
    return read_results(*arguments.results, columns=columns, clean=arguments.clean)
