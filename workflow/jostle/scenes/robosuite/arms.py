"""The posture of robosuite's robots."""

import copy
from typing import Any, NamedTuple

import mujoco
import numpy as np

from jostle.scenes.arms import Arms
from jostle.scenes.mujoco.simulation import Simulation
from jostle.scenes.scene import Array

TOUCH = 1e-4
"""The depth, in metres, up to which a contact doesn't count as a collision."""


def gripper_ranges(robot: Any) -> dict[str, Array]:
    """The control range that robosuite maps an action onto, by the name of a gripper's actuator."""
    return {
        controller.sim.model.actuator_id2name(index): np.array([low, high])
        for part, controller in getattr(robot, "part_controllers", {}).items()
        if getattr(controller, "use_action_scaling", False) and part.endswith("gripper")
        for index, low, high in zip(
            robot._ref_actuators_indexes_dict[part], *controller.actuator_limits, strict=True
        )
    }


class Fingers(NamedTuple):
    gripper: Any
    coordinates: Any
    """The finger joints' indices in `qpos`."""
    shut: Array
    wide: Array
    opens: Array
    """The gripper's `current_action` when it is wide open."""


class RobosuiteArms(Arms):
    def __init__(self, env: Any, simulation: Simulation) -> None:
        self._env, self._simulation = env, simulation

    def names(self) -> list[str]:
        return list(self._arms())

    def angles(self, arm: str) -> Array:
        return np.array(self._simulation.data.qpos[self._arms()[arm][0].qpos_index])

    def limits(self, arm: str) -> Array:
        model = self._simulation.model
        joints = model.dof_jntid[self._arms()[arm][0].qvel_index]
        return np.where(model.jnt_limited[joints, None], model.jnt_range[joints], [-np.inf, np.inf])

    def set_angles(self, arm: str, angles: Array) -> None:
        controller = self._arms()[arm][0]
        with self._simulation.editing():
            self._simulation.data.qpos[controller.qpos_index] = angles
        controller.update_initial_joints(angles)
        controller.reset_goal()

    def opening(self, arm: str) -> float | None:
        if (fingers := self._fingers(arm)) is None:
            return None
        positions = self._simulation.data.qpos[fingers.coordinates]
        return float(np.mean((positions - fingers.shut) / (fingers.wide - fingers.shut)))

    def set_opening(self, arm: str, opening: float) -> None:
        if fingers := self._fingers(arm):
            positions = fingers.shut + opening * (fingers.wide - fingers.shut)
            with self._simulation.editing():
                self._simulation.data.qpos[fingers.coordinates] = positions
            fingers.gripper.current_action = (2 * opening - 1) * fingers.opens

    def collides(self) -> bool:
        model, data = self._simulation.model, self._simulation.scratch()
        mujoco.mj_collision(model, data)
        deep = data.contact.dist < -TOUCH
        geoms = [data.contact.geom1[deep], data.contact.geom2[deep]]
        roots = model.body_rootid[model.geom_bodyid[geoms]]
        robots = [model.body(robot.robot_model.root_body).rootid for robot in self._env.robots]
        return bool((np.isin(roots, robots).any(axis=0) & (roots[0] != roots[1])).any())

    def _arms(self) -> dict[str, tuple[Any, Any]]:
        """Each arm's controller and gripper. A reset replaces the controllers."""
        arms = {}
        for robot in self._env.robots:
            prefix = robot.robot_model.naming_prefix
            if hasattr(robot, "part_controllers"):
                for arm in robot.arms:
                    arms[prefix + arm] = robot.part_controllers[arm], robot.gripper[arm]
            else:  # robosuite 1.4
                arms[prefix + "right"] = robot.controller, robot.gripper
        return arms

    def _fingers(self, arm: str) -> Fingers | None:
        """The arm's fingers, or None for a linkage, which can't be posed without stepping."""
        model, gripper = self._simulation.model, self._arms()[arm][1]
        actuators = [model.actuator(name).id for name in gripper.actuators]
        joints = model.actuator_trnid[actuators, 0]
        if gripper.dof != 1 or sorted(joints) != sorted(model.joint(j).id for j in gripper.joints):
            return None
        trial = copy.copy(gripper)
        trial.current_action = np.zeros(1)
        opens = np.sign(trial.format_action(-np.ones(1))) * np.ones(len(joints))
        low, high = model.actuator_ctrlrange[actuators].T
        shut, wide = np.where(opens > 0, [low, high], [high, low])
        return Fingers(gripper, model.jnt_qposadr[joints], shut, wide, opens)
