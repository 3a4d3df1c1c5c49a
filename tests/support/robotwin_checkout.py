"""A folder laid out as a RoboTwin checkout, whose one task runs on real SAPIEN without assets."""

import json
import random
from types import SimpleNamespace

import numpy as np

from jostle.policies.tabletop import Expert
from jostle.scenes.sapien.library import physx, sapien
from jostle.scenes.sapien.tabletop import room
from jostle.scenes.sapien.tabletop.geometry import BASES, CAMERAS, FINGER_TRAVEL, TABLE_HEIGHT
from jostle.scenes.sapien.tabletop.placement import add_object
from jostle.scenes.sapien.tabletop.robot import add_arm
from jostle.scenes.sapien.vulkan import lean_shaders, open_renderer
from jostle.scenes.sapien.world import pose_vector

TASK = "raise_brick"
UNSTABLE, UNPLANNED, CRASHING = 100_001, 100_002, 100_004
INSTRUCTIONS = """
import random

def generate_episode_descriptions(task, episodes, most):
    verbs = random.choices(["Raise", "Lift", "Hoist", "Take"], k=most)
    seen = [f"{verb} the brick with the {episodes[0]['{a}']} arm" for verb in verbs]
    return [{"seen": seen, "unseen": ["Up with the brick"]}]
"""


