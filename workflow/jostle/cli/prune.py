"""List the runs and the episodes that no kept run uses. With --yes, delete them.

A deleted episode is simulated again if a study asks for it. The episodes of runs that were
stopped or refused since the last report are always kept.
"""

import argparse

from rich.filesize import decimal

from jostle.archive.prune import Pruning, prune, size, survey
from jostle.errors import JostleError, counted
from jostle.store.layout import Results
from jostle.store.lock import lock


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keep", type=int, default=1, metavar="N", help="keep the last N runs (default: 1)"
    )
    parser.add_argument("--yes", action="store_true", help="delete what is listed")


def run(arguments: argparse.Namespace) -> int:
    results = Results()
    if arguments.keep < 1:
        raise JostleError(f"--keep takes 1 or more. To keep nothing, delete {results.root}/.")
    if not results.root.exists():
        raise JostleError("There are no results here. Go to a study.")
    with lock(results):
        pruning = survey(results, arguments.keep)
        for kept in pruning.kept_runs:
            print(f"Keeping {kept}")
        if not (items := _items(pruning)):
            print("There is nothing to delete.")
            return 0
        print("Deleting:" if arguments.yes else "With --yes, this would delete:")
        for what, room in items.items():
            print(f"  {decimal(room):>10}  {what}")
        total = decimal(sum(items.values()))
        if arguments.yes:
            prune(pruning, results)
        print(f"Freed about {total}." if arguments.yes else f"That would free about {total}.")
    return 0


def _items(pruning: Pruning) -> dict[str, int]:
    items = {str(path): size(path) for path in [*pruning.runs, *pruning.leftovers]}
    if pruning.files:
        rows = counted(pruning.rows, "episode")
        items[f"{rows} that no kept run uses, or stored twice"] = pruning.row_bytes
    return items
