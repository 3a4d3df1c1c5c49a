"""A Gymnasium environment as a scene."""

import functools
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import load_env_creator

import jostle.scenes.mujoco  # noqa: F401 (it must choose OpenGL before a task imports MuJoCo)
from jostle.errors import JostleError, describe, options
from jostle.scenes.gymnasium import spaces
from jostle.scenes.gymnasium.reobserving import can_recompute, patched, recompute, wrappers
from jostle.scenes.scene import (
    PICTURE_PREFIX,
    Array,
    Outcome,
    Picture,
    Scene,
    SceneSettings,
    Start,
)
from jostle.seeding import seed_global_generators

if TYPE_CHECKING:
    from jostle.scenes.mujoco.renderer import Renderer
    from jostle.scenes.mujoco.simulation import Simulation

SUCCESS_KEYS = ("is_success", "success")
# Made once: a step of a small environment takes only tens of microseconds.
OUTCOMES = [[Outcome(success, ended) for ended in (False, True)] for success in (False, True)]
CANT_REOBSERVE = (
    "the policy wouldn't see the move on its step, since the environment's `_get_obs()` and "
    "ObservationWrappers don't give its observation"
)


class GymnasiumScene(Scene):
    simulation: "Simulation | None" = None
    renderer: "Renderer | None" = None

    def __init__(self, task: str, settings: SceneSettings) -> None:
        super().__init__(task, settings)
        self._start = Start(0, 0, {})
        self._options = dict(settings.options)
        self._spec: Any = task
        self.env = self._make()
        self._spec = _pinned(self.env)
        if _has_mujoco(self.env):
            self._offer_mujoco()
        else:
            self._do_without_mujoco()
        self._cast = spaces.action_caster(self.env.action_space)
        self.action_size = len(self.idle_action())
        limits = [vars(wrapper).get("_max_episode_steps") for wrapper in wrappers(self.env)]
        self.step_limit = min(filter(None, limits), default=None)
        self._success_keys = (settings.success,) if settings.success else SUCCESS_KEYS

    @property
    def max_steps(self) -> int:
        return min(super().max_steps, self.step_limit or sys.maxsize)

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
        elif self.simulation:
            # Not every environment clears it, and it changes the solver's rounding.
            self.simulation.data.qacc_warmstart[:] = 0
        observation, info = self.env.reset(seed=start.seed, options=dict(start.params) or None)
        self._fields = spaces.as_fields(observation)
        self._at_goal = any(info.get(key) for key in self._success_keys)
        self._digested = spaces.digested(self._fields, has_state=self.simulation is not None)
        self._views: list[Array] = [np.zeros(0)]
        self._take_step = self.env.step
        if self.simulation:
            self.simulation.attach(self.env.unwrapped.model, self.env.unwrapped.data)
            self._views = self.simulation.state_views
            self._take_step = functools.partial(self.simulation.advance, self.env.step)

    def observe(self) -> dict[str, Any]:
        fields = {"instruction": self.task}
        for name, value in self._fields.items():
            fields[name] = value if isinstance(value, str) else value.copy()
        return fields

    def step(self, action: Array) -> Outcome:
        observation, _, terminated, truncated, info = self._take_step(self._cast(action))
        self._fields = spaces.as_fields(observation)
        for key in self._success_keys:
            if key in info:
                self._at_goal = bool(info[key])
                return OUTCOMES[self._at_goal][bool(terminated or truncated)]
        wanted = " or ".join(f"'{key}'" for key in self._success_keys)
        raise JostleError(
            f"The `info` of '{self.task}' has no {wanted}. Set the scene's `success` to a key that "
            f"says, on every step, whether the task is solved. {options(key, map(str, info))}"
        )

    def state(self) -> Array:
        arrays = self._views.copy()
        for name in self._digested:
            arrays.append(self._fields[name].ravel())
        return np.concatenate(arrays)

    def render(self, camera: str) -> Picture:
        if self.renderer:
            return self.renderer.render(camera)
        import cv2

        size = self.settings.cameras[camera]
        picture = np.ascontiguousarray(self.env.render(), dtype=np.uint8)
        resized = cv2.resize(picture, (size["width"], size["height"]), interpolation=cv2.INTER_AREA)
        return np.asarray(resized, dtype=np.uint8)

    def at_goal(self) -> bool:
        return self._at_goal

    def idle_action(self) -> Array:
        return spaces.idle_action(self.env.action_space)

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

    def _offer_mujoco(self) -> None:
        from jostle.scenes.mujoco.actuators import MujocoActuators
        from jostle.scenes.mujoco.bodies import MujocoBodies
        from jostle.scenes.mujoco.optics import visual_parts
        from jostle.scenes.mujoco.renderer import Renderer
        from jostle.scenes.mujoco.simulation import Simulation

        inner = self.env.unwrapped
        self.simulation = Simulation(self.settings.actuator_limits, self._reobserving)
        self.simulation.attach(inner.model, inner.data)
        view = getattr(getattr(inner, "mujoco_renderer", None), "default_cam_config", None)
        self.renderer = Renderer(self.simulation, self.settings.cameras, free_camera=view or {})
        self.parts = [
            MujocoActuators(self.simulation),
            MujocoBodies(self.simulation, lambda: None if self._can_recompute else CANT_REOBSERVE),
            *visual_parts(self.renderer, list(self.settings.cameras)),
        ]

    def _do_without_mujoco(self) -> None:
        if self.settings.actuator_limits:
            raise JostleError(f"'{self.task}' has no MuJoCo model. Remove `actuator_limits`.")
        if not self.settings.cameras:
            return
        if "rgb_array" not in self.env.metadata.get("render_modes", ()):
            raise JostleError(f"'{self.task}' has no render mode rgb_array. Remove `cameras`.")
        if len(self.settings.cameras) > 1:
            raise JostleError(f"'{self.task}' renders one picture. Give the scene one camera.")
        self._options["render_mode"] = "rgb_array"
        self.env.close()
        self.env = self._make()

    @functools.cached_property
    def _can_recompute(self) -> bool:
        """Whether `recompute` works here. Tried on a spare environment, as ours may be in use."""
        global_state = np.random.get_state()
        space = self.env.action_space
        action = self._cast(self.idle_action() + 0.5 * (space.dtype.kind == "f"))
        try:
            with closing(self._make()) as spare:
                params = dict(self._start.params) or None
                return can_recompute(spare, self._start.seed, params, action)
        finally:
            np.random.set_state(global_state)

    @contextmanager
    def _reobserving(self) -> Iterator[None]:
        if not self._can_recompute:
            yield
            return
        before = recompute(self.env)
        yield
        self._fields = patched(self._fields, before, recompute(self.env))


def _pinned(env: Any) -> Any:
    """The environment's spec with its class loaded, so a policy's `path` can't shadow it."""
    spec: Any = gymnasium.spec(env.unwrapped.spec.id)
    if isinstance(spec.entry_point, str):
        return replace(spec, entry_point=load_env_creator(spec.entry_point))
    return spec


def _has_mujoco(env: Any) -> bool:
    mujoco = sys.modules.get("mujoco")
    return (
        mujoco is not None
        and isinstance(getattr(env.unwrapped, "model", None), mujoco.MjModel)
        and isinstance(getattr(env.unwrapped, "data", None), mujoco.MjData)
    )
