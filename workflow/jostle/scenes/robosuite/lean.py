"""robosuite's step for operational-space arms, without its overhead in each substep.

robosuite's own controllers still turn each action into a goal, and its own compiled functions do
the heavy algebra, so the trajectory is the same to the last bit.
"""

import math
from typing import Any

import mujoco
import numpy as np
import robosuite
from robosuite.utils import control_utils as law

from jostle.scenes.mujoco.bodies import is_dynamic
from jostle.scenes.scene import Array

CHECKED_VERSIONS = ("1.5.2",)


def why_stock(env: Any) -> str | None:
    """Why this environment must take robosuite's own step, or None if it needn't."""
    if robosuite.__version__ not in CHECKED_VERSIONS:
        return f"the lean path wasn't checked against robosuite {robosuite.__version__}"
    # Wipe's success reads the force history that only robosuite's own step keeps.
    if not type(env).__module__.startswith("robosuite.") or type(env).__name__ == "Wipe":
        return "the task may read the robot's history"
    substeps = env.control_timestep / env.model_timestep
    if not env.lite_physics or not math.isclose(substeps, int(substeps)):
        return "it needs lite_physics, and a whole number of substeps in a step"
    for robot in env.robots:
        kinds = type(robot).__name__, type(robot.composite_controller).__name__
        if kinds != ("FixedBaseRobot", "CompositeController"):
            return f"{robot.name} has a moving base or a whole-body controller"
        for part, controller in robot.part_controllers.items():
            if not (_is_plain_arm if part in robot.arms else _is_plain_gripper)(controller):
                return f"the controller of '{part}' has no lean form"
    return None


def _is_plain_arm(controller: Any) -> bool:
    if type(controller).__name__ != "OperationalSpaceController":
        return False
    model = controller.sim.model._model
    base = model.site(f"{controller.naming_prefix}{controller.part_name}_center")
    return (
        controller.interpolator_pos is None
        and controller.interpolator_ori is None
        and not is_dynamic(model, base.bodyid[0])
        and all(np.diff(controller.qpos_index) == 1)
        and all(np.diff(controller.qvel_index) == 1)
    )


def _is_plain_gripper(controller: Any) -> bool:
    return type(controller).__name__ == "SimpleGripController" and controller.interpolator is None


