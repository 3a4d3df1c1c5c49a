"""ManiSkill's PickCube. test_maniskill.py runs this file.

The oracle is ManiSkill's own loop, with its scene edited through its own interface.
"""

import json

import gymnasium
import numpy as np
import pytest

from jostle.errors import JostleError
from jostle.hashing import digest
from jostle.scenes import SceneSettings
from jostle.scenes.backends import open_scene
from support.episodes import Recorder, play

PICTURE, ACTION = "sensor_data.base_camera.rgb", np.full(8, 0.3, np.float32)
BY_HAND = {"control_mode": "pd_ee_delta_pos", "obs_mode": "state_dict"}


def pick_cube(**settings):
    return open_scene("maniskill", "PickCube-v1", SceneSettings(**settings))


@pytest.fixture(scope="module")
def seeing():
    return pick_cube(max_steps=3, options={"obs_mode": "rgb"})


@pytest.fixture(scope="module")
def feeling():
    return pick_cube(options=BY_HAND)


def redden(env):
    for light in env.scene.sub_scenes[0].render_system.lights:
        light.color = [2, 0.5, 0.5]


def move_cube(env):
    pose = env.cube.pose.sp
    pose.p += [0, 0.125, 0]
    env.cube.set_pose(pose)


@pytest.mark.parametrize(
    ("perturbation", "edit"),
    [
        ({"type": "light_color", "args": {"tint": [2, 0.5, 0.5]}}, redden),
        ({"type": "displace_body", "target": "cube", "args": {"delta": [0, 0.125, 0]}}, move_cube),
        (None, None),
    ],
)
def test_an_episode_equals_its_own_loop(seeing, perturbation, edit):
    env = gymnasium.make("PickCube-v1", obs_mode="rgb")
    own = [env.reset(seed=0)[0], env.step(ACTION)[0]]
    unedited = own[1]["sensor_data"]["base_camera"]["rgb"][0].numpy().copy()
    if edit:
        edit(env.unwrapped)
        own[1] = env.unwrapped.get_obs()
    own.append(env.step(ACTION)[0])
    pictures = [each["sensor_data"]["base_camera"]["rgb"][0].numpy() for each in own]
    policy = Recorder(ACTION, PICTURE, "agent.qpos")
    record = play(seeing, policy, [perturbation | {"at_step": 1}] if edit else [])
    for ours, theirs, picture in zip(policy.seen, own, pictures, strict=True):
        np.testing.assert_array_equal(ours["agent.qpos"], theirs["agent"]["qpos"][0].numpy())
        np.testing.assert_array_equal(ours[PICTURE], picture)
    assert record.readings["return"] is not None
    assert np.array_equal(unedited, pictures[1]) == (edit is None)
    for receipt in record.receipts:
        before, after = json.loads(receipt.before), json.loads(receipt.after)
        if edit is redden:
            assert before["pictures"]["base_camera"] == digest(unedited)
            assert after["pictures"]["base_camera"] == digest(pictures[1])
        else:
            assert np.subtract(after["cube"], before["cube"]) == pytest.approx([0, 0.125, 0])


def test_a_picture_effect_has_the_digests_of_what_the_policy_saw(seeing):
    clean, blurred = Recorder(ACTION, PICTURE), Recorder(ACTION, PICTURE)
    play(seeing, clean)
    (receipt,) = play(seeing, blurred, [{"type": "gaussian_blur"}]).receipts
    assert json.loads(receipt.before) == {PICTURE: digest(clean.seen[0][PICTURE])}
    assert json.loads(receipt.after) == {PICTURE: digest(blurred.seen[0][PICTURE])}
    assert receipt.before != receipt.after


class Picker:
    """Goes to the cube, closes its hand, and carries the cube to the goal."""

    def reset(self, seed):
        self.closing = 0

    def act(self, observation):
        hand, cube = observation["extra.tcp_pose"][:3], observation["extra.obj_pose"][:3]
        self.closing += bool(self.closing or np.linalg.norm(cube - hand) < 0.006)
        way = observation["extra.goal_pos"] - cube if self.closing > 3 else cube - hand
        return [*np.clip(8 * way, -0.6, 0.6), -1 if self.closing else 1]


FINGERS = ["panda_leftfinger", "panda_rightfinger"]


@pytest.mark.parametrize(
    "perturbation",
    [
        {"type": "scale_mass", "target": "cube", "args": {"factor": 200}},
        {"type": "scale_friction", "target": FINGERS, "args": {"factor": 0.001}},
        {
            "type": "apply_force",
            "target": "cube",
            "args": {"wrench": [0, 0, -200, 0, 0, 0]},
            "when": "grasped",
        },
    ],
)
def test_a_physical_effect_defeats_a_policy_for_one_episode(feeling, perturbation):
    before = play(feeling, Picker())
    record = play(feeling, Picker(), [perturbation])
    assert (before.success, record.status, record.success) == (True, "ok", False)
    assert play(feeling, Picker()).trajectory_digest == before.trajectory_digest


def test_cameras_are_drawn_at_their_sizes():
    cameras = {name: {"width": 48, "height": 32} for name in ("base_camera", "render_camera")}
    policy = Recorder(ACTION, "states", "images.base_camera", "images.render_camera")
    play(pick_cube(max_steps=1, cameras=cameras), policy)
    assert [value.shape for value in policy.seen[0].values()] == [(42,), (32, 48, 3), (32, 48, 3)]


@pytest.mark.parametrize(
    ("camera", "options", "message"),
    [
        ("base", {}, "no camera 'base'.*base_camera"),
        ("base_camera", {"obs_mode": "rgb"}, "own observation, at 128 × 128"),
        ("base_camera", {"num_envs": 16}, "num_envs: 1"),
    ],
)
def test_refusals(camera, options, message):
    with pytest.raises(JostleError, match=message):
        pick_cube(cameras={camera: {"width": 64, "height": 64}}, options=options)
