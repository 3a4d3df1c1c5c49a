import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from jostle.episode.probe import probe
from jostle.errors import JostleError
from jostle.policies.lift import StatePolicy
from jostle.scenes import SceneSettings, Start
from jostle.scenes.backends import open_scene
from support.episodes import Recorder, play
from support.lift import FINGERS, robosuite_scene, weak_grip

STILL = np.zeros(7)


@pytest.fixture
def lift():
    return robosuite_scene()


def on_cube(type, at_step=0, **args):
    return {"type": type, "target": "cube_main", "at_step": at_step, "args": args}


class Watching(StatePolicy):
    def __init__(self, look):
        super().__init__()
        self.look, self.seen = look, []

    def act(self, observation):
        self.seen.append(self.look(observation))
        return super().act(observation)


def test_an_episode_depends_on_its_start_alone(lift):
    first = play(lift, StatePolicy(), seed=1)
    havoc = [
        weak_grip(0.2),
        on_cube("apply_force", wrench=[0.1, 0, 0, 0, 0, 0]),
        on_cube("scale_friction", factor=0.5),
        on_cube("scale_mass", factor=3),
        {"type": "scale_control", "target": "robot0_torq_j2", "args": {"factor": 0.5}},
    ]
    assert play(lift, StatePolicy(), havoc, seed=1).start_digest == first.start_digest
    other = play(lift, StatePolicy(), seed=2, params={"cube_x": 0.05})
    assert other.start_digest != first.start_digest
    assert play(lift, StatePolicy(), seed=1) == first


def test_identities_measurements_and_pictures_change_nothing(lift):
    clean = play(lift, StatePolicy())
    identities = [
        weak_grip(1),
        on_cube("apply_force", 3, wrench=[0] * 6),
        on_cube("displace_body", 4, delta=[0, 0, 0]),
        on_cube("nudge_body", 5, distance=0),
        on_cube("push_body", 6, impulse=0),
        on_cube("scale_friction", 7, factor=1),
        on_cube("scale_mass", 8, factor=1),
    ]

    def pry(observation):
        lift.happened("lifted"), lift.at_goal(), lift.idle_action(), lift.parts[1].offers()
        observation["robot0_eef_pos"][:] = 0
        return len(policy.seen) % 12 or observation["images.agentview"]

    policy = Watching(pry)
    record = play(lift, policy, identities)
    assert (record.status, record.trajectory_digest) == ("ok", clean.trajectory_digest)


def test_overlapping_windows_compose(lift):
    record = play(lift, StatePolicy(), [weak_grip(0.5, until_step=9), weak_grip(0.6, at_step=4)])
    limits = {r.fired_step: json.loads(r.after)[FINGERS[0]][1] for r in record.receipts}
    assert limits == pytest.approx({0: 10, 4: 6, 9: 12})


def test_the_fields_and_the_picture_of_a_moves_step_show_it(lift):
    def look(observation):
        picture = observation["images.agentview"].astype(int) if len(policy.seen) < 4 else None
        return observation["cube_pos"][1], observation["gripper_to_cube_pos"][1], picture

    policy = Watching(look)
    play(lift, policy, [on_cube("displace_body", 3, delta=[0, 0.1, 0])])
    before, after = policy.seen[2:4]
    assert np.subtract(after[:2], before[:2]) == pytest.approx([0.1, 0.1], abs=0.01)
    columns = [np.nonzero(p[..., 0] > p[..., 1] + 80)[1].mean() for p in (before[2], after[2])]
    assert columns[1] - columns[0] > 15


def test_a_slippery_cube_slides_out_of_a_closed_hand(lift):
    """The pads are rougher than the cube, so scaling the cube's own coefficient would not do."""
    policy = Watching(lambda observation: lift.happened("grasped"))
    assert not play(lift, policy, [on_cube("scale_friction", factor=0.002)]).success
    assert any(policy.seen)


def test_a_grasp_comes_before_the_lift_and_both_before_success(lift):
    record = play(lift, StatePolicy(), [weak_grip(0.9, when=when) for when in lift.events])
    grasped, lifted = (receipt.fired_step for receipt in record.receipts)
    assert 10 < grasped < lifted < record.steps


def test_params_place_an_object_and_leave_the_rest_to_the_seed(lift):
    lift.reset(Start(3, 3, {}))
    drawn = lift.observe()
    lift.reset(Start(3, 3, {"cube_x": 0.07, "cube_yaw": -0.4}))
    placed = lift.observe()
    assert placed["cube_pos"] == pytest.approx([0.07, *drawn["cube_pos"][1:]])
    assert Rotation.from_quat(placed["cube_quat"]).as_rotvec() == pytest.approx([0, 0, -0.4])
    assert np.array_equal(placed["states"], drawn["states"])


