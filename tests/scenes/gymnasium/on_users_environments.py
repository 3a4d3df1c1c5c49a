"""gym-aloha, dm_control, gym-pusht and Fetch. test_users_environments.py runs this file.

The oracle is the environment's own loop, with its model edited by hand.
"""

import json

import gymnasium
import numpy as np
import pytest

import jostle.scenes.mujoco  # noqa: F401 (it chooses OpenGL)
from jostle.episode.meter import Measuring
from jostle.episode.probe import probe, try_measures
from jostle.gymnasium import Perturb
from jostle.hashing import digest
from jostle.scenes import SceneSettings
from jostle.scenes.backends import open_scene
from jostle.study.perturbations import check, scene_faults
from jostle.study.scenarios import Declaration
from support.episodes import Recorder, play

ALOHA, WITH_STATE = "gym_aloha:gym_aloha/AlohaTransferCube-v0", {"obs_type": "pixels_agent_pos"}
REACHING = np.array([0.3, -0.6, 0.9, 0, -0.3, 0, 1] * 2, np.float32)
WALKER, KICK = "shimmy:dm_control/walker-walk-v0", np.full(6, 0.5)
RED = {"type": "light_color", "args": {"tint": [2, 0.5, 0.5]}}


def scene_of(task, **settings):
    return open_scene("gymnasium", task, SceneSettings(**settings))


def own_loop(env, action, steps, edit=None, at_step=1):
    """The observations of seed 0. `edit` gets the physics before the action of `at_step`."""
    seen = [env.reset(seed=0)[0]]
    for step in range(steps - 1):
        if edit and step == at_step:
            edit(env.unwrapped._env.physics)
            env.unwrapped._env.physics.forward()
        seen.append(env.step(action)[0])
    return seen


def played(scene, action, fields, *perturbations):
    policy = Recorder(action, *fields)
    record = play(scene, policy, [each | {"at_step": 1} for each in perturbations])
    assert record.status == "ok", record.reason
    return policy.seen, record


def redden(physics):
    physics.model.light_diffuse[:] *= RED["args"]["tint"]
    physics.model.vis.headlight.diffuse[:] *= RED["args"]["tint"]


def move_box(physics):
    physics.named.data.qpos["red_box_joint"][0] -= 0.2


@pytest.fixture(scope="module")
def aloha():
    return scene_of(ALOHA, max_steps=3, options=WITH_STATE)


def test_aloha_offers_only_the_camera_that_the_policy_gets(aloha):
    offered = probe(aloha, {}, {})
    assert list(offered.offers["camera"]) == ["top"]
    assert offered.offers["field"]["pixels.top"]["shape"] == [480, 640, 3]
    assert offered.seeded


@pytest.mark.parametrize(
    ("perturbation", "edit"),
    [
        (RED, redden),
        ({"type": "displace_body", "target": "box", "args": {"delta": [-0.2, 0, 0]}}, move_box),
        (None, None),
    ],
)
def test_aloha_equals_its_own_loop(aloha, perturbation, edit):
    env = gymnasium.make(ALOHA, **WITH_STATE)
    physics, edited = env.unwrapped._env.physics, []

    def edit_and_look(physics):
        edit(physics)
        physics.forward()
        edited.append(physics.render(480, 640, "top"))

    own = own_loop(env, REACHING, 3, edit and edit_and_look)
    pictures = [each["pixels"]["top"] for each in own]
    perturbations = [perturbation] if perturbation else []
    seen, record = played(aloha, REACHING, ["pixels.top", "agent_pos"], *perturbations)
    expected = [pictures[0], *(edited or pictures[1:2]), pictures[2]]
    for ours, theirs, picture in zip(seen, own, expected, strict=True):
        np.testing.assert_array_equal(ours["agent_pos"], theirs["agent_pos"])
        np.testing.assert_array_equal(ours["pixels.top"], picture)
    env.step(REACHING)
    np.testing.assert_array_equal(aloha.simulation.data.qpos, physics.data.qpos)
    for receipt in record.receipts:
        before, after = json.loads(receipt.before), json.loads(receipt.after)
        if edit is redden:
            assert before["pictures"]["top"] == digest(pictures[1]) != digest(edited[0])
            assert after["pictures"]["top"] == digest(edited[0])
        else:
            assert np.subtract(after["box"], before["box"]) == pytest.approx([-0.2, 0, 0])


def test_a_picture_effect_on_aloha_has_the_digests_of_what_the_policy_saw(aloha):
    clean, _ = played(aloha, REACHING, ["pixels.top"])
    seen, record = played(aloha, REACHING, ["pixels.top"], {"type": "gaussian_blur"})
    (receipt,) = record.receipts
    assert json.loads(receipt.before) == {"pixels.top": digest(clean[1]["pixels.top"])}
    assert json.loads(receipt.after) == {"pixels.top": digest(seen[1]["pixels.top"])}
    assert receipt.before != receipt.after


def test_aloha_draws_nothing_that_nobody_reads_and_keeps_still_when_idle(monkeypatch):
    monkeypatch.delattr("dm_control.mujoco.engine.Camera")
    scene = scene_of(ALOHA, max_steps=30, options=WITH_STATE)
    scene.make_anew()
    policy = Recorder(REACHING, "agent_pos")
    play(scene, policy, [{"type": "delay_action", "args": {"steps": 25}}])
    poses = np.array([each["agent_pos"] for each in policy.seen])
    assert np.abs(poses[25] - poses[0]).max() < 0.05 < np.abs(poses[29] - poses[0]).max()


