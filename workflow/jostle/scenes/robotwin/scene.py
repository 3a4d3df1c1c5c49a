"""The `robotwin` backend."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from jostle.errors import JostleError, options
from jostle.scenes.handling import Objective
from jostle.scenes.robotwin.checkout import Checkout
from jostle.scenes.robotwin.seeds import Seeds
from jostle.scenes.sapien.actuators import limit_actuators
from jostle.scenes.sapien.library import render
from jostle.scenes.sapien.parts import make_parts
from jostle.scenes.sapien.scene import SapienScene
from jostle.scenes.sapien.vulkan import offer_lavapipe
from jostle.scenes.sapien.watch import LIFTED
from jostle.scenes.sapien.world import ROOM, Arm, Finger, World, is_free
from jostle.scenes.scene import Array, Outcome, Picture, SceneSettings, Start, as_success
from jostle.scenes.wordings import Wordings

SIDES = ("left", "right")


class RobotwinScene(SapienScene):
    """A RoboTwin task. An action is the left arm's joints and opening, then the right's."""

    params = ()

    def __init__(self, task: str, settings: SceneSettings) -> None:
        super().__init__(task, settings)
        self._checkout = checkout = Checkout(task, settings.options)
        offer_lavapipe()
        self._env = checkout.make_task()
        self._seeds = Seeds(checkout, self._env)
        self._episodes = 0
        self.step_limit = checkout.step_limit
        self.action_size = sum(
            len(checkout.arguments[f"{side}_embodiment_config"]["arm_joints_name"][place]) + 1
            for place, side in enumerate(SIDES)
        )
        self.parts = [*make_parts(self), Wordings(task, settings, checkout.wordings)]

    def reset(self, start: Start) -> None:
        self.close()
        env = self._env
        with self._inside(start.number):
            self._seed, slots = self._seeds.set_up(start.number)
            env.set_instruction(instruction=self._checkout.choose_instruction(slots, self._seed))
        env.step_lim = self.max_steps
        self.ray_traced = render.get_camera_shader_dir().endswith("rt")
        self.world = World(env.scene, {side: self._arm(side) for side in SIDES}, self._cameras())
        limit_actuators(self.world, self.settings.actuator_limits)
        loose = filter(is_free, self.world.bodies.values())
        self._heights = [(body, body.entity.pose.p[2]) for body in loose]

    def observe(self) -> dict[str, Any]:
        return {
            "states": self.idle_action(),
            "instruction": self._env.get_instruction(),
            **{f"{side}_endpose": np.array(self._env.get_arm_pose(side), float) for side in SIDES},
        }

    def step(self, action: Array) -> Outcome:
        # RoboTwin ignores actions after a success, and with `success_at: end` more may come.
        self._env.eval_success = False
        with self._inside(self._seed, self._env.take_action_cnt):
            self._env.take_action(np.array(action))
        return Outcome(bool(self._env.eval_success))

    def idle_action(self) -> Array:
        """The drives' targets, which are also what RoboTwin shows a policy as its state."""
        robot = self._env.robot
        return np.array(
            [*robot.get_left_arm_jointState(), *robot.get_right_arm_jointState()], float
        )

    def at_goal(self) -> bool:
        # Some tasks note a success when asked, and asking must change nothing.
        attributes = dict(vars(self._env))
        try:
            return as_success(self._env.check_success() or False, "The task's `check_success()`")
        finally:
            vars(self._env).update(attributes)

    def objective(self) -> Objective:
        """RoboTwin doesn't say which objects are the task's, so all are taken to be."""
        world = self.world
        things = {
            name: body
            for name, body in world.bodies.items()
            if body.entity.name not in ROOM and not world.in_robot(body)
        }
        loose = [name for name, body in things.items() if is_free(body)]
        return Objective(loose, equipment=list(things), is_known=False)

    def grasped(self) -> bool:
        return any(self.world.holders(body) for body, _ in self._heights)

    def lifted(self) -> bool:
        return any(body.entity.pose.p[2] > height + LIFTED for body, height in self._heights)

    def reserved(self) -> list[Array]:
        areas = self._env.prohibited_area
        return [np.array([[x0, y0, 0], [x1, y1, 0]], float) for x0, y0, x1, y1 in areas]

    def command_opening(self, arm: str, opening: float) -> None:
        setattr(self._env.robot, f"{arm}_gripper_val", opening)

    def sync_renderer(self) -> None:
        robot = self._env.robot
        poses = robot.left_camera.entity.pose, robot.right_camera.entity.pose
        self._env.cameras.update_wrist_camera(*poses)
        super().sync_renderer()

    def render(self, camera: str) -> Picture:
        if not self._checkout.arguments.get("apply_sensor_noise"):
            return super().render(camera)
        # The checkout adds its own noise only here, where it renders every camera.
        with self._inside(self._seed, self._env.take_action_cnt):
            return np.array(self._env.get_obs()["observation"][camera]["rgb"], dtype=np.uint8)

    def close(self) -> None:
        if hasattr(self, "world"):
            super().close()
            self._episodes += 1
            every = self._checkout.arguments.get("clear_cache_freq") or 1
            self._env.close_env(clear_cache=self._episodes % every == 0)

    @contextmanager
    def _inside(self, *seed: int) -> Iterator[None]:
        """Run RoboTwin's code with the global generators seeded, then restore the policy's."""
        numpy_state, python_state = np.random.get_state(), random.getstate()
        np.random.seed(seed)
        random.seed(str(seed))
        try:
            with self._checkout.entered():
                yield
        finally:
            np.random.set_state(numpy_state)
            random.setstate(python_state)

    def _arm(self, side: str) -> Arm:
        joints, gripper, (shut, wide) = (
            getattr(self._env.robot, f"{side}_{name}")
            for name in ("arm_joints", "gripper", "gripper_scale")
        )
        fingers = [
            Finger(joint, shut * scale + offset, wide * scale + offset)
            for joint, scale, offset in gripper
        ]
        return Arm(joints, fingers)

    def _cameras(self) -> dict[str, Any]:
        rig = self._env.cameras
        found = dict(zip(rig.static_camera_name, rig.static_camera_list, strict=True))
        if rig.collect_wrist_camera:
            found |= {"left_camera": rig.left_camera, "right_camera": rig.right_camera}
        for name, size in self.settings.cameras.items():
            if name not in found:
                raise JostleError(f"This scene has no camera '{name}'. {options(name, found)}")
            width, height = found[name].width, found[name].height
            if (size["width"], size["height"]) != (width, height):
                raise JostleError(
                    f"RoboTwin's task config makes '{name}' {width} × {height}. Give it "
                    f"{{width: {width}, height: {height}}}, or change the camera's type there."
                )
        return {name: found[name] for name in self.settings.cameras}