@pytest.mark.parametrize(
    ("params", "message"),
    [({"cube_z": 1}, "no param"), ({"cube_x": "left"}, "a number"), ({"cube_yaw": 45}, "radians")],
)
def test_bad_params_are_refused(lift, params, message):
    with pytest.raises(JostleError, match=message):
        lift.reset(Start(0, 0, params))


def test_the_rotation_conventions_are_scipys_and_robosuites(lift):
    from robosuite.utils.transform_utils import quat2axisangle

    differ = []
    for turn in (-1, 1):
        lift.reset(Start(0, 0, {}))
        for _ in range(6):
            lift.step(np.array([0, 0, 0, turn, 0, 0, 0.0]))
        fields = lift.observe()
        quaternion, theirs = (
            fields["robot0_eef_quat"],
            lift.alternative("states", "state", "robosuite"),
        )
        rotation = Rotation.from_quat(quaternion).as_rotvec()
        expected = [*fields["robot0_eef_pos"], *rotation, *fields["robot0_gripper_qpos"]]
        assert fields["states"] == pytest.approx(expected)
        assert np.array_equal(theirs[3:6], quat2axisangle(quaternion))
        differ.append(not np.allclose(theirs, fields["states"]))
    assert sorted(differ) == [False, True]


def test_fields_and_pixels_are_those_of_plain_robosuite(lift):
    import robosuite

    cameras = {"camera_names": ["agentview", "frontview"], "camera_heights": 128}
    env = robosuite.make(
        "Lift", robots="Panda", hard_reset=False, seed=0, camera_widths=128, **cameras
    )
    env.rng.bit_generator.state = np.random.PCG64(5).state
    env.reset()
    lift.reset(Start(5, 5, {}))
    for action in np.random.default_rng(0).uniform(-1, 1, (3, 7)):
        theirs = env.step(action)[0]
        lift.step(action)
        ours = lift.observe()
        for name in ours.keys() - {"states", "instruction"}:
            assert np.array_equal(ours[name], theirs[name])
    assert np.array_equal(lift.render("agentview"), theirs["agentview_image"][::-1])
    other = lift.alternative("images.agentview", "camera", "frontview")
    assert np.array_equal(other, theirs["frontview_image"][::-1])
    env.close()


def test_fast_rendering_gives_nearly_the_same_picture(lift):
    pictures = []
    for scene in (lift, robosuite_scene(fast_rendering=True)):
        scene.reset(Start(0, 0, {}))
        pictures.append(scene.render("agentview").astype(int))
    assert 0 < np.abs(np.subtract(*pictures)).mean() < 8


def test_a_hard_reset_draws_the_cubes_size_for_each_seed():
    scene = robosuite_scene(max_steps=2, cameras={}, hard_reset=True)
    runs = [
        (play(scene, Recorder(STILL), [weak_grip(0.5)], seed), list(scene.env.cube.size))
        for seed in (1, 2, 1)
    ]
    assert runs[0] == runs[2]
    assert runs[0][1] != runs[1][1]


def test_a_door_is_placed_in_the_model_and_the_state_shows_it():
    door = robosuite_scene("Door", max_steps=2, cameras={})
    records = [play(door, Recorder(STILL), params=params) for params in ({}, {"Door_y": -0.2}, {})]
    assert records[0] == records[2]
    assert records[0].start_digest != records[1].start_digest
    assert door.events == ["grasped"]


def controller(name, **changes):
    from robosuite import load_part_controller_config

    arm = {**load_part_controller_config(default_controller=name), **changes}
    return {"type": "BASIC", "body_parts": {"right": {**arm, "gripper": {"type": "GRIP"}}}}


