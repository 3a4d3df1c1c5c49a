"""Write the report as one HTML file, from Jostle's results or another tool's.

It reads whatever `jostle compare` reads, and exits with 0 whatever the verdict.
"""

import argparse
import tempfile
from pathlib import Path

from jostle.cli._comparison import add_comparison_arguments, compared
from jostle.cli._evidence import gather
from jostle.cli.results_arguments import read_named_results
from jostle.errors import JostleError
from jostle.files import write_json
from jostle.report.page import write_page


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_comparison_arguments(parser)
    parser.add_argument(
        "--output", type=Path, required=True, metavar="FILE.html", help="the page to write"
    )


def run(arguments: argparse.Namespace) -> int:
    table = read_named_results(arguments, "output")
    document = compared(table, arguments).to_json()
    # A mistyped name is bad input, where a gate that can't answer is a finding.
    for refusal in document["refusals"]:
        if refusal.startswith("There is no "):
            raise JostleError(refusal)
    if arguments.json:
        write_json(arguments.json, document)
    with tempfile.TemporaryDirectory() as folder:
        write_page(gather(table, document, arguments), arguments.output, Path(folder))
    print(f"Report: {arguments.output}")
    return 0
