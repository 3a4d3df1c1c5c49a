"""What a Gymnasium environment offers as a scene, whether a study made it or a user wraps it."""

import functools
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from jostle.errors import JostleError
from jostle.scenes.gymnasium import spaces
from jostle.scenes.gymnasium.reobserving import can_recompute, patched, recompute, wrappers
from jostle.scenes.scene import Array, Outcome, Scene, SceneSettings, Start
from jostle.seeding import keeping_global_generators

if TYPE_CHECKING:
    from jostle.scenes.mujoco.renderer import Renderer
    from jostle.scenes.mujoco.simulation import Simulation

# Made once: a step of a small environment takes only tens of microseconds.
OUTCOMES = [[Outcome(success, ended) for ended in (False, True)] for success in (False, True)]
CANT_REOBSERVE = (
    "the policy wouldn't see the move on its step, since the environment's `_get_obs()` and "
    "ObservationWrappers don't give its observation"
)


class EnvironmentScene(Scene, ABC):
    """The fields, actions and MuJoCo parts of `env`. A subclass resets and steps it."""

    simulation: "Simulation | None" = None
    renderer: "Renderer | None" = None
    _start = Start(0, 0, {})
    _fields: dict[str, Any]

    def __init__(self, task: str, settings: SceneSettings, env: Any) -> None:
        super().__init__(task, settings)
        self.env = env
        if _has_mujoco(env):
            self._offer_mujoco()
        elif settings.actuator_limits:
            raise JostleError(f"'{task}' has no MuJoCo model. Remove `actuator_limits`.")
        self._cast = spaces.action_caster(env.action_space)
        self.action_size = len(self.idle_action())
        limits = [vars(wrapper).get("_max_episode_steps") for wrapper in wrappers(env)]
        self.step_limit = min(filter(None, limits), default=None)

    @abstractmethod
    def _spare(self) -> AbstractContextManager[Any]:
        """An environment like `env`, which may be reset and stepped for a trial."""

    @property
    def max_steps(self) -> int:
        return min(super().max_steps, self.step_limit or sys.maxsize)

    def _reset_environment(self, start: Start) -> tuple[Any, dict[str, Any]]:
        """Reset `env`, and return its observation and its `info`."""
        self._start = start
        if self.simulation and self.simulation.data is self.env.unwrapped.data:
            # Not every environment clears it, and it changes the solver's rounding.
            self.simulation.data.qacc_warmstart[:] = 0
        observation, info = self.env.reset(seed=start.seed, options=dict(start.params) or None)
        self._fields = spaces.as_fields(observation)
        self._digested = spaces.digested(self._fields, has_state=self.simulation is not None)
        self._views: list[Array] = [np.zeros(0)]
        if self.simulation:
            self.simulation.attach(self.env.unwrapped.model, self.env.unwrapped.data)
            self._views = self.simulation.state_views
        return observation, info

    def observe(self) -> dict[str, Any]:
        return {
            name: value if isinstance(value, str) else value.copy()
            for name, value in self._fields.items()
        }

    def state(self) -> Array:
        arrays = self._views.copy()
        for name in self._digested:
            arrays.append(self._fields[name].ravel())
        return np.concatenate(arrays)

    def idle_action(self) -> Array:
        return spaces.idle_action(self.env.action_space)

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
            MujocoBodies(self.simulation, lambda: None if self.can_recompute else CANT_REOBSERVE),
            *visual_parts(self.renderer, list(self.settings.cameras)),
        ]

    @functools.cached_property
    def can_recompute(self) -> bool:
        """Whether `recompute` works here. Tried on a spare environment, as ours may be in use."""
        space = self.env.action_space
        action = self._cast(self.idle_action() + 0.5 * (space.dtype.kind == "f"))
        with keeping_global_generators(), self._spare() as spare:
            return can_recompute(spare, self._start.seed, dict(self._start.params) or None, action)

    @contextmanager
    def _reobserving(self) -> Iterator[None]:
        if not self.can_recompute:
            yield
            return
        before = recompute(self.env)
        yield
        self._fields = patched(self._fields, before, recompute(self.env))


def _has_mujoco(env: Any) -> bool:
    mujoco = sys.modules.get("mujoco")
    return (
        mujoco is not None
        and isinstance(getattr(env.unwrapped, "model", None), mujoco.MjModel)
        and isinstance(getattr(env.unwrapped, "data", None), mujoco.MjData)
    )
