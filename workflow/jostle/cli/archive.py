"""Pack the study, and the results behind its latest report, as a .tar.gz with one top folder.

Unpacked anywhere, `jostle run` rebuilds the same numbers from it and simulates nothing. Of a file
over 10 MB, such as a policy's weights, it holds only the hash.
"""

import argparse
from pathlib import Path

from rich.filesize import decimal

from jostle.archive.pack import SUFFIXES, pack
from jostle.errors import JostleError, counted
from jostle.store.layout import Results
from jostle.store.lock import lock

MOST_LISTED = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="such as paper.tar.gz")


def run(arguments: argparse.Namespace) -> int:
    target, results = arguments.file, Results()
    if not target.name.endswith(SUFFIXES):
        raise JostleError(f"An archive's name ends in .tar.gz, as in {target.stem}.tar.gz.")
    if not results.root.exists():
        raise JostleError("There are no results here. Go to a study, and run `jostle run` first.")
    with lock(results):
        packed = pack(target, results)
    print(
        f"Wrote {target} ({decimal(target.stat().st_size)}): the study, its report and "
        f"{counted(packed.episodes, 'episode')}, in the folder {packed.top}."
    )
    if large := [file.name for file in packed.origin.files if file.large]:
        more = f" and {len(large) - MOST_LISTED:,} more" if len(large) > MOST_LISTED else ""
        print(f"By hash only: {', '.join(large[:MOST_LISTED])}{more}.")
    return 0
