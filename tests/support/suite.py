"""The two simulators that the robustness suite is tested on, and ways to look at an episode."""

import dataclasses
import functools
import json
import sys
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pytest

from jostle.episode.schedule import Schedule
from jostle.hashing import digest
from jostle.scenes import SceneSettings, Start
from jostle.scenes.backends import open_scene
from support.episodes import perturbation, play

TASKS = {"robosuite": "Lift", "sapien": "pick_object"}
CAMERAS = {
    "robosuite": ("agentview", "robot0_eye_in_hand"),
    "sapien": ("head_camera", "left_camera"),
}
WIDTH, HEIGHT = 128, 96
TABLE = np.s_[-12:-4, 40:88]
"""Pixels that show bare table in both main cameras."""
WALL = np.s_[:5, 16:36]

EFFECTS = [
    *("motion_blur", "gaussian_blur", "zoom_blur", "fog", "glass_blur"),
    *("light_color", "light_direction", "specular", "shadows"),
    *("camera_distance", "camera_orbit", "camera_rotation", "joint_noise"),
    *("scene_theme", "table_surface", "distractors", "target_pose"),
    *("distract_instruction", "reword_instruction", "goal_instruction"),
]

on_both = pytest.mark.parametrize("backend", list(TASKS))
with_pictures = pytest.mark.parametrize(
    "backend", ["robosuite", pytest.param("sapien", marks=pytest.mark.slow)]
)


@functools.cache
def _open(backend, task, pictures):
    if backend == "sapien":
        pytest.importorskip("sapien")
    cameras = {name: {"width": WIDTH, "height": HEIGHT} for name in CAMERAS[backend] if pictures}
    options = {"fast_rendering": True} if backend == "robosuite" else {}
    scene = open_scene(backend, task, SceneSettings(max_steps=1, cameras=cameras, options=options))
    scene.reset(Start(0, 0, {}))
    return scene


def scene_on(backend, pictures=False, task=None):
    """Shared among tests. Its episodes last one step."""
    return _open(backend, task or TASKS[backend], pictures or backend == "robosuite")


@contextmanager
def lasting(scene, steps):
    settings = scene.settings
    scene.settings = dataclasses.replace(settings, max_steps=steps)
    try:
        yield scene
    finally:
        scene.settings = settings


class Watched(NamedTuple):
    record: Any
    seen: list


def watch(scene, look, perturbations=(), seed=0, steps=1, **options):
    """Stay still, and keep what `look(observation)` gives before each step."""
    seen = []

    class Watcher:
        def act(self, observation):
            seen.append(look(observation))
            return scene.idle_action()

    with lasting(scene, steps):
        return Watched(play(scene, Watcher(), perturbations, seed, **options), seen)


def picture(backend, *perturbations, camera=0, seed=0):
    """The first that the policy is shown, as integers."""
    field = f"images.{CAMERAS[backend][camera]}"
    scene = scene_on(backend, pictures=True)
    record, seen = watch(scene, lambda observation: observation[field], perturbations, seed)
    assert record.status == "ok", record.reason
    return seen[0].astype(int)


def draws(scene, name, episodes=400):
    """Name → values, for what an effect draws before it acts."""
    scene.reset(Start(0, 0, {}))
    declared = [perturbation({"type": name})]
    drawn = [
        Schedule(scene, declared, seed, scene.max_steps).draws()[0] for seed in range(episodes)
    ]
    return {key: np.array([each[key] for each in drawn]) for key in drawn[0]}


def assert_fills(values, low, high):
    """Within the range, with a value in each twentieth of it."""
    assert low <= np.min(values)
    assert np.max(values) <= high
    assert np.histogram(values, 20, (low, high))[0].all()


def clean_fingerprint(backend):
    """All that a short clean episode shows and does."""

    def look(observation):
        return {field: digest(observation[field]) for field in observation}

    class Reach:
        def act(self, observation):
            seen.append(None if seen else look(observation))
            return scene.idle_action() + 0.1

    seen = []
    with lasting(scene_on(backend, pictures=True), 3) as scene:
        record = play(scene, Reach(), seed=5)
    return {"start": record.start_digest, "path": record.trajectory_digest, **seen[0]}


if __name__ == "__main__":
    print(json.dumps(clean_fingerprint(sys.argv[1])))