def write_checkout(root):
    files = {
        "envs/__init__.py": "",
        "envs/_base_task.py": "",
        f"envs/{TASK}.py": f"from support.robotwin_checkout import RaiseBrick as {TASK}",
        "description/utils/generate_episode_instructions.py": INSTRUCTIONS,
        f"description/task_instruction_plus/{TASK}.json": json.dumps(
            {"task_name": TASK, "r2_commonsense": ["Hoist what walls are made of."]}
        ),
        "assets/boxes/config.yml": json.dumps({"arm_joints_name": 2 * [list("abcdef")]}),
        "task_config/_embodiment_config.yml": "boxes: {file_path: ./assets/boxes/}\n"
        "absent: {file_path: ./assets/absent/}",
        "task_config/_eval_step_limit.yml": f"{TASK}: 40",
        "task_config/demo_clean.yml": "embodiment: [boxes]",
        "task_config/language.yml": "{embodiment: [boxes], language: {mode: r2}}",
        "task_config/unseen.yml": "{embodiment: [boxes], eval_instruction: unseen}",
        "task_config/cluttered.yml": "embodiment: [boxes]\n"
        "domain_randomization: {cluttered_table: true}",
        "task_config/pictures.yml": "{embodiment: [boxes], pictures: true}",
        "task_config/noise.yml": "{embodiment: [boxes], pictures: true, apply_sensor_noise: true}",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def brick_spot(seed):
    return np.random.RandomState(seed).uniform([-0.25, -0.05, -0.4], [0.25, 0.05, 0.4])


class UnStableError(Exception):
    pass


class Robot:
    def __init__(self, scene, visible):
        self.arms = {side: add_arm(scene, side, visible) for side in BASES}
        for side, arm in self.arms.items():
            attributes = {
                "arm_joints": arm.joints,
                "gripper": [(finger.joint, 1.0, 0.0) for finger in arm.fingers],
                "gripper_scale": [0, FINGER_TRAVEL],
                "gripper_val": 1.0,
                "camera": arm.joints[-1].child_link,
            }
            vars(self).update({f"{side}_{name}": value for name, value in attributes.items()})
            for joint in arm.joints:
                joint.set_drive_property(joint.stiffness, joint.damping)

    def get_left_arm_jointState(self):
        return [*(joint.drive_target[0] for joint in self.left_arm_joints), self.left_gripper_val]

    def get_right_arm_jointState(self):
        return [*(joint.drive_target[0] for joint in self.right_arm_joints), self.right_gripper_val]

    def drive(self, action):
        for (side, arm), (*angles, opening) in zip(
            self.arms.items(), action.reshape(2, 7), strict=True
        ):
            setattr(self, f"{side}_gripper_val", opening)
            for joint, angle in zip(arm.joints, angles, strict=True):
                joint.set_drive_target(angle)
            for finger in arm.fingers:
                finger.joint.set_drive_target(finger.position(opening))


class Rig:
    """As in RoboTwin, the wrists' cameras stand free and are moved by hand."""

    collect_wrist_camera = True
    static_camera_name = ("head_camera",)

    def __init__(self, scene):
        sapien.render.set_camera_shader_dir(lean_shaders())
        head, self.left_camera, self.right_camera = (
            scene.add_camera(name, 160, 120, lens.fovy, 0.01, 10) for name, lens in CAMERAS.items()
        )
        sapien.render.set_camera_shader_dir("default")
        head.entity.pose = sapien.Pose(CAMERAS["head_camera"].pose)
        self.static_camera_list = [head]

    def update_wrist_camera(self, left, right):
        self.left_camera.entity.pose, self.right_camera.entity.pose = left, right


class RaiseBrick:
    rehearsals = []

    def setup_demo(self, seed, left_robot_file, pictures=False, **arguments):
        np.random.seed(seed)
        with open(f"{left_robot_file}config.yml"):  # noqa: PTH123 (from the working folder)
            pass
        if seed == UNSTABLE:
            raise UnStableError
        self.seed, self.plan_success, self.eval_success = seed, True, False
        self.take_action_cnt, self.step_lim, self.asked = 0, 40, 0
        self.scene = sapien.Scene(
            [physx.PhysxCpuSystem(), *([open_renderer()] if pictures else [])]
        )
        self.scene.timestep = 1 / 200
        room.add_room(self.scene, pictures)
        self.robot = Robot(self.scene, pictures)
        add_object(self.scene, "brick", brick_spot(seed), pictures)
        self.brick = self.scene.physx_system.rigid_dynamic_components[0]
        if arguments.get("domain_randomization", {}).get("cluttered_table"):
            self.add_clutter()
        self.prohibited_area = [[-0.6, -0.4, 0, 0.4]]
        self.cameras = SimpleNamespace(
            static_camera_name=[], static_camera_list=[], collect_wrist_camera=False
        )
        if pictures:
            room.add_lights(self.scene)
            self.cameras = Rig(self.scene)

    def add_clutter(self, xlim=[0.3, 0.4]):  # noqa: B006 (RoboTwin's own slip)
        xlim[0] += 0.01
        add_object(self.scene, "can", [np.random.uniform(*xlim), 0.25, random.random()], False)

    def play_once(self):
        self.rehearsals.append(self.seed)
        if self.seed == CRASHING:
            raise AssertionError("no grasp")
        self.plan_success = self.seed != UNPLANNED
        # Like three of RoboTwin's tasks, it can judge only the seed that its expert last played.
        self.judged_seed = self.seed
        policy = BrickTaker(self)
        while not self.eval_success:
            state = self.robot.get_left_arm_jointState() + self.robot.get_right_arm_jointState()
            for action in policy.act({"states": np.array(state)}):
                self.take_action(action)
        return {"info": {"{a}": "left" if brick_spot(self.seed)[0] < 0 else "right"}}

    def check_success(self):
        self.asked += 1
        assert self.judged_seed == self.seed
        return self.brick.entity.pose.p[2] > TABLE_HEIGHT + 0.1

    def take_action(self, action):
        if self.take_action_cnt == self.step_lim or self.eval_success:
            return
        self.take_action_cnt += 1
        start = self.robot.get_left_arm_jointState() + self.robot.get_right_arm_jointState()
        for targets in np.linspace(start, action, 21)[1:]:
            self.robot.drive(targets)
            self.scene.step()
        self.eval_success = self.check_success()

    def get_obs(self):
        self.scene.update_render()
        (head,) = self.cameras.static_camera_list
        head.take_picture()
        noisy = 255 * head.get_picture("Color")[..., :3] * np.random.rand(120, 160, 1)
        return {"observation": {"head_camera": {"rgb": noisy.astype(np.uint8)}}}

    def get_arm_pose(self, side):
        return list(pose_vector(getattr(self.robot, f"{side}_camera")))

    def set_instruction(self, instruction=None):
        self.instruction = instruction

    def get_instruction(self):
        return self.instruction

    def close_env(self, clear_cache=False):
        pass


class BrickTaker(Expert):
    """Peeks at the task, since RoboTwin shows a policy no object's pose."""

    def __init__(self, task):
        super().__init__()
        self.task = task

    def act(self, observation):
        pose = pose_vector(self.task.brick)
        return super().act(
            {"states": observation["states"], "brick_pose": pose, "target_pose": pose}
        )
