"""The `sapien` backend's scenes, for tests."""

from jostle.scenes import SceneSettings, Start
from jostle.scenes.backends import BACKENDS, open_scene

TASKS = BACKENDS["sapien"].tasks
CAMERAS = {
    name: {"width": 320, "height": 240} for name in ("head_camera", "left_camera", "right_camera")
}


def tabletop(task="place_block", seed=0, params=None, **settings):
    scene = open_scene("sapien", task, SceneSettings(**settings))
    scene.reset(Start(seed, seed, params or {}))
    return scene


def wait(scene, steps=1):
    for _ in range(steps):
        scene.step(scene.idle_action())
