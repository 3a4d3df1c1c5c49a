"""The action that keeps a robosuite robot where it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import mujoco
import numpy as np

from jostle.scenes.robosuite.states import axis_angle
from jostle.scenes.scene import Array


class Held(np.ndarray[Any, Any]):
    """An idle action, marked so that the scene can tell it from a policy's with the same values."""


def solved_parts(robot: Any) -> list[Any]:
    """The controllers that inverse kinematics drives, which no action can keep still.

    A whole-body solver pulls the joints towards its favourite posture. IK_POSE takes the angles
    that it has solved for as offsets.
    """
    controllers = getattr(robot, "part_controllers", {})  # robosuite 1.4 has none.
    composite = getattr(robot, "composite_controller", None)
    config: dict[str, Any] = {}
    if composite and hasattr(composite, "joint_action_policy"):
        config = composite.composite_controller_specific_config
    return [
        controller
        for part, controller in controllers.items()
        if controller.name == "IK_POSE" or part in config.get("actuation_part_names", ())
    ]


def joint_angles(controller: Any) -> Array:
    return np.array(controller.sim.data.qpos[controller.qpos_index])


@contextmanager
def holding(angles: dict[Any, Array]) -> Iterator[None]:
    """Make some controllers keep their joints at the given angles, whatever they are told."""
    for controller, goal in angles.items():
        if hasattr(controller, "goal_qpos"):
            controller.goal_qpos = goal
            if controller.interpolator:
                controller.interpolator.set_goal(goal)
        else:
            controller.set_goal(np.zeros(controller.control_dim))
        controller.set_goal = lambda action: None
    try:
        yield
    finally:
        for controller in angles:
            del controller.set_goal


def idle_action(robot: Any) -> Array:
    """Zeros, except for absolute targets and for gains that are part of the action."""
    action = np.zeros(robot.action_dim)
    composite = getattr(robot, "composite_controller", None)
    if composite is None:  # robosuite 1.4
        return action
    splits = composite._action_split_indexes
    if solver := getattr(composite, "joint_action_policy", None):
        action[: solver.control_dim] = _whole_body_targets(solver)
        splits = composite._whole_body_controller_action_split_indexes
        splits = {part: span for part, span in splits.items() if span[0] >= solver.control_dim}
    for part, (start, end) in splits.items():
        controller = composite.part_controllers[part]
        gains = _gains(controller)
        action[start : start + len(gains)] = gains
        is_absolute = getattr(controller, "input_type", "delta") == "absolute"
        if is_absolute and controller.name != "IK_POSE":
            start += len(gains)
            action[start:end] = _target_here(composite, controller)[: end - start]
    return action


def _gains(controller: Any) -> list[float]:
    """The gains in a variable-impedance action: the present stiffness, critically damped."""
    mode = getattr(controller, "impedance_mode", "fixed")
    if mode == "fixed":
        return []
    return [1.0] * len(controller.kp) * (mode == "variable") + list(controller.kp)


def _target_here(composite: Any, controller: Any) -> Array:
    data = controller.sim.data
    if not controller.name.startswith("OSC"):
        return joint_angles(controller)
    position = data.get_site_xpos(controller.ref_name)
    rotation = data.get_site_xmat(controller.ref_name)
    if controller.input_ref_frame == "base":
        origin, axes = composite.get_controller_base_pose(controller.part_name)
        position, rotation = axes.T @ (position - origin), axes.T @ rotation
    return _pose(position, rotation)


def _whole_body_targets(solver: Any) -> Array:
    """A pose for each hand, as robosuite's inverse kinematics takes it."""
    targets = []
    for site in map(solver.full_model_data.site, solver.site_ids):
        pose = np.eye(4)
        if solver.input_action_repr == "absolute":
            pose[:3, :3], pose[:3, 3] = site.xmat.reshape(3, 3), site.xpos
            pose = solver.transform_pose(pose, "world", solver.input_ref_frame)
        targets.append(_pose(pose[:3, 3], pose[:3, :3], as_quaternion=solver.rot_dim == 4))
    return np.concatenate(targets)


def _pose(position: Array, rotation: Array, as_quaternion: bool = False) -> Array:
    quaternion = np.zeros(4)
    mujoco.mju_mat2Quat(quaternion, rotation.ravel())
    turn = quaternion if as_quaternion else axis_angle(np.roll(quaternion, -1), "canonical")
    return np.concatenate([position, turn])