def drift_when_idle(scene, steps=5):
    scene.reset(Start(0, 0, {}))
    start, action = scene.observe()["states"][:3], scene.idle_action()
    for _ in range(steps):
        scene.step(action)
    return np.linalg.norm(scene.observe()["states"][:3] - start)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("OSC_POSE", {"input_type": "absolute", "impedance_mode": "variable"}),
        ("JOINT_POSITION", {"input_type": "absolute"}),
    ],
)
def test_the_idle_action_keeps_an_arm_with_absolute_targets_still(lift, name, changes):
    scene = robosuite_scene(cameras={}, controller_configs=controller(name, **changes))
    assert drift_when_idle(scene) < 1e-3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("robot", "controller_configs"),
    [
        ("Panda", "IK_POSE"),
        ("Panda", controller("IK_POSE", input_type="absolute")),
        ("Baxter", "IK_POSE"),
        ("GR1", None),
        ("Tiago", "WHOLE_BODY_IK"),
    ],
)
def test_under_inverse_kinematics_a_hand_waits_for_the_first_action(robot, controller_configs):
    scene = robosuite_scene(cameras={}, robots=robot, controller_configs=controller_configs)
    scene.reset(Start(0, 0, {}))
    policy = Recorder(np.array(scene.idle_action()) + 0.3, "states")
    scene.settings = replace(scene.settings, max_steps=8)
    play(scene, policy, [{"type": "delay_action", "args": {"steps": 5}}])
    hands = np.array([seen["states"][:3] for seen in policy.seen])
    moved = np.linalg.norm(hands - hands[0], axis=1)
    assert moved[:6].max() < 1e-3 < moved[-1]


@pytest.mark.slow
def test_the_probe_measures_the_drift_of_a_controller_that_zeros_move(lift):
    scene = robosuite_scene(cameras={}, controller_configs=controller("OSC_POSE", input_min=0))
    assert probe(scene, {}, {}).idle_drift > 0.1
    assert probe(lift, {}, {}).idle_drift < 1e-4


@pytest.mark.slow
@pytest.mark.parametrize("fast_controller", [True, False])
def test_a_move_changes_only_the_fields_that_show_the_moved_body(fast_controller):
    options = {"fast_controller": fast_controller}
    scene = open_scene("robosuite", "PickPlaceCan", SceneSettings(max_steps=5, options=options))
    scene.reset(Start(0, 0, {}))
    policy = Recorder([0.5] * 7, *scene.observe().keys() - {"instruction"})
    play(scene, policy)
    clean = policy.seen

    def changed(body, step):
        move = {"type": "displace_body", "target": body, "args": {"delta": [0, 0, 0.02]}}
        play(scene, policy, [move | {"at_step": step}])
        seen = policy.seen[step]
        return {name for name in seen if not np.array_equal(seen[name], clean[step][name])}

    assert changed("Milk_main", 0) == changed("Milk_main", 3) == set()
    assert {"Can_pos", "object-state"} <= changed("Can_main", 3)
    assert not any(name.startswith(("robot0", "states")) for name in changed("Can_main", 3))


def test_a_grippers_control_range_is_hidden_beyond_what_its_controller_asks_for(lift):
    wider = {"type": "scale_control", "target": FINGERS[0], "args": {"factor": 2}}
    assert play(lift, StatePolicy(), [wider]).status == "no_effect"


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("lift", {}, "Did you mean 'Lift'"),
        ("Lift", {"robot": "Panda"}, "Did you mean 'robots'"),
        ("Lift", {"robots": "panda"}, "Did you mean 'Panda'"),
        ("Lift", {"camera_names": "agentview"}, "the scene's `cameras`"),
        ("Lift", {"controller_configs": "OSC_POS"}, "Did you mean 'OSC_POSE'"),
        ("Lift", {"hard_reset": "no"}, "true or false"),
        ("TwoArmLift", {}, "can't build 'TwoArmLift'"),
    ],
)
def test_bad_settings_are_refused(task, options, message):
    with pytest.raises(JostleError, match=message):
        open_scene("robosuite", task, SceneSettings(options=options))


STARTS = """
from jostle.hashing import digest
from jostle.scenes import SceneSettings, Start
from jostle.scenes.backends import open_scene
for task in ("PickPlaceSingle", "NutAssemblySingle", "Wipe", "ToolHang", "TwoArmTransport"):
    options = {"robots": ["Panda"] * (2 if task.startswith("Two") else 1)}
    scene = open_scene("robosuite", task, SceneSettings(options=options))
    for seed in range(4):
        scene.reset(Start(seed, seed, {}))
        scene.step(scene.idle_action())
        print(digest(scene.state()))
"""


@pytest.mark.slow
def test_every_process_gives_the_same_starts_and_leaves_no_litter(tmp_path):
    first, second = (
        subprocess.run(
            [sys.executable, "-c", STARTS],
            env={**os.environ, "PYTHONHASHSEED": seed},
            cwd=tmp_path,
            capture_output=True,
            check=True,
        )
        for seed in "12"
    )
    assert first.stdout == second.stdout
    assert len(set(first.stdout.split())) == 20
    assert not first.stderr
    assert not list(tmp_path.iterdir())
