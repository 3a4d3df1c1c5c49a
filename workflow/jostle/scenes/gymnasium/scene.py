"""A Gymnasium environment as a study's scene, made from the task's id."""

import functools
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import load_env_creator

import jostle.scenes.mujoco  # noqa: F401 (it must choose OpenGL before a task imports MuJoCo)
from jostle.errors import JostleError, describe, options
from jostle.scenes.gymnasium import spaces
from jostle.scenes.gymnasium.environment import OUTCOMES, EnvironmentScene
from jostle.scenes.scene import (
    PICTURE_PREFIX,
    Array,
    Outcome,
    Picture,
    SceneSettings,
    Start,
    as_success,
)
from jostle.seeding import seed_global_generators

SUCCESS_KEYS = ("is_success", "success")


class GymnasiumScene(EnvironmentScene):
    def __init__(self, task: str, settings: SceneSettings) -> None:
        self.task, self.settings = task, settings
        self._options = dict(settings.options)
        self._spec: Any = task
        super().__init__(task, settings, self._make())
        self._spec = _pinned(self.env)
        self._constant_fields = {"instruction": task}
        if not all(map(self._can_render, settings.cameras)):
            self._use_its_own_picture()
        keys: tuple[str, ...] = (settings.success,) if settings.success else SUCCESS_KEYS
        keys = keys if settings.has_success else ()
        self._success_keys = {key: f"The key '{key}' in the `info` of '{task}'" for key in keys}

    def reset(self, start: Start) -> None:
        earlier, self._start = self._start, start
        if self.settings.seed_option:
            self.env.close()
            self.env = self._make()
        elif earlier.params.keys() - start.params.keys():
            # Many environments keep an option until they are given another.
            self.env.close()
            seed_global_generators(0)  # As when it was first built.
            self.env = self._make()
            seed_global_generators(start.seed)
        _, info = self._reset_environment(start)
        self._info = info
        self._at_goal = any(
            as_success(info[key], source)
            for key, source in self._success_keys.items()
            if info.get(key) is not None
        )
        self._take_step = self.env.step
        if self.simulation:
            self._take_step = functools.partial(self.simulation.advance, self.env.step)

    def make_anew(self) -> None:
        """Replace the environment with one that no episode has touched."""
        self.env.close()
        self._start = Start(0, 0, {})
        self.env = self._make()

    def step(self, action: Array) -> Outcome:
        observation, reward, terminated, truncated, info = self._take_step(self._cast(action))
        self._reward, self._terminated, self._info = reward, terminated, info
        self._fields = spaces.as_fields(observation)
        for key, source in self._success_keys.items():
            if key in info:
                self._at_goal = as_success(info[key], source)
                return OUTCOMES[self._at_goal][bool(terminated or truncated)]
        if not self._success_keys:
            return OUTCOMES[False][bool(terminated or truncated)]
        known = f"{options(key, map(str, info))} " if info else ""
        wanted = " or ".join(f"'{key}'" for key in self._success_keys)
        raise JostleError(
            f"The `info` of '{self.task}' has no {wanted}. Set the scene's `success` to a key that "
            f"says, on every step, whether the task is solved. {known}"
            "Or judge it by a number, as with `success: {measure: return, at_least: 1000}` or "
            "`success: {measure: steps, at_least: 500}`. For a task without any success, write "
            "`success: false`."
        )

    def reward(self) -> Any:
        return self._reward

    def info(self) -> Any:
        return self._info

    def timed_out(self) -> bool:
        return not self._terminated

    def render(self, camera: str) -> Picture:
        if self.renderer and self._can_render(camera):
            return self.renderer.render(camera)
        import cv2

        size = self.settings.cameras[camera]
        picture = np.ascontiguousarray(self.env.render(), dtype=np.uint8)
        resized = cv2.resize(picture, (size["width"], size["height"]), interpolation=cv2.INTER_AREA)
        return np.asarray(resized, dtype=np.uint8)

    def at_goal(self) -> bool:
        return self._at_goal

    def alternatives(self, field: str) -> dict[str, list[str]]:
        return self.renderer.alternatives(field) if self.renderer else {}

    def alternative(self, field: str, kind: str, name: str) -> Any:
        assert self.renderer
        return self.renderer.render(name, size_of=field.removeprefix(PICTURE_PREFIX))

    def close(self) -> None:
        if self.renderer:
            self.renderer.close()
        self.env.close()

    def _make(self) -> Any:
        seed = {self.settings.seed_option: self._start.seed} if self.settings.seed_option else {}
        arguments: dict[str, Any] = {"disable_env_checker": True, **self._options, **seed}
        try:
            return gymnasium.make(self._spec, **arguments)
        except Exception as error:
            raise JostleError(f"Gymnasium can't make '{self.task}': {describe(error)}") from error

    def _spare(self) -> AbstractContextManager[Any]:
        return closing(self._make())

    def _can_render(self, camera: str) -> bool:
        """Whether Jostle draws a camera's picture, which otherwise comes from `env.render()`."""
        return bool(self.renderer and self.renderer.can_render(camera))

    def _use_its_own_picture(self) -> None:
        if "rgb_array" not in self.env.metadata.get("render_modes", ()):
            raise JostleError(f"'{self.task}' has no render mode rgb_array. Remove `cameras`.")
        if len(self.settings.cameras) > 1:
            raise JostleError(f"'{self.task}' renders one picture. Give the scene one camera.")
        self._options["render_mode"] = "rgb_array"
        self.env.close()
        self.env = self._make()


def _pinned(env: Any) -> Any:
    """The environment's spec with its class loaded, so a policy's `path` can't shadow it."""
    spec: Any = gymnasium.spec(env.unwrapped.spec.id)
    if isinstance(spec.entry_point, str):
        return replace(spec, entry_point=load_env_creator(spec.entry_point))
    return spec
