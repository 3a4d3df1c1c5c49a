"""What a Gymnasium environment offers as a scene, whether a study made it or a user wraps it."""

import functools
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from jostle.errors import JostleError
from jostle.scenes.gymnasium import spaces
from jostle.scenes.gymnasium.dm_control import current_observation, physics_of
from jostle.scenes.gymnasium.reobserving import can_recompute, patched, recompute, wrappers
from jostle.scenes.scene import OWN_PICTURES, UNREACHED, Array, Outcome, Scene, SceneSettings, Start
from jostle.seeding import keeping_global_generators

if TYPE_CHECKING:
    from jostle.scenes.mujoco.dm_control import PhysicsRenderer, View
    from jostle.scenes.mujoco.renderer import Renderer
    from jostle.scenes.mujoco.simulation import Simulation

# Made once: a step of a small environment takes only tens of microseconds.
OUTCOMES = [[Outcome(success, ended) for ended in (False, True)] for success in (False, True)]
TRIAL_STEPS = 10
CANT_REOBSERVE = (
    "the policy wouldn't see the move on its step, since the environment's `_get_obs()`, or its "
    "dm_control task, and its ObservationWrappers don't give its observation"
)


class EnvironmentScene(Scene, ABC):
    """The fields, actions and MuJoCo parts of `env`. A subclass resets and steps it."""

    simulation: "Simulation | None" = None
    renderer: "Renderer | None" = None
    views: "dict[str, View]" = {}
    """The fields that dm_control draws, each with what it shows."""
    _dm_control: "PhysicsRenderer | None" = None
    _digests_dm_control = False
    """Whether digests cover a dm_control simulation's state. Stored ones cover the fields alone."""
    _start = Start(0, 0, {})
    _fields: dict[str, Any]
    _constant_fields: dict[str, Any] = {}

    def __init__(self, task: str, settings: SceneSettings, env: Any) -> None:
        super().__init__(task, settings)
        self.env = env
        self.own_pictures = spaces.pictures(env.observation_space)
        self.details = {OWN_PICTURES: ", ".join(self.own_pictures)} if self.own_pictures else {}
        self._offer_parts()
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
        if self.simulation and self.simulation.data is _model_and_data(self.env)[1]:
            # Not every environment clears it, and it changes the solver's rounding.
            self.simulation.data.qacc_warmstart[:] = 0
        observation, info = self.env.reset(seed=start.seed, options=dict(start.params) or None)
        self._fields = spaces.as_fields(observation)
        self._attach(self.env)
        simulation = self.simulation if self._digests_dm_control or not self._dm_control else None
        self._digested = spaces.digested(self._fields, has_state=simulation is not None)
        self._state_views: list[Array] = simulation.state_views if simulation else [np.zeros(0)]
        return observation, info

    def _attach(self, env: Any) -> None:
        """Adopt the environment's simulator, which a reset may have replaced."""
        if self.simulation:
            self.simulation.attach(*_model_and_data(env))
        if self._dm_control:
            self._dm_control.attach(physics_of(env))

    def observe(self) -> dict[str, Any]:
        fields = self._constant_fields.copy()
        for name, value in self._fields.items():
            fields[name] = value if isinstance(value, str) else value.copy()
        return fields

    def state(self) -> Array:
        arrays = self._state_views.copy()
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
        if self._dm_control or not (self.simulation and self.can_recompute):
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

    def _offer_parts(self) -> None:
        if _model_and_data(self.env):
            self._offer_mujoco()
        elif self.settings.actuator_limits:
            raise JostleError(f"'{self.task}' has no MuJoCo model. Remove `actuator_limits`.")

    def _offer_mujoco(self) -> None:
        from jostle.scenes.mujoco.actuators import MujocoActuators
        from jostle.scenes.mujoco.bodies import MujocoBodies
        from jostle.scenes.mujoco.optics import visual_parts
        from jostle.scenes.mujoco.renderer import Renderer
        from jostle.scenes.mujoco.simulation import Simulation

        is_dm_control = not _has_mujoco(self.env)
        # On dm_control, `around_change` observes again after every kind of change.
        reobserving = nullcontext if is_dm_control else self._reobserving
        self.simulation = Simulation(self.settings.actuator_limits, reobserving)
        self._attach(self.env)
        if is_dm_control:
            self.renderer, cameras = self._follow_dm_control(self.simulation)
        else:
            own = getattr(self.env.unwrapped, "mujoco_renderer", None)
            free = getattr(own, "default_cam_config", None) or {}
            self.renderer = Renderer(self.simulation, self.settings.cameras, free_camera=free)
            cameras = list(self.settings.cameras)
            if self.own_pictures:
                self.details = {**self.details, UNREACHED: ", ".join(self.own_pictures)}
        self.parts = [
            MujocoActuators(self.simulation),
            MujocoBodies(self.simulation, lambda: None if self.can_recompute else CANT_REOBSERVE),
            *visual_parts(self.renderer, cameras),
        ]

    def _follow_dm_control(self, simulation: "Simulation") -> "tuple[Renderer, list[str]]":
        """A renderer, and the model's cameras that `cameras` lists or the observation shows."""
        from jostle.scenes.mujoco.dm_control import PhysicsRenderer
        from jostle.scenes.mujoco.renderer import FREE_CAMERA

        listed = self.settings.cameras
        if len(listed) == 1 and not listed.keys() <= {*simulation.names("camera"), FREE_CAMERA}:
            listed = {}  # One camera of any other name is the environment's `render()`.
        self._dm_control = renderer = PhysicsRenderer(simulation, listed)
        self._attach(self.env)
        with suppress(AttributeError, TypeError, ValueError):  # As in `can_recompute`.
            self.views = renderer.follow(lambda: spaces.as_fields(current_observation(self.env)))
        return renderer, list({*listed, *(view.camera for view in self.views.values())})

    @contextmanager
    def around_change(self) -> Iterator[None]:
        if not (self._dm_control and self.simulation):
            yield
            return
        with self._reobserving():
            yield
            # dm_control's step begins with the masses and contacts that its last one ended with.
            self.simulation.forward()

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


def _model_and_data(env: Any) -> tuple[Any, ...]:
    """MuJoCo's own, from the environment or from its dm_control physics. Empty without MuJoCo."""
    if _has_mujoco(env):
        return env.unwrapped.model, env.unwrapped.data
    physics = physics_of(env)
    return (physics.model.ptr, physics.data.ptr) if physics else ()


def _has_mujoco(env: Any) -> bool:
    mujoco = sys.modules.get("mujoco")
    return (
        mujoco is not None
        and isinstance(getattr(env.unwrapped, "model", None), mujoco.MjModel)
        and isinstance(getattr(env.unwrapped, "data", None), mujoco.MjData)
    )
