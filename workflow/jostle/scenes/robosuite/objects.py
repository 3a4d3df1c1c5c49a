"""A task's objects: where they start, and whether the robot holds one."""

import math
from typing import Any

import mujoco
import numpy as np

from jostle.errors import JostleError, options
from jostle.scenes.mujoco.bodies import free_pose
from jostle.scenes.mujoco.simulation import Simulation
from jostle.scenes.scene import Array

# A task with one object parks the others at (10, 10, 10).
PARKED_ABOVE = 5.0


class TaskObjects:
    def __init__(self, env: Any, simulation: Simulation) -> None:
        self._env, self._simulation = env, simulation
        self._objects = {item.name: item for item in env.model.mujoco_objects if item.contact_geoms}

    def params(self) -> list[str]:
        return [f"{name}_{axis}" for name in self._objects for axis in ("x", "y", "yaw")]

    def events(self) -> list[str]:
        if not self._objects:
            return []
        return ["grasped", "lifted"] if any(map(self._is_free, self._objects)) else ["grasped"]

    def place(self, params: dict[str, Any]) -> None:
        for param, value in params.items():
            if param not in self.params():
                known = options(param, self.params())
                raise JostleError(f"The scene has no param '{param}'. {known}")
            if isinstance(value, bool) or not isinstance(value, int | float):
                raise JostleError(f"The param '{param}' must be a number, not {value!r}.")
            name, _, axis = param.rpartition("_")
            position, quaternion = self._pose(name)
            if position[2] > PARKED_ABOVE:
                raise JostleError(f"'{name}' takes no part in this task. Remove '{param}'.")
            if axis != "yaw":
                position["xy".index(axis)] = value
            elif abs(value) > 2 * math.pi + 0.02:
                raise JostleError(f"The param '{param}' is in radians, so {value} is too large.")
            else:
                half_turn = value / 2 - math.atan2(quaternion[3], quaternion[0])
                turn = np.array([math.cos(half_turn), 0, 0, math.sin(half_turn)])
                mujoco.mju_mulQuat(quaternion, turn, quaternion.copy())

    def fixed_poses(self) -> list[Array]:
        """Views of the poses that are set in the model, and so are missing from `qpos`."""
        fixed = [name for name in self._objects if not self._is_free(name)]
        return [part for name in fixed for part in self._pose(name)]

    def grasped(self) -> list[str]:
        """The objects that both fingers of a gripper touch."""
        return [
            name
            for name, item in self._objects.items()
            if any(self._env._check_grasp(robot.gripper, item) for robot in self._env.robots)
        ]

    def lifted(self) -> list[str]:
        """The grasped objects that touch nothing but a robot."""
        model, contacts = self._simulation.model, self._simulation.data.contact
        roots = model.body_rootid[model.geom_bodyid[[contacts.geom1, contacts.geom2]]]
        robots = {self._root(robot.robot_model) for robot in self._env.robots}
        return [
            name
            for name in self.grasped()
            for root in [self._root(self._objects[name])]
            if self._is_free(name) and set(roots[:, (roots == root).any(0)].flat) <= {root, *robots}
        ]

    def _root(self, item: Any) -> int:
        body = self._simulation.index("body", item.root_body)
        return int(self._simulation.model.body_rootid[body])

    def _free_pose(self, name: str) -> Array | None:
        simulation = self._simulation
        return free_pose(simulation.model, simulation.data, self._root(self._objects[name]))

    def _is_free(self, name: str) -> bool:
        return self._free_pose(name) is not None

    def _pose(self, name: str) -> tuple[Array, Array]:
        if (pose := self._free_pose(name)) is not None:
            return pose[:3], pose[3:]
        body = self._simulation.model.body(self._objects[name].root_body)
        return body.pos, body.quat
