"""robosuite's step for operational-space arms, without its overhead in each substep.

robosuite's own controllers still turn each action into a goal, and the trajectory is the same to
the last bit.
"""

import math
from itertools import compress
from typing import Any

import mujoco
import numpy as np

from jostle.scenes.mujoco.bodies import is_dynamic
from jostle.scenes.robosuite.library import robosuite
from jostle.scenes.robosuite.torques import CAN_COMPILE, Arm, has_plain_joints
from jostle.scenes.scene import Array

CHECKED_VERSIONS = ("1.5.2",)


def why_not_installed(checked_versions: tuple[str, ...]) -> str | None:
    """Why this installation has no lean path, or None if it has."""
    if robosuite.__version__ not in checked_versions:
        return f"the lean path wasn't checked against robosuite {robosuite.__version__}"
    return None if CAN_COMPILE else "the lean path needs Numba, and a NumPy with OpenBLAS or MKL"


def why_stock(env: Any) -> str | None:
    """Why this environment must take robosuite's own step, or None if it needn't."""
    if reason := why_not_installed(CHECKED_VERSIONS):
        return reason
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
    return has_plain_joints(controller) and not is_dynamic(model, base.bodyid[0])


def _is_plain_gripper(controller: Any) -> bool:
    return type(controller).__name__ == "SimpleGripController" and controller.interpolator is None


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
                    self.arms.append(Arm(controller, controller.ref_name, actuators))
                else:
                    self.grippers.append((controller, np.array(actuators)))

    def __call__(self, action: Array) -> tuple[Any, float, bool, Any]:
        env, model, data = self.env, self.model, self.data
        mujoco.mj_step1(model, data)
        self._begin(action)
        mujoco.mj_step2(model, data)
        for _ in range(self.substeps - 1):
            mujoco.mj_step1(model, data)
            for arm in self.arms:
                arm.drive()
            mujoco.mj_step2(model, data)
        env.timestep += 1
        env.cur_time += env.control_timestep
        return (env._get_observations(force_update=True), *env._post_action(action))

    def _begin(self, action: Array) -> None:
        # After a reset, a controller acts on the state that it read then, for one substep.
        is_fresh = [arm.controller.new_update for arm in self.arms]
        for arm in compress(self.arms, is_fresh):
            own = arm.controller
            own.ref_pos[:], own.ref_ori_mat[:], own.new_update = arm.position, arm.rotation, False
        for controller, _ in self.grippers:
            controller.new_update = False  # It would read a state that it never uses.
        for robot, start, end in zip(self.env.robots, self.splits, self.splits[1:], strict=False):
            robot.composite_controller.update_state()
            robot.composite_controller.set_goal(action[start:end])
        for arm, fresh in zip(self.arms, is_fresh, strict=True):
            arm.aim(*_goal_in_the_world(arm.controller))
            if fresh:
                arm.drive()
                arm.controller.new_update = True
            else:
                self._run(arm.controller, arm.actuators)
        for controller, actuators in self.grippers:
            self._run(controller, actuators)

    def _run(self, controller: Any, actuators: Array) -> None:
        low, high = self.model.actuator_ctrlrange[actuators].T
        self.data.ctrl[actuators] = np.minimum(np.maximum(controller.run_controller(), low), high)


def _goal_in_the_world(own: Any) -> tuple[Array, Array]:
    if own.input_ref_frame != "base":
        return own.goal_pos, own.goal_ori
    return own.origin_pos + own.origin_ori.dot(own.goal_pos), own.origin_ori.dot(own.goal_ori)
