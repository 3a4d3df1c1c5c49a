"""Say whether a policy is worse than the baseline, on Jostle's results or another tool's.

Exits 0 if no regression is shown, 1 if one is, and 2 if the input is bad or allows no answer.
With --margin it exits 0 only if the policy is shown to be no more than that much worse.
Success gates, or the return where there is none, unless --measure names what does.
"""

import argparse
from pathlib import Path

from jostle.cli._comparison import add_comparison_arguments, compared
from jostle.cli.results_arguments import read_named_results
from jostle.files import write_json
from jostle.report.terminal import print_comparison


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_comparison_arguments(parser)
    parser.add_argument(
        "--markdown", type=Path, metavar="FILE", help="also write a summary for a pull request"
    )


def run(arguments: argparse.Namespace) -> int:
    table = read_named_results(arguments, "markdown")
    comparison = compared(table, arguments)
    document = comparison.to_json()
    if arguments.json:
        write_json(arguments.json, document)
    if arguments.markdown:
        # Imported here, so that a plain gate starts sooner.
        from jostle.cli._evidence import gather
        from jostle.report.markdown import write_summary

        write_summary(gather(table, document, arguments), arguments.markdown)
    print_comparison(document)
    return comparison.exit_code
