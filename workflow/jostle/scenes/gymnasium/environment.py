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
from jostle.scenes.scene import OWN_PICTURES, Array, Outcome, Scene, SceneSettings, Start
from jostle.seeding import keeping_global_generators

if TYPE_CHECKING:
    from jostle.scenes.mujoco.renderer import Renderer
    from jostle.scenes.mujoco.simulation import Simulation

# Made once: a step of a small environment takes only tens of microseconds.
OUTCOMES = [[Outcome(success, ended) for ended in (False, True)] for success in (False, True)]
TRIAL_STEPS = 10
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
    _constant_fields: dict[str, Any] = {}

    def __init__(self, task: str, settings: SceneSettings, env: Any) -> None:
        super().__init__(task, settings)
        self.env = env
        self.own_pictures = spaces.pictures(env.observation_space)
        self.details = {OWN_PICTURES: ", ".join(self.own_pictures)} if self.own_pictures else {}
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
        fields = self._constant_fields.copy()
        for name, value in self._fields.items():
            fields[name] = value if isinstance(value, str) else value.copy()
        return fields

    def state(self) -> Array:
        arrays = self._views.copy()
        for name in self._digested:
            arrays.append(self._fields[name].ravel())
        return np.concatenate(arrays)

    def idle_action(self) -> Array:
        return self.zero_action()

    def zero_action(self) -> Array:
        return spaces.zero_action(self.env.action_space)

    @property
    def idle_rule(self) -> str:
        return "zeros" if spaces.is_centred(self.env.action_space) else "first"

    def control_period(self) -> float | None:
        if self.simulation:
            began = self.simulation.data.time
            self.step(self.stand_in(self.idle_action()))
            return float(self.simulation.data.time - began) or None
        rate = self.env.metadata.get("render_fps")
        return 1 / rate if rate else None

    def action_widths(self) -> Array:
        return spaces.widths(self.env.action_space)

    def lagging(self) -> list[str]:
        if not (self.simulation and self.can_recompute):
            return []
        self.reset(self._start)
        found = ["start"] if self._lags() else []
        for _ in range(TRIAL_STEPS):
            try:
                ended = self.step(self._trial_action()).ended
            except Exception:  # No policy may ever take these actions, so this refuses nothing.
                break
            if self._lags():
                return [*found, "later"]
            if ended:
                break
        return found

    def _lags(self) -> bool:
        assert self.simulation
        stale = recompute(self.env)
        self.simulation.forward()
        return not all(
            np.array_equal(stale[name], new) for name, new in recompute(self.env).items()
        )

    def _trial_action(self) -> Array:
        return self.zero_action() + (0.5 if self.env.action_space.dtype.kind == "f" else 0)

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
        action = self._cast(self._trial_action())
        with keeping_global_generators(), self._spare() as spare:
            return can_recompute(spare, self._start.seed, dict(self._start.params) or None, action)

    @contextmanager
    def _reobserving(self) -> Iterator[None]:
        if not self.can_recompute:
            yield
            return
        assert self.simulation
        self.simulation.forward()  # Or fields that lag the state would seem changed by the edit.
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
