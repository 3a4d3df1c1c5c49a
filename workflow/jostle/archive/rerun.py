"""Simulating some of a run's episodes again, to see whether they come out the same."""

import tempfile
from base64 import b64decode
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from jostle.archive.origin import Origin
from jostle.archive.reported import reported_in
from jostle.errors import JostleError
from jostle.plan.plan import Episode, Plan
from jostle.run.conda import interpreter_of_a_run
from jostle.run.player import Player
from jostle.store.layout import Results
from jostle.store.rows import BINARY, Row
from jostle.store.store import Store


class Rerun(NamedTuple):
    episode: Episode
    difference: str | None


def rerun(results: Results, count: int, interpreter: str | None = None) -> Iterator[Rerun]:
    """Simulate the first episodes by id again: a fair sample, and the same one everywhere."""
    run, store = results.latest, Store(results)
    if not run.exists():
        raise JostleError("There is no finished run to simulate again. Run `jostle run` first.")
    plan, folder = Plan.read(run / "plan.json"), results.root.parent / Origin.read(run).folder
    index = store.index()
    planned = {episode.id: episode for episode in reported_in(plan, run)}
    valid = sorted(id for id in planned if id in index and index[id].status != "error")
    if not valid:
        raise JostleError("The latest run has no valid episode to simulate again.")
    chosen = [planned[id] for id in valid[:count]]
    chosen.sort(key=lambda episode: (episode.setup.scene, episode.setup.policy, episode.setup.task))
    for name in sorted({name for episode in chosen for name in episode.setup.files}):
        if not (folder / name).is_file():
            raise JostleError(
                f"Simulating again needs {name}, which isn't here. Put it back in the study, or "
                "in the unpacked archive, and verify that folder."
            )
    for scene in {episode.setup.scene for episode in chosen}:
        python = interpreter_of_a_run(plan, scene, folder, interpreter)
        scenes = plan.config.scenes
        scenes[scene] = scenes[scene].model_copy(update={"interpreter": python})
    stored = {row["episode"]: row for row in store.read(set(valid[:count])).to_pylist()}
    with tempfile.TemporaryFile() as log, closing(Player(plan, folder, results, log=log)) as player:
        for episode in chosen:
            try:
                again = player.play(episode)
            except JostleError as error:
                cause = str(error).removesuffix(" Run again.")
                raise JostleError(f"The episodes can't be simulated here: {cause}") from error
            again |= {name: b64decode(again.get(name, "")) for name in BINARY}
            yield Rerun(episode, difference(stored[episode.id], again))


def difference(stored: Row, again: Row) -> str | None:
    if again["status"] == "error":
        return f"it now ends in an error: {again['reason']}"
    if again["start_digest"] != stored["start_digest"]:
        return "they part at the start: the scene was reset to another state"
    action, state = (_first_difference(stored, again, name) for name in BINARY)
    if action is not None and (state is None or action <= state):
        return f"they part at step {action}: the policy chose another action"
    if state is not None:
        return f"they part at step {state}: the same action led to another state"
    for name in ("steps", "success", "status", "trajectory_digest"):
        if again[name] != stored[name]:
            return f"`{name}` was {stored[name]}, and is now {again[name]}"
    return None


def _first_difference(one: Row, other: Row, column: str) -> int | None:
    """The first step, among those that both took, at which a column of two rows differs."""
    if not (steps := min(one["steps"], other["steps"])):
        return None
    first, second = (
        np.frombuffer(row[column], np.uint8).reshape(row["steps"], -1)[:steps]
        for row in (one, other)
    )
    differing = np.flatnonzero((first != second).any(axis=1))
    return int(differing[0]) if len(differing) else None
