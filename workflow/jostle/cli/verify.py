"""Check the hashes of a study's results, or of an archive, packed or not.

Exits with 1 if anything doesn't match. `--rerun` runs the study's code, so use it only on an
archive that you trust.
"""

import argparse
import os
import tempfile
from pathlib import Path

from jostle.archive.pack import SUFFIXES
from jostle.archive.rerun import rerun
from jostle.archive.unpack import DamagedArchiveError, unpack
from jostle.archive.verify import verify
from jostle.cli._replaying import add_interpreter_argument
from jostle.errors import JostleError, counted
from jostle.store.layout import Results

MISMATCH = 1
MOST_LISTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path",
        type=Path,
        nargs="?",
        default=Path(),
        metavar="PATH",
        help="a study's folder, or an archive (default: the current folder)",
    )
    parser.add_argument(
        "--rerun", type=int, metavar="N", help="simulate N episodes again, and compare each step"
    )
    add_interpreter_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    path, count = arguments.path, arguments.rerun
    if count is not None and count < 1:
        raise JostleError("--rerun takes how many episodes to simulate again: 1 or more.")
    if path.is_dir():
        return _check(path, arguments)
    if not (path.is_file() and path.name.endswith(SUFFIXES)):
        raise JostleError(f"{path} is neither a study's folder nor an archive's .tar.gz file.")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            unpack(path, Path(scratch))
        except DamagedArchiveError as error:
            print(f"{path} is damaged: {error}.")
            return MISMATCH
        return _check(Path(scratch), arguments, hidden=scratch + os.sep)


def _check(folder: Path, arguments: argparse.Namespace, hidden: str = "") -> int:
    """Verify a folder, and return the exit code. Printed paths lose the prefix `hidden`."""
    results = Results(folder / Results().root)
    findings = verify(results)
    if mismatches := list(dict.fromkeys(findings.mismatches)):
        for mismatch in mismatches[:MOST_LISTED]:
            print(mismatch.replace(hidden, ""))
        if len(mismatches) > MOST_LISTED:
            print(f"And {len(mismatches) - MOST_LISTED:,} more.")
        return MISMATCH
    print(f"All hashes match: {', '.join(findings.checked)}.", flush=True)
    if absent := findings.absent:
        print(f"Not here to be checked: {counted(len(absent), 'file')}, such as {absent[0]}.")
    return _simulate_again(results, arguments) if arguments.rerun else 0


def _simulate_again(results: Results, arguments: argparse.Namespace) -> int:
    total = differing = 0
    for episode, difference in rerun(results, arguments.rerun, arguments.interpreter):
        total += 1
        if difference:
            differing += 1
            about = f"{episode.setup.policy}, {episode.cell.condition}, seed {episode.seed}"
            print(f"{episode.id[:12]} ({about}): {difference}.", flush=True)
    verdict = f"{differing:,} came out differently" if differing else "all match, step for step"
    print(f"Simulated {counted(total, 'episode')} again: {verdict}.")
    return MISMATCH if differing else 0
