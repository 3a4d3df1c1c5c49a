"""Playing a stored episode's actions again, to see what its policy saw."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from jostle.episode.meter import Measuring
from jostle.episode.observation import Observation
from jostle.episode.perturbation import Perturbation
from jostle.episode.record import Record
from jostle.episode.rollout import Rollout
from jostle.errors import JostleError, describe
from jostle.scenes.scene import PICTURE_PREFIX, Array, Scene, Start
from jostle.seeding import seed_global_generators


@dataclass
class Watched:
    """What a replay saw."""

    record: Record
    """The replay's own record. It has a `reason` if an error stopped it."""
    steps: list[int]
    """The steps that were looked at. The last one shows where the last action led."""
    in_force: list[bool]
    """For each step, whether any perturbation was in force."""
    fields: dict[str, Any]
    """Each field's values, a row for each of `steps`. A row is zeros if the field was removed."""
    absent: list[str]
    """The fields that a perturbation removed on some step."""


def as_actions(stored: bytes, scene: Scene) -> Array:
    """A record's `actions`, as a row for each step."""
    values = np.frombuffer(stored, "<f8")
    if len(values) % scene.action_size:
        raise JostleError(f"its actions don't fit the scene, which now takes {scene.action_size}.")
    return values.reshape(-1, scene.action_size).copy()


def replay(
    scene: Scene,
    start: Start,
    perturbations: Sequence[Perturbation],
    actions: bytes,
    wanted: list[str] | None,
    every: int,
) -> Watched:
    """Look at the `wanted` fields, or at all of them, once in `every` steps and at the end."""
    rows = as_actions(actions, scene)
    seen: dict[int, dict[str, Any]] = {}
    in_force: list[bool] = []
    success = reason = None

    def look(observation: Observation) -> None:
        names = [name for name in observation if wanted is None or name in wanted]
        seen[rollout.steps] = {name: np.array(observation[name]) for name in names}

    with closing(Rollout(scene, perturbations)) as rollout:
        seed_global_generators(start.seed)
        rollout.reset(start)
        observation = rollout.observe()
        for step, action in enumerate(rows):
            in_force.append(rollout.schedule.is_in_force(step))
            if step % every == 0:
                look(observation)
            try:
                observation.end_step()
                rollout.step(action)
                if rollout.is_over:
                    success = rollout.success
                    break
                observation = rollout.observe()
            except Exception as error:
                reason = describe(error)  # Worth watching: the episode may have ended so too.
                break
        if reason is None:
            # No transform reaches past the step limit, so there the last step's stand in.
            last = min(rollout.steps, scene.max_steps - 1)
            if rollout.is_over:
                if last == rollout.steps:
                    rollout.go_on()
                observation = Observation(rollout.schedule, last)
            in_force.append(rollout.schedule.is_in_force(last))
            look(observation)
    fields, absent = _stacked(list(seen.values()), scene, wanted)
    return Watched(rollout.record(success, reason), list(seen), in_force, fields, absent)


def measure(
    scene: Scene,
    start: Start,
    perturbations: Sequence[Perturbation],
    actions: bytes,
    measuring: Measuring,
) -> Record:
    """Play the actions again for the record's readings alone. Nothing is observed or rendered."""
    with closing(Rollout(scene, perturbations, measuring=measuring)) as rollout:
        try:
            seed_global_generators(start.seed)
            rollout.reset(start)
            for action in as_actions(actions, scene):
                if not rollout.is_over:
                    rollout.step(action)
        except (Exception, SystemExit) as error:
            return rollout.record(None, describe(error))
        return rollout.record(rollout.is_over and rollout.success)


def _stacked(
    seen: list[dict[str, Any]], scene: Scene, wanted: list[str] | None
) -> tuple[dict[str, Any], list[str]]:
    blanks = {
        PICTURE_PREFIX + name: np.zeros((size["height"], size["width"], 3), np.uint8)
        for name, size in scene.settings.cameras.items()
        if wanted is None or PICTURE_PREFIX + name in wanted
    }
    examples = {name: value for fields in seen for name, value in fields.items()}
    for name in scene.own_pictures:
        if name not in examples and (wanted is None or name in wanted):
            is_deferred = name in scene.deferred_pictures
            examples[name] = scene.draw_field(name) if is_deferred else scene.observe()[name]
    blanks |= {name: np.zeros_like(v) for name, v in examples.items() if not v.dtype.hasobject}
    absent = [name for name in blanks if any(name not in fields for fields in seen)]
    stacks = {name: np.stack([each.get(name, blanks[name]) for each in seen]) for name in blanks}
    return stacks, absent
