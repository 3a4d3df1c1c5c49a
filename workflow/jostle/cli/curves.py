"""Show success against level, and the breaking point: where it falls to half of the clean rate.

With --measure, or where there is no success, it shows a measure's mean at each level.
"""

import argparse
from pathlib import Path

from jostle.analysis.curves import curves
from jostle.cli.results_arguments import add_results_arguments, read_named_results
from jostle.errors import JostleError
from jostle.files import write_json
from jostle.report.curve_figure import draw_curves
from jostle.report.terminal import print_curves


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_results_arguments(parser)
    parser.add_argument("--measure", metavar="NAME", help="a measure or a numeric column to show")
    parser.add_argument(
        "--output", type=Path, metavar="FIGURE", help="a .png, .pdf or .svg to draw"
    )


def run(arguments: argparse.Namespace) -> int:
    document = curves(read_named_results(arguments), measure=arguments.measure).to_json()
    if arguments.json:
        write_json(arguments.json, document)
    if not document["curves"]:
        raise JostleError(
            "No perturbation has two or more levels, so there is no curve. Sweep an argument, "
            "or name a table's column of levels with --column level=NAME."
        )
    print_curves(document)
    if arguments.output:
        # matplotlib takes longer to import than everything else takes to run.
        from jostle.report.drawing.saving import save_drawing

        save_drawing(draw_curves(document), arguments.output)
    return 0
