"""A user's environment as a scene. The user made it, and the training code judges success."""

import copy
import os
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from jostle.episode.probe import offers, part_names
from jostle.errors import JostleError
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.gymnasium.environment import OUTCOMES, EnvironmentScene
from jostle.scenes.gymnasium.spaces import as_fields
from jostle.scenes.scene import Array, Outcome, Picture, SceneSettings, Start

NO_LIMIT = sys.maxsize


class WrappedScene(EnvironmentScene):
    returned: tuple[Any, ...]
    """What the environment's last `reset` or `step` returned."""
    fault: str | None = None
    """Why the simulation is invalid since the last step, if it is."""

    def __init__(self, env: Any, settings: SceneSettings) -> None:
        spec = env.unwrapped.spec
        chose_renderer = "MUJOCO_GL" in os.environ
        super().__init__(spec.id if spec else type(env.unwrapped).__name__, settings, env)
        if not chose_renderer:  # Our MuJoCo parts choose one, but this process isn't ours.
            os.environ.pop("MUJOCO_GL", None)

    def capabilities(self, uses_parts: bool) -> Capabilities:
        """What the scene offers, read from its spaces and its model with no reset."""
        self.stand_in(self.zero_action())  # To refuse an `idle_action` of the wrong length now.
        if not uses_parts:
            self.parts = ()
        elif self.simulation:
            self.can_recompute  # noqa: B018 (its trial must not wait until an episode is running)
        self._fields = as_fields(copy.deepcopy(self.env.observation_space).sample())
        return Capabilities(
            action_size=self.action_size,
            max_steps=self.step_limit or NO_LIMIT,
            parts=part_names(self),
            offers=offers(self),
            params=None,
            repeatable=True,
            idle_rule=self.idle_rule,
            idle_is_given=self.settings.idle_action is not None,
        )

    def reset(self, start: Start) -> None:
        self.fault = None
        self.returned = self._reset_environment(start)

    def step(self, action: Array) -> Outcome:
        cast = self._cast(action)
        if not self.simulation:
            self._step_environment(cast)
        else:
            try:
                self.simulation.advance(self._step_environment, cast)
            except JostleError as error:  # An unstable episode must not stop hours of training.
                self.fault = str(error)
        observation, _, terminated, truncated, _ = self.returned
        self._fields = as_fields(observation)
        return OUTCOMES[False][bool(terminated or truncated or self.fault)]

    def render(self, camera: str) -> Picture:
        """For the receipt of a visual effect, on an environment that dm_control draws."""
        assert self.renderer
        return self.renderer.render(camera)

    def _step_environment(self, action: Any) -> None:
        self.returned = self.env.step(action)

    def _spare(self) -> AbstractContextManager[Any]:
        try:
            return nullcontext(copy.deepcopy(self.env))
        except (RecursionError, TypeError, ValueError):  # It holds a log file, say.
            return nullcontext(self.env)  # No episode has begun yet.