class Arm:
    """One arm's torque law, on views of MuJoCo's arrays and the controller's own buffers.

    Each product has the shapes, the memory order and the place in the sum that it has in robosuite,
    since a mesh contact turns a difference in the last bit into one of 1e-7 within a step.
    """

    def __init__(self, controller: Any, actuators: list[int], model: Any, data: Any) -> None:
        self.controller, self.model, self.data = controller, model, data
        self.actuators = np.array(actuators)
        self.site = model.site(controller.ref_name).id
        dofs = slice(controller.qvel_index[0], controller.qvel_index[-1] + 1)
        self.qpos = data.qpos[controller.qpos_index[0] : controller.qpos_index[-1] + 1]
        self.qvel, self.bias, self.ctrl = data.qvel[dofs], data.qfrc_bias[dofs], data.ctrl
        self.position = data.site_xpos[self.site]
        self.rotation = data.site_xmat[self.site].reshape(3, 3)
        self.all_qvel, self.sparse_inertia = data.qvel, data.qM
        self.all_inertia, all_jacobian = np.zeros((model.nv,) * 2), np.zeros((6, model.nv))
        self.inertia, self.jacobian = self.all_inertia[dofs, dofs], all_jacobian[:, dofs]
        self.linear, self.angular = all_jacobian[:3], all_jacobian[3:]
        self.twist, self.wanted, self.wrench = np.zeros((3, 6))
        self.jacobians = controller.J_full, controller.J_full[:3], controller.J_full[3:]
        self.twists, self.wants, self.wrenches = (
            (vector[:3], vector[3:]) for vector in (self.twist, self.wanted, self.wrench)
        )

    def read(self) -> None:
        """Read the arm's state into the controller, as its slower `update` would."""
        own = self.controller
        mujoco.mj_jacSite(self.model, self.data, self.linear, self.angular, self.site)
        mujoco.mj_fullM(self.model, self.all_inertia, self.sparse_inertia)
        self.linear.dot(self.all_qvel, self.twists[0])
        self.angular.dot(self.all_qvel, self.twists[1])
        own.J_full[...] = self.jacobian
        own.mass_matrix[...] = self.inertia
        own.ref_pos[...] = self.position
        own.ref_ori_mat[...] = self.rotation
        own.joint_pos, own.joint_vel = self.qpos, self.qvel

    def read_if_due(self) -> None:
        """Read the arm's state, except on the first step, where robosuite uses the reset's."""
        own = self.controller
        if own.new_update:
            self.read()
        else:
            self.twist[:] = *own.ref_pos_vel, *own.ref_ori_vel
        own.new_update = False

    def aim(self) -> None:
        """Read the goal that robosuite has just set, in the world's frame, and the limits."""
        own = self.controller
        self.goal_position, self.goal_rotation = own.goal_pos, own.goal_ori
        if own.input_ref_frame == "base":
            self.goal_position = own.origin_pos + np.dot(own.origin_ori, own.goal_pos)
            self.goal_rotation = np.dot(own.origin_ori, own.goal_ori)
        self.low, self.high = self.model.actuator_ctrlrange[self.actuators].T.copy()

    def drive(self) -> None:
        own, wanted, (force, torque) = self.controller, self.wanted, self.wants
        np.subtract(self.goal_position, own.ref_pos, force)
        torque[...] = law.orientation_error(self.goal_rotation, own.ref_ori_mat)
        wanted *= own.kp
        wanted -= self.twist * own.kd
        both, linear, angular, null_space = law.opspace_matrices(own.mass_matrix, *self.jacobians)
        if own.uncoupling:
            linear.dot(force, self.wrenches[0])
            angular.dot(torque, self.wrenches[1])
        else:
            both.dot(wanted, self.wrench)
        torques = own.J_full.T.dot(self.wrench)
        torques += self.bias
        torques += law.nullspace_torques(
            own.mass_matrix, null_space, own.initial_joint, own.joint_pos, own.joint_vel
        )
        self.ctrl[self.actuators] = np.minimum(np.maximum(torques, self.low), self.high)


class LeanStep:
    """A faster `env.step`, valid until the next reset, which replaces the controllers."""

    def __init__(self, env: Any) -> None:
        self.env = env
        self.model, self.data = env.sim.model._model, env.sim.data._data
        self.substeps = int(env.control_timestep / env.model_timestep)
        self.splits = np.cumsum([0, *(robot.action_dim for robot in env.robots)])
        self.arms, self.grippers = [], []
        for robot in env.robots:
            for part, controller in robot.part_controllers.items():
                actuators = robot._ref_actuators_indexes_dict[part]
                if part in robot.arms:
                    self.arms.append(Arm(controller, actuators, self.model, self.data))
                else:
                    self.grippers.append((controller, actuators))

    def __call__(self, action: Array) -> tuple[Any, float, bool, Any]:
        env, model, data = self.env, self.model, self.data
        mujoco.mj_step1(model, data)
        self._begin(action)
        mujoco.mj_step2(model, data)
        for _ in range(self.substeps - 1):
            mujoco.mj_step1(model, data)
            for arm in self.arms:
                arm.read()
                arm.drive()
            mujoco.mj_step2(model, data)
        env.timestep += 1
        env.cur_time += env.control_timestep
        return (env._get_observations(force_update=True), *env._post_action(action))

    def _begin(self, action: Array) -> None:
        for arm in self.arms:
            arm.read_if_due()
        for robot, start, end in zip(self.env.robots, self.splits, self.splits[1:], strict=False):
            robot.composite_controller.update_state()
            robot.composite_controller.set_goal(action[start:end])
        for arm in self.arms:
            arm.aim()
            arm.drive()
            arm.controller.new_update = True
        for controller, actuators in self.grippers:
            low, high = self.model.actuator_ctrlrange[actuators].T
            self.data.ctrl[actuators] = np.clip(controller.run_controller(), low, high)