def heavier(physics):
    import mujoco

    physics.named.model.body_mass["torso"] *= 3
    physics.named.model.body_inertia["torso"] *= 3
    mujoco.mj_setConst(physics.model.ptr, mujoco.MjData(physics.model.ptr))


def slippery(physics):
    physics.model.geom_friction[:] *= 0.25


@pytest.mark.parametrize(
    ("perturbation", "edit"),
    [
        ({"type": "scale_mass", "target": "torso", "args": {"factor": 3}}, heavier),
        ({"type": "scale_friction", "target": "world", "args": {"factor": 0.25}}, slippery),
        ({"type": "scale_mass", "target": "torso", "args": {"factor": 1}}, None),
    ],
)
def test_a_change_acts_from_dm_controls_next_substep(perturbation, edit):
    scene, policy = scene_of(WALKER, max_steps=40, has_success=False), Recorder(KICK, "velocity")
    clean = own_loop(gymnasium.make(WALKER), KICK, 40)[-1]["velocity"]
    own = own_loop(gymnasium.make(WALKER), KICK, 40, edit, at_step=30)[-1]["velocity"]
    play(scene, policy, [perturbation | {"at_step": 30}])
    assert policy.seen[-1]["velocity"] == pytest.approx(own, rel=1e-9)
    assert np.allclose(own, clean) == (edit is None)
    play(scene, policy)
    np.testing.assert_array_equal(policy.seen[-1]["velocity"], clean)


def walker_with_pixels():
    from dm_control import suite
    from dm_control.suite.wrappers import pixels
    from shimmy import DmControlCompatibilityV0

    view = {"camera_id": 0, "width": 48, "height": 32}
    return DmControlCompatibilityV0(pixels.Wrapper(suite.load("walker", "walk"), False, view))


gymnasium.register("PixelWalker-v0", walker_with_pixels)


@pytest.mark.parametrize(
    "perturbation",
    [
        RED,
        {"type": "camera_orbit"},
        {"type": "scene_theme"},
        {"type": "displace_body", "target": "torso", "args": {"delta": [0, 0, 0.5]}},
    ],
)
def test_dm_controls_own_pixels_change_on_the_step_that_an_effect_fires(perturbation):
    cameras = {"side": {"width": 48, "height": 32}}
    scene = scene_of("PixelWalker-v0", max_steps=3, has_success=False, cameras=cameras)
    seen, _ = played(scene, KICK, ["pixels", "images.side"], perturbation)
    clean, _ = played(scene, KICK, ["pixels"])
    own = own_loop(walker_with_pixels(), KICK, 3)
    for step, (ours, plain, theirs) in enumerate(zip(seen, clean, own, strict=True)):
        np.testing.assert_array_equal(plain["pixels"], theirs["pixels"])
        np.testing.assert_array_equal(ours["pixels"], ours["images.side"])
        assert np.array_equal(ours["pixels"], plain["pixels"]) == (step == 0)


def test_a_training_loop_on_dm_control_gets_its_pixels_changed():
    env, own = Perturb(walker_with_pixels(), [RED]), walker_with_pixels()
    redden(own.physics)
    np.testing.assert_array_equal(env.reset(seed=0)[0]["pixels"], own.reset(seed=0)[0]["pixels"])


def test_a_composers_model_is_followed_through_its_resets():
    scene = scene_of("shimmy:dm_control/lift_brick_features-v0", max_steps=3, has_success=False)
    hand, field = "jaco_arm/jaco_hand/hand", "jaco_arm/joints_pos"
    pull = {"type": "apply_force", "target": hand, "args": {"wrench": [0, 0, 50, 0, 0, 0]}}
    clean, pulled, again = (
        played(scene, np.zeros(9), [field], *each)[0][-1][field] for each in ([], [pull], [])
    )
    assert np.array_equal(clean, again)
    assert not np.allclose(clean, pulled)


def test_pusht_equals_its_own_loop_and_refuses_physics():
    task, target = "gym_pusht:gym_pusht/PushT-v0", np.array([250, 250], np.float32)
    scene = scene_of(task, max_steps=5, options=WITH_STATE)
    seen, _ = played(scene, target, ["pixels", "agent_pos"])
    np.testing.assert_equal(seen, own_loop(gymnasium.make(task, **WITH_STATE), target, 5))
    offered = probe(scene, {}, {})
    assert offered.idle_rule == "first"  # Zeros would send the hand to a corner.
    heavy = Declaration(type="scale_mass", target="block", args={"factor": 2})
    ((_, fault),) = scene_faults(check(heavy), task, offered)
    assert "Physical effects need MuJoCo" in fault


@pytest.mark.parametrize("success_at", ["first", "end"])
def test_fetchs_solved_starts_are_counted(success_at):
    task = "gymnasium_robotics:FetchPush-v4"
    env, solved = gymnasium.make(task), 0
    for seed in range(1, 51):
        start = env.reset(seed=seed)[0]
        solved += np.linalg.norm(start["achieved_goal"] - start["desired_goal"]) < 0.05
    scene = scene_of(task, success_at=success_at)
    offered = probe(scene, {}, {})
    try_measures(scene, {}, Measuring(), offered)
    assert solved
    counts = [warning.partition(" trial")[0] for warning in offered.measure_warnings]
    assert counts == ([f"{solved} of 50"] if success_at == "first" else [])
