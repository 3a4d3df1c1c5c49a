"""A robosuite task as a scene."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from jostle.scenes.handling import Objective
from jostle.scenes.mujoco.actuators import MujocoActuators
from jostle.scenes.mujoco.bodies import MujocoBodies
from jostle.scenes.mujoco.optics import visual_parts
from jostle.scenes.mujoco.renderer import Renderer
from jostle.scenes.mujoco.simulation import Simulation
from jostle.scenes.robosuite import lean
from jostle.scenes.robosuite.arms import RobosuiteArms, gripper_ranges
from jostle.scenes.robosuite.building import make_environment, switch
from jostle.scenes.robosuite.idle import Held, holding, idle_action, joint_angles, solved_parts
from jostle.scenes.robosuite.layout import RobosuiteLayout, has_table
from jostle.scenes.robosuite.objectives import objective
from jostle.scenes.robosuite.objects import TaskObjects
from jostle.scenes.robosuite.reobserving import lags, resample, updating_what_changes
from jostle.scenes.robosuite.states import CONVENTIONS, robot_states
from jostle.scenes.robosuite.watch import RobosuiteWatch, grippers
from jostle.scenes.robosuite.wordings import WORDINGS
from jostle.scenes.scene import (
    PICTURE_PREFIX,
    Array,
    Outcome,
    Picture,
    Scene,
    SceneSettings,
    Start,
    as_success,
)
from jostle.scenes.wordings import Wordings

DRIFT_STEPS = 5
# robosuite's tasks come without any wording.
INSTRUCTIONS = {
    "Door": "open the door",
    "Lift": "pick up the cube",
    "NutAssembly": "put each nut on its peg",
    "NutAssemblyRound": "put the round nut on the round peg",
    "NutAssemblySingle": "put the nut on its peg",
    "NutAssemblySquare": "put the square nut on the square peg",
    "PickPlace": "put each object in its bin",
    "PickPlaceBread": "put the bread in its bin",
    "PickPlaceCan": "put the can in its bin",
    "PickPlaceCereal": "put the cereal in its bin",
    "PickPlaceMilk": "put the milk in its bin",
    "PickPlaceSingle": "put the object in its bin",
    "Stack": "stack the red cube on the green cube",
    "ToolHang": "put the hook in the stand and hang the wrench on it",
    "TwoArmHandover": "hand the hammer to the other arm",
    "TwoArmLift": "lift the pot by both handles",
    "TwoArmPegInHole": "put the peg through the hole",
    "TwoArmTransport": "put the trash in its bin and the hammer in the target bin",
    "Wipe": "wipe the table clean",
}


class RobosuiteScene(Scene):
    """A robosuite task. A benchmark on robosuite overrides `build`, `reset` and `instruction`."""

    wordings = WORDINGS

    def __init__(self, task: str, settings: SceneSettings) -> None:
        super().__init__(task, settings)
        self.simulation = Simulation(settings.actuator_limits, self._reobserving)
        self.env = self.build()
        self._attach()
        self._as_built = self.simulation.snapshot()
        self.renderer = Renderer(
            self.simulation, settings.cameras, fast=switch(settings.options, "fast_rendering")
        )
        self.renderer.options.geomgroup[0] = self.env.render_collision_mesh
        self.renderer.options.geomgroup[1] = self.env.render_visual_mesh
        commanded = dict(
            item for robot in self.env.robots for item in gripper_ranges(robot).items()
        )
        self.parts = [
            MujocoActuators(self.simulation, commanded),
            MujocoBodies(self.simulation),
            RobosuiteArms(self.env, self.simulation),
            Wordings(task, settings, self.wordings.get(task)),
            *visual_parts(self.renderer, list(settings.cameras)),
        ]
        if layout := self.make_layout():
            # Last, so that it is restored first: the others must find the model without props.
            self.parts.append(layout)
        self.action_size = self.env.action_dim
        self.step_limit = self.env.horizon
        self.params = self.objects.params()
        self.events = self.objects.events()
        self.milestones = self.objective().milestones
        wanted = switch(settings.options, "fast_controller")
        self._why_stock = self.why_stock() if wanted else "the scene asks for it"
        self.details = {"controller": f"stock: {self._why_stock}" if self._why_stock else "lean"}

    def build(self) -> Any:
        """The environment, with no renderer of its own."""
        return make_environment(self.task, self.settings.options)

    def make_layout(self) -> RobosuiteLayout | None:
        if not has_table(self.simulation.model):
            return None
        return RobosuiteLayout(self.env, self.simulation, self._resume)

    def why_stock(self) -> str | None:
        """Why the environment must take its own step, or None if it has a `lean_step`."""
        return lean.why_stock(self.env)

    def lean_step(self) -> Callable[[Array], Any]:
        return lean.LeanStep(self.env)

    def reset(self, start: Start) -> None:
        self.env.rng.bit_generator.state = np.random.PCG64(start.seed).state
        self.reset_environment()
        if start.params:
            self.objects.place(start.params)
            resample(self.env, self.simulation)
            self._fields = self.env._get_observations()

    @property
    def instruction(self) -> str:
        name = type(self.env).__name__
        return INSTRUCTIONS.get(name) or re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()

    def reset_environment(self) -> None:
        # A soft reset keeps the model, with all that the task itself wrote there last time.
        self.simulation.restore()
        self._as_built.restore()
        # robosuite 1.4 also keeps each gripper's last command.
        for robot in self.env.robots:
            for gripper in grippers(robot):
                gripper.current_action = np.zeros(gripper.dof)
        self._fields = self.env.reset()
        self._reward: float | None = None
        self._info: Mapping[str, Any] = {}
        self._held_angles: dict[Any, Array] = {}
        self._resume()

    def _resume(self) -> None:
        self._attach()
        self._step: Callable[[Array], Any] = self.env.step if self._why_stock else self.lean_step()

    def observe(self) -> dict[str, Any]:
        return {
            "states": robot_states(self._fields, self.settings.state),
            "instruction": self.instruction,
            **{name: np.array(value) for name, value in self._fields.items()},
        }

    def step(self, action: Array) -> Outcome:
        # An effect that has changed the idle action has made it an ordinary one.
        if isinstance(action, Held) and np.array_equal(action, self._idle):
            parts = self._solved_parts()
            self._held_angles = self._held_angles or {part: joint_angles(part) for part in parts}
        else:
            self._held_angles = {}
        with holding(self._held_angles):
            result = self.simulation.advance(self._step, np.array(action))
        self._fields, self._reward, ended, self._info = result
        return Outcome(self.at_goal(), bool(ended))

    def reward(self) -> float | None:
        return None if self._reward is None else float(self._reward)

    def info(self) -> Mapping[str, Any]:
        return self._info

    def objective(self) -> Objective:
        """What the task asks in the current episode."""
        return objective(self.env)

    def watch(self) -> RobosuiteWatch:
        return RobosuiteWatch(self.env, self.simulation, self.objective())

    def state(self) -> Array:
        return np.concatenate(self._state_views)

    def render(self, camera: str) -> Picture:
        return self.renderer.render(camera)

    def at_goal(self) -> bool:
        return as_success(self.env._check_success(), "The task's `_check_success()`")

    def idle_action(self) -> Array:
        self._idle = np.concatenate([idle_action(robot) for robot in self.env.robots])
        return self._idle.copy().view(Held if self._solved_parts() else np.ndarray)

    @property
    def idle_rule(self) -> str:
        return "hold" if self._solved_parts() else "own"

    def idle_drift(self) -> float:
        hands = [
            name for name in self._fields if re.fullmatch(r"robot\d+_(left_|right_)?eef_pos", name)
        ]
        start, action = self.observe(), self.idle_action()
        for _ in range(DRIFT_STEPS):
            self.step(action)
        return max((math.dist(start[hand], self._fields[hand]) for hand in hands), default=0.0)

    def control_period(self) -> float:
        return float(self.env.control_timestep)

    def action_widths(self) -> Array:
        return np.array(np.ptp(self.env.action_spec, axis=0), dtype=float)

    def lagging(self) -> list[str]:
        self.reset(Start(0, 0, {}))
        return ["start", "later"] if lags(self.env, self.simulation) else ["later"]

    def happened(self, event: str) -> bool:
        if event not in self.events:
            return super().happened(event)
        return bool(self.objects.grasped() if event == "grasped" else self.objects.lifted())

    def alternatives(self, field: str) -> dict[str, list[str]]:
        if field == "states":
            return {"state": list(CONVENTIONS)}
        return self.renderer.alternatives(field)

    def alternative(self, field: str, kind: str, name: str) -> Any:
        if kind == "state":
            return robot_states(self._fields, name)
        return self.renderer.render(name, size_of=field.removeprefix(PICTURE_PREFIX))

    def close(self) -> None:
        self.renderer.close()
        self.env.close()

    def _attach(self) -> None:
        self.simulation.attach(self.env.sim.model._model, self.env.sim.data._data)
        self.objects = TaskObjects(self.env, self.simulation)
        self._state_views = [*self.simulation.state_views, *self.objects.fixed_poses()]

    @contextmanager
    def _reobserving(self) -> Iterator[None]:
        with updating_what_changes(self.env, self.simulation):
            yield
        self._fields = self.env._get_observations()
        self._held_angles = {}

    def _solved_parts(self) -> list[Any]:
        return [part for robot in self.env.robots for part in solved_parts(robot)]
