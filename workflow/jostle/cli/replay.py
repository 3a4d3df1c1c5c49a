"""Make a video of an episode from its stored actions, and check that it goes as it went.

It needs the scene, but neither the policy nor its weights. The video shows what the policy was
given, with the steps of the perturbation marked. Exits with 1 if the trajectory doesn't match.
"""

import argparse
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from jostle.analysis.phrases import listed
from jostle.cli._replaying import add_interpreter_argument, replayer_of
from jostle.errors import JostleError, counted
from jostle.plan.plan import Plan
from jostle.report.episode_list import ID_LENGTH
from jostle.report.labels import Record
from jostle.report.video import Panel, check_video_path, outcome_text, write_video
from jostle.run.replay import Replay, Replayer, read_stored
from jostle.scenes.scene import PICTURE_PREFIX
from jostle.store.layout import Results
from jostle.store.rows import ID_LENGTH as FULL_LENGTH
from jostle.store.rows import Row
from jostle.store.runs import read_keyed
from jostle.store.store import Store

MISMATCH = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "episode", metavar="EPISODE", help="its id, or a unique start of it, as the report gives"
    )
    parser.add_argument(
        "--output",
        type=Path,
        metavar="VIDEO",
        help="an .mp4 or .gif file (default: results/replays/EPISODE.mp4)",
    )
    parser.add_argument(
        "--policy", metavar="NAME", help="whose episode, where two checkouts of a policy share ids"
    )
    add_interpreter_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    results = Results()
    folder, episode = _find(results, arguments.episode.strip().lower(), arguments.policy)
    id = episode["episode"]
    output = arguments.output or results.root / "replays" / f"{id[:ID_LENGTH]}.mp4"
    check_video_path(output)
    row = read_stored(Store(results), {id})[id]
    print("{policy} on {task}, {condition}, seed {seed}".format(**episode), flush=True)
    plan = Plan.read(folder / "plan.json")
    with replayer_of(folder, plan, episode["scene"], arguments.interpreter) as replayer:
        pictures = replayer.pictures(row) or [replayer.view]
        replay, no_video = _replay(replayer, row, pictures)
    outcome = outcome_text(replayer.success(row), row["steps"], row["status"] == "error")
    if replay.mismatch:
        print(f"Mismatch: {replay.mismatch}.")
    else:
        print(f"The trajectory matches, step for step: {outcome}.")
    if row["reason"]:
        print(f"The stored episode's status is {row['status']}: {row['reason']}")
    if others := replayer.other_versions(replay):
        print(f"It was replayed with {'; '.join(others)}.")
    if no_video and arguments.output and not replay.mismatch:
        raise JostleError(f"There is no video: {no_video}")
    if no_video:
        print(f"There is no video: {no_video}")
    else:
        ending = "not the stored episode" if replay.mismatch else outcome
        views = [replay.fields[name] for name in pictures]
        write_video(output, [Panel(view, replay.steps, replay.in_force, ending) for view in views])
        print(f"Video: {output}")
    return MISMATCH if replay.mismatch else 0


def _replay(replayer: Replayer, row: Row, pictures: list[str]) -> tuple[Replay, str | None]:
    """The replay, and why it has no pictures if rendering failed. Its trajectory is checked."""
    try:
        return replayer.replay(row, pictures), None
    except JostleError as error:
        no_video = str(error)
    if not replayer.pictures(row):
        view = replayer.view.removeprefix(PICTURE_PREFIX)
        no_video = f"the scene has no `cameras`, and the view '{view}' failed ({no_video})"
    try:
        return replayer.replay(row, []), no_video
    except JostleError as error:
        raise JostleError(f"Can't replay {row['episode'][:ID_LENGTH]}: {error}") from error


def _find(results: Results, prefix: str, policy: str | None) -> tuple[Path, Record]:
    """The newest kept run that has the episode, and its row there."""
    tables = sorted(results.runs.glob("*/episodes.parquet"), key=lambda path: -path.stat().st_mtime)
    tables.sort(key=lambda path: path.parent.resolve() != results.latest.resolve())
    if not tables:
        raise JostleError(f"There is no run in {results.runs}/. Run this in a study that has run.")
    found: dict[str, tuple[Path, Record]] = {}
    columns = ["episode", "scene", "task", "condition", "policy", "seed"]
    for path in tables:
        matching = pc.starts_with(pc.field("episode"), prefix)
        if policy:
            matching &= pc.field("policy") == policy
        with suppress(pa.ArrowException):  # One damaged run shouldn't hide the others.
            newer = {key[:FULL_LENGTH] for key in found}
            for row in read_keyed(path, columns).filter(matching).to_pylist():
                if row["episode"][:FULL_LENGTH] not in newer:
                    found.setdefault(row["episode"], (path.parent, row))
    if not found:
        raise JostleError(
            f"No episode of a kept run begins with '{prefix}'. The report lists each episode's "
            "command, and episodes.parquet the ids."
        )
    if len(found) > 1 and len({key[:FULL_LENGTH] for key in found}) == 1:
        policies = listed(sorted(row["policy"] for _, row in found.values()))
        raise JostleError(
            f"The policies {policies} each have this episode. Name one with --policy."
        )
    if len(found) > 1:
        examples = " and ".join(id[: len(prefix) + ID_LENGTH] for id in sorted(found)[:2])
        raise JostleError(
            f"{counted(len(found), 'episode')} begin with '{prefix}', such as {examples}. Give "
            "more of the id."
        )
    return next(iter(found.values()))
