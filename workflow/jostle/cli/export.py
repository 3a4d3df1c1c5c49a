"""Replay the successful episodes of the latest run into a data set in robomimic's layout.

To train on what broke one policy, export another's successes there:

  jostle export demos.hdf5 --policy expert --condition weak-grip

An episode whose replay doesn't match is left out, and the exit code is then 1.
"""

import argparse
import sys
from pathlib import Path

import h5py
import pyarrow as pa
import pyarrow.compute as pc

from jostle.analysis.phrases import listed
from jostle.analysis.results import read_results
from jostle.cli._replaying import add_interpreter_argument, replayer_of
from jostle.errors import JostleError, counted, options
from jostle.files import replacing
from jostle.plan.plan import Plan
from jostle.report.episode_list import ID_LENGTH
from jostle.report.grouping import distinct
from jostle.report.labels import Record
from jostle.run.export import ABOUT, Demonstrations
from jostle.run.replay import Replayer, read_stored
from jostle.store.layout import Results
from jostle.store.rows import Row
from jostle.store.runs import read_keyed
from jostle.store.store import Store

MISMATCH = 1
SUFFIXES = (".hdf5", ".h5")
FILTERS = {
    "policy": "only this policy's episodes",
    "scene": "only this scene's; a file holds one scene",
    "task": "only this task's",
    "condition": "only this condition's; a set's name gives all its perturbed conditions",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE.hdf5", help="the file to write")
    for name, meaning in FILTERS.items():
        parser.add_argument(f"--{name}", action="append", metavar="NAME", help=meaning)
    parser.add_argument(
        "--limit", type=int, metavar="N", help="at most N episodes, the same sample each time"
    )
    add_interpreter_argument(parser)
    parser.epilog = "--policy, --task and --condition can each be given several times."


def run(arguments: argparse.Namespace) -> int:
    if arguments.file.suffix.lower() not in SUFFIXES:
        raise JostleError(f"{arguments.file} isn't an HDF5 file's name. End it in .hdf5.")
    if arguments.limit is not None and arguments.limit < 1:
        raise JostleError("--limit takes how many episodes to export: 1 or more.")
    results = Results()
    read_results(results.latest)  # Refuses, with the reason, if there is no finished run.
    folder = results.latest.resolve()
    episodes = _choose(read_keyed(folder / "episodes.parquet"), arguments)
    stored = read_stored(Store(results), {episode["episode"] for episode in episodes})
    plan, scene = Plan.read(folder / "plan.json"), episodes[0]["scene"]
    print(f"Replaying {counted(len(episodes), 'successful episode')}.", flush=True)
    with (
        replayer_of(folder, plan, scene, arguments.interpreter) as replayer,
        replacing(arguments.file) as draft,
        h5py.File(draft, "w") as file,
    ):
        written = Demonstrations(file, replayer.keys, episodes[0]["task"])
        notes = _replay_all(replayer, episodes, stored, written)
        if not written.count:
            raise JostleError(f"No episode could be replayed, so {arguments.file} wasn't written.")
        written.finish()
    size = f"{counted(written.count, 'demonstration')}, {counted(written.samples, 'step')}"
    print(f"Wrote {arguments.file}: {size}.", *notes, sep="\n")
    return MISMATCH if written.count < len(episodes) else 0


def _choose(table: pa.Table, arguments: argparse.Namespace) -> list[Record]:
    valid = table.filter(pc.field("status") == "ok")
    if len(valid) and valid["success"].null_count == len(valid):
        raise JostleError(
            "Only successes are exported, and the scene has `success: false`. Give it a threshold, "
            "as in `success: {measure: return, at_least: 1000}`, and run. That simulates nothing."
        )
    chosen = pc.field("success") & (pc.field("status") == "ok")
    for column in FILTERS:
        if names := getattr(arguments, column):
            known = set(table[column].unique().to_pylist())
            matches = pc.field(column).isin(names)
            if column == "condition":
                perturbed = pc.field("perturbation_count") > 0
                known |= set(table.filter(perturbed)["set"].unique().to_pylist())
                matches |= perturbed & pc.field("set").isin(names)
            for name in set(names) - known:
                raise JostleError(f"The run has no {column} '{name}'. {options(name, known)}")
            chosen &= matches
    table = distinct(table.filter(chosen), "episode")
    if not len(table):
        raise JostleError("No valid episode that matches succeeded, so there is nothing to export.")
    if len(scenes := table["scene"].unique().to_pylist()) > 1:
        raise JostleError(
            f"These episodes are of the scenes {listed(scenes)}, and a data set holds one. "
            "Choose it with --scene."
        )
    # Ids are hashes, so the first by id are a fair sample. A task is slow to open.
    table = table.sort_by("episode").slice(0, arguments.limit).sort_by("task")
    return list(table.select([*ABOUT, "scene"]).to_pylist())


def _replay_all(
    replayer: Replayer, episodes: list[Record], stored: dict[str, Row], written: Demonstrations
) -> list[str]:
    """Returns what someone who trains on the file should know."""
    notes: dict[str, None] = {}
    for number, episode in enumerate(episodes, start=1):
        id = episode["episode"][:ID_LENGTH]
        try:
            replay = replayer.replay(stored[episode["episode"]])
            fault = replay.mismatch
        except JostleError as error:
            if number == 1:  # More likely the scene's fault than this episode's.
                raise JostleError(f"Can't replay {id}: {error}") from error
            fault = str(error).rstrip(".")
        if fault:
            print(f"Left out {id}: {fault}.", flush=True)
            continue
        written.add(episode | {"episode": stored[episode["episode"]]["episode"]}, replay)
        for field in replay.absent:
            notes[f"Where a perturbation took '{field}' away, it holds zeros."] = None
        if abs(replay.actions).max() > 1:
            notes["Some actions lie outside −1 to 1, so have robomimic normalise them."] = None
        if others := replayer.other_versions(replay):
            notes[f"They were replayed with {'; '.join(others)}."] = None
        if sys.stderr.isatty():
            print(f"{number:,} of {len(episodes):,}", end="\r", file=sys.stderr)
    return list(notes)
