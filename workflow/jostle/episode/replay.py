"""An episode again, from its stored actions: the ordinary loop, with a policy that only watches."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np

from jostle.episode.loop import Episode
from jostle.episode.observation import Observation
from jostle.episode.perturbation import Perturbation
from jostle.episode.record import Record
from jostle.episode.windows import TransformWindow, Window
from jostle.errors import JostleError, describe
from jostle.policies.policy import Policy, PolicySettings
from jostle.scenes.scene import PICTURE_PREFIX, Array, Scene, Start


@dataclass
class Watched:
    record: Record
    """Its `reason` says what stopped the replay, if anything but the end of its actions did."""
    steps: list[int]
    """Those that were looked at. The last is what the last action led to."""
    in_force: list[bool]
    """For each step, whether a perturbation was."""
    fields: dict[str, Any]
    """Each has a row for each of `steps`, of zeros where a perturbation took the field away."""
    absent: list[str]
    """The fields that have such rows."""


class _NoMoreActionsError(Exception):
    """The stored episode was cut short here."""


class _Watcher(Policy):
    def __init__(self, scene: Scene, actions: Array, wanted: list[str] | None, every: int) -> None:
        super().__init__(PolicySettings())
        self.episode = Episode(scene, self)
        self.actions, self.wanted, self.every = actions, wanted, every
        self.seen: dict[int, dict[str, Any]] = {}
        self.in_force: list[bool] = []
        self.is_looking = False

    def act(self, observation: Mapping[str, Any]) -> Any:
        step = len(self.episode.states)
        assert self.episode.schedule
        self.in_force.append(any(_is_in_force(w, step) for w in self.episode.schedule.windows))
        if step % self.every == 0 or step == len(self.actions):
            self.look(observation)
        if step == len(self.actions):
            raise _NoMoreActionsError
        return self.actions[step]

    def look(self, observation: Mapping[str, Any]) -> None:
        self.is_looking = True
        names = [name for name in observation if self.wanted is None or name in self.wanted]
        self.seen[len(self.episode.states)] = {name: np.array(observation[name]) for name in names}
        self.is_looking = False

    def look_at_the_end(self) -> None:
        schedule, step = self.episode.schedule, len(self.episode.states)
        assert schedule
        if step < schedule.scene.max_steps:
            schedule.begin_step(step)
        else:  # No transform reaches past the limit, so the last step's stand in.
            step -= 1
        self.in_force.append(any(_is_in_force(window, step) for window in schedule.windows))
        self.look(Observation(schedule, step))


def _is_in_force(window: Window, step: int) -> bool:
    is_open = window.opened and not window.closed
    return is_open and (not isinstance(window, TransformWindow) or window.may_apply(step))


def replay(
    scene: Scene,
    start: Start,
    perturbations: Sequence[Perturbation],
    actions: bytes,
    wanted: list[str] | None,
    every: int,
) -> Watched:
    """Look at the `wanted` fields, or at all, once in `every` steps."""
    values = np.frombuffer(actions, "<f8")
    if len(values) % scene.action_size:
        raise JostleError(f"its actions don't fit the scene, which now takes {scene.action_size}.")
    watcher = _Watcher(scene, values.reshape(-1, scene.action_size), wanted, every)
    record = watcher.episode.record
    with ExitStack() as undo:
        try:
            record.success = watcher.episode.play(start, perturbations, undo)
        except _NoMoreActionsError:
            pass
        except Exception as error:
            if watcher.is_looking or not watcher.seen:
                raise
            record.reason = describe(error)  # Worth watching: the episode may have ended so too.
        else:
            watcher.look_at_the_end()
    fields, absent = _stacked(list(watcher.seen.values()), scene, wanted)
    return Watched(watcher.episode.finish(), list(watcher.seen), watcher.in_force, fields, absent)


def _stacked(
    seen: list[dict[str, Any]], scene: Scene, wanted: list[str] | None
) -> tuple[dict[str, Any], list[str]]:
    blanks = {
        PICTURE_PREFIX + name: np.zeros((size["height"], size["width"], 3), np.uint8)
        for name, size in scene.settings.cameras.items()
        if wanted is None or PICTURE_PREFIX + name in wanted
    }
    examples = {name: value for fields in seen for name, value in fields.items()}
    blanks |= {name: np.zeros_like(v) for name, v in examples.items() if not v.dtype.hasobject}
    absent = [name for name in blanks if any(name not in fields for fields in seen)]
    stacks = {name: np.stack([each.get(name, blanks[name]) for each in seen]) for name in blanks}
    return stacks, absent
