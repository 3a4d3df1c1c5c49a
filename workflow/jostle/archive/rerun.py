"""Simulating some of a run's episodes again, to see whether they come out the same."""

import tempfile
from collections.abc import Iterator
from contextlib import closing
from operator import attrgetter
from typing import NamedTuple

from jostle.archive.origin import Origin
from jostle.archive.reported import reported_in, reported_keys
from jostle.errors import JostleError
from jostle.plan.plan import Episode, Plan
from jostle.run.conda import interpreter_of_a_run, policy_interpreter_of_a_run
from jostle.run.difference import as_stored, difference
from jostle.run.player import Player
from jostle.store.layout import Results
from jostle.store.rows import by_key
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
    rows = dict(zip(reported_keys(run), reported_in(plan, run), strict=True))
    index = store.index()
    valid = sorted(key for key in rows if key in index and index[key].status != "error")[:count]
    if not valid:
        raise JostleError("The latest run has no valid episode to simulate again.")
    chosen = [(key, rows[key]) for key in valid]
    chosen.sort(key=lambda each: attrgetter("scene", "policy", "task")(each[1].setup))
    for name in sorted({name for _, episode in chosen for name in episode.setup.files}):
        if not (folder / name).is_file():
            raise JostleError(
                f"Simulating again needs {name}, which isn't here. Put it back in the study, or "
                "in the unpacked archive, and verify that folder."
            )
    for scene in {episode.setup.scene for _, episode in chosen}:
        python = interpreter_of_a_run(plan, scene, folder, interpreter)
        scenes = plan.config.scenes
        scenes[scene] = scenes[scene].model_copy(update={"interpreter": python})
    for policy, keys in plan.config.policies.items():
        python = policy_interpreter_of_a_run(keys, folder)
        plan.config.policies[policy] = keys.model_copy(update={"interpreter": python})
    stored = by_key(store.read(set(valid)))
    with tempfile.TemporaryFile() as log, closing(Player(plan, folder, results, log=log)) as player:
        for key, episode in chosen:
            try:
                again = player.play(episode)
            except JostleError as error:
                cause = str(error).removesuffix(" Run again.")
                raise JostleError(f"The episodes can't be simulated here: {cause}") from error
            yield Rerun(episode, difference(stored[key], as_stored(again)))
