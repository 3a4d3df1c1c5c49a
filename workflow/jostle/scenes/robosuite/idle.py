"""The action that keeps a robosuite robot where it is."""

from typing import Any

import mujoco
import numpy as np

from jostle.scenes.robosuite.states import axis_angle
from jostle.scenes.scene import Array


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
        if getattr(controller, "input_type", "delta") == "absolute":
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
        return np.array(data.qpos[controller.qpos_index])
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
