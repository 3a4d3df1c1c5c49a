"""robosuite scenes that tests share, since each takes seconds to build."""

import functools
import json

from jostle.scenes import SceneSettings
from jostle.scenes.backends import open_scene

FINGERS = ["gripper0_right_gripper_finger_joint1", "gripper0_right_gripper_finger_joint2"]
CAMERAS = {"agentview": {"width": 128, "height": 128}}


def robosuite_scene(task="Lift", max_steps=80, cameras=CAMERAS, **options):
    return _scene(json.dumps([task, max_steps, cameras, options]))


@functools.cache
def _scene(key):
    task, max_steps, cameras, options = json.loads(key)
    return open_scene("robosuite", task, SceneSettings(max_steps, cameras, options))


def weak_grip(factor, **timing):
    return {"type": "scale_actuator", "target": FINGERS, "args": {"factor": factor}, **timing}
