"""LIBERO's step without robosuite 1.4's overhead in each substep, and the same to the last bit."""

from typing import Any

import mujoco
import numpy as np

from jostle.scenes.robosuite.lean import why_not_installed
from jostle.scenes.robosuite.torques import Arm, has_plain_joints
from jostle.scenes.scene import Array

CHECKED_VERSIONS = ("1.4.0",)
CHECKED_MUJOCO = ("3.3.2",)
FINGER_DIRECTIONS = np.array([-1.0, 1.0])


def why_stock(env: Any) -> str | None:
    """Why this environment must take LIBERO's own step, or None if it needn't."""
    if reason := why_not_installed(CHECKED_VERSIONS):
        return reason
    if mujoco.__version__ not in CHECKED_MUJOCO:
        return f"the lean path wasn't checked against LIBERO on MuJoCo {mujoco.__version__}"
    robot, *others = env.robots
    parts = [type(part).__name__ for part in (robot.controller, robot.gripper, *others)]
    is_plain = parts == ["OperationalSpaceController", "PandaGripper"]
    if not (is_plain and has_plain_joints(robot.controller)):
        return "the robot isn't LIBERO's usual one"
    if env.sim.model._model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4:
        return "the integrator can't take a step in two halves"
    if len({each._sampling_timestep for each in env._observables.values()}) > 1:
        return "its sensors have different rates"
    return None


class LeanStep:
    """A faster `env.step`, valid until the next reset, which replaces the controller."""

    def __init__(self, env: Any) -> None:
        self.env = env
        self.model, self.data = env.sim.model._model, env.sim.data._data
        self.substeps = int(env.control_timestep / env.model_timestep)
        (robot,) = env.robots
        self.controller, self.gripper = robot.controller, robot.gripper
        self.arm = Arm(
            robot.controller, self.controller.eef_name, robot._ref_joint_actuator_indexes
        )
        self.fingers = np.array([self.model.actuator(name).id for name in self.gripper.actuators])
        self.sensors = [each for each in env._observables.values() if each.is_enabled()]

    def __call__(self, action: Array) -> Any:
        env, model, data, ctrl = self.env, self.model, self.data, self.data.ctrl
        if not self.controller.new_update:  # After a reset, it acts on the state that it read then.
            return env.step(action)
        # The sensors' clocks run together. They sample on the first substep after their period.
        first = self.sensors[0]
        clock, period = first._time_since_last_sample, first._sampling_timestep
        for substep, grip in enumerate(self._grips(action[-1])):
            # robosuite calls `mj_forward` twice before it sets the controls. All that is left of
            # that is the solver's warm start, which decides the last bits of the next solution.
            mujoco.mj_step1(model, data)
            mujoco.mj_fwdActuation(model, data)
            mujoco.mj_fwdAcceleration(model, data)
            mujoco.mj_fwdConstraint(model, data)
            mujoco.mj_fwdConstraint(model, data)
            if not substep:
                self._aim(action[:-1])
            self.arm.drive()
            ctrl[self.fingers] = grip
            mujoco.mj_step2(model, data)
            if first._sampled and clock + env.model_timestep < period:
                clock += env.model_timestep
            else:
                self._set_clocks(clock)
                env._update_observables()
                clock = first._time_since_last_sample
        self._set_clocks(clock)
        env.timestep += 1
        env.cur_time += env.control_timestep
        outcome = env._post_action(action)
        return (env._get_observations(), *outcome)

    def _aim(self, motion: Array) -> None:
        own, arm = self.controller, self.arm
        own.ee_pos, own.ee_ori_mat, own.new_update = arm.position.copy(), arm.rotation.copy(), False
        own.set_goal(motion)
        own.new_update = True
        arm.aim(own.goal_pos, own.goal_ori)

    def _grips(self, action: float) -> Array:
        """The fingers' controls for each substep. Their command moves a little on every one."""
        moves = np.empty((self.substeps + 1, 2))
        moves[0] = self.gripper.current_action
        moves[1:] = FINGER_DIRECTIONS * self.gripper.speed * np.sign(action)
        commands = moves.cumsum(axis=0)[1:].clip(-1.0, 1.0)
        self.gripper.current_action = commands[-1]
        low, high = self.model.actuator_ctrlrange[self.fingers].T
        controls: Array = 0.5 * (high + low) + 0.5 * (high - low) * commands
        return controls

    def _set_clocks(self, clock: float) -> None:
        for sensor in self.sensors:
            sensor._time_since_last_sample = clock
