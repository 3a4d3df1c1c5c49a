"""The action that keeps a robosuite robot where it is."""

from typing import Any

import mujoco
import numpy as np

from jostle.errors import JostleError
from jostle.scenes.robosuite.states import axis_angle
from jostle.scenes.scene import Array


def idle_action(robot: Any) -> Array:
    """Zeros, except for an arm that takes absolute targets."""
    action = np.zeros(robot.action_dim)
    composite = getattr(robot, "composite_controller", None)
    if composite is None:  # robosuite 1.4
        return action
    for arm in robot.arms:
        controller = composite.part_controllers[arm]
        impedance = getattr(controller, "impedance_mode", "fixed")
        if "WHOLE_BODY" in composite.name or impedance != "fixed":
            raise JostleError(
                f"No action is known to keep {robot.name} still under this controller. "
                "Use one with a fixed impedance for each arm, such as OSC_POSE."
            )
        if getattr(controller, "input_type", "delta") == "absolute":
            start, end = composite._action_split_indexes[arm]
            action[start:end] = _target_here(composite, controller)[: end - start]
    return action


def _target_here(composite: Any, controller: Any) -> Array:
    data = controller.sim.data
    if not controller.name.startswith("OSC"):
        return np.array(data.qpos[controller.qpos_index])
    position = data.get_site_xpos(controller.ref_name)
    rotation = data.get_site_xmat(controller.ref_name)
    if controller.input_ref_frame == "base":
        origin, axes = composite.get_controller_base_pose(controller.part_name)
        position, rotation = axes.T @ (position - origin), axes.T @ rotation
    quaternion = np.zeros(4)
    mujoco.mju_mat2Quat(quaternion, rotation.ravel())
    return np.concatenate([position, axis_angle(np.roll(quaternion, -1), "canonical")])
