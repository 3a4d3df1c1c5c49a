import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jostle.errors import JostleError
from jostle.policies.tabletop import Expert
from jostle.scenes import Bodies, SceneSettings, Start
from jostle.scenes.arms import Arms
from jostle.scenes.backends import open_scene
from jostle.scenes.layout import Layout
from jostle.scenes.sapien.tabletop import geometry, tasks
from jostle.scenes.wordings import Wordings, count_sentences, nth_sentence
from support.episodes import Recorder, play
from support.tabletop import TASKS, tabletop, wait

QUICK = settings(derandomize=True, max_examples=25, deadline=None)


def test_the_backend_lists_every_task():
    assert tuple(tasks.TASKS) == TASKS


@QUICK
@given(st.lists(st.floats(0, 1), min_size=6, max_size=6), st.sampled_from(["left", "right"]))
def test_the_kinematics_are_the_simulators(shares, arm):
    scene = tabletop()
    low, high = scene.part(Arms).limits(arm).T
    angles = low + shares * (high - low)
    scene.part(Arms).set_angles(arm, angles)
    simulated = scene.world.bodies[f"{arm}_hand"].entity.pose.to_transformation_matrix()
    assert geometry.hand_pose(arm, angles) == pytest.approx(simulated, abs=1e-5)


@QUICK
@given(st.floats(-0.4, 0.1), st.floats(-0.1, 0.1), st.floats(0.75, 0.9), st.floats(0, 3))
def test_reaching_down_inverts_the_kinematics(x, y, z, heading):
    hand = geometry.hand_pose("left", geometry.reach_down("left", np.array([x, y, z]), heading))
    assert hand @ [geometry.HAND, 0, 0, 1] == pytest.approx([x, y, z, 1])
    assert hand[:3, 0] == pytest.approx([0, 0, -1])
    assert hand[:3, 2] == pytest.approx([np.cos(heading), np.sin(heading), 0])


@pytest.mark.parametrize("task", TASKS)
def test_nothing_happens_to_an_idle_robot(task):
    scene = tabletop(task)
    before = scene.observe()
    record = play(scene, Recorder(scene.idle_action()))
    assert (record.success, record.steps) == (False, scene.step_limit)
    assert not scene.happened("grasped")
    assert not scene.happened("lifted")
    after = scene.observe()
    assert after["states"] == pytest.approx(before["states"], abs=0.01)
    assert after["target_pose"] == pytest.approx(before["target_pose"], abs=1e-3)


@pytest.mark.parametrize("task", TASKS)
def test_an_episode_depends_on_its_start_alone(task):
    fresh = play(tabletop(task), Expert(), seed=3)
    used = tabletop(task)
    target = tasks.TASKS[task].targets[0]
    changes = [
        {"type": "scale_friction", "target": "table", "args": {"factor": 0.2}},
        {"type": "apply_force", "target": target, "args": {"wrench": [0.1, 0, 0, 0, 0, 0]}},
        {"type": "scale_control", "target": "left_waist", "args": {"factor": 0.1}},
        {"type": "distractors"},
    ]
    other = play(used, Expert(), changes, seed=4)
    assert other.start_digest != fresh.start_digest
    assert play(used, Expert(), seed=3).trajectory_digest == fresh.trajectory_digest


def test_measuring_changes_nothing():
    class Nosy(Expert):
        def act(self, observation):
            for part in scene.parts:
                part.offers()
            scene.part(Arms).collides()
            scene.part(Layout).obstacles()
            scene.at_goal()
            scene.happened("grasped")
            return super().act(observation)

    scene = tabletop("hand_over")
    assert play(scene, Nosy()).trajectory_digest == play(scene, Expert()).trajectory_digest


def test_a_grasp_comes_before_a_lift_and_both_before_the_goal():
    nothing = {"type": "scale_mass", "target": "block", "args": {"factor": 1}}
    record = play(
        tabletop(), Expert(), [nothing | {"when": "grasped"}, nothing | {"when": "lifted"}]
    )
    grasped, lifted = (receipt.fired_step for receipt in record.receipts)
    assert 5 < grasped < lifted < record.steps


@pytest.mark.parametrize("task", ["hand_over", "lift_pot"])
@pytest.mark.parametrize("idle", [slice(0, 7), slice(7, 14)])
def test_one_arm_cannot_do_a_task_for_two(task, idle):
    class OneArmed(Expert):
        def act(self, observation):
            chunk = super().act(observation)
            chunk[:, idle] = home[idle]
            return chunk

    scene = tabletop(task)
    home = scene.idle_action()
    assert not play(scene, OneArmed()).success


def test_a_baton_that_the_right_hand_took_from_the_table_was_not_handed_over():
    class RightHanded(Expert):
        def _hand_over(self, name, spot):
            yield from self._take(name, spot, {"right": 0})
            yield np.tile(self.hands.action(), (200, 1))

    scene = tabletop("hand_over", max_steps=45)
    assert not play(scene, RightHanded(), params={"baton_x": 0}).success
    assert scene.happened("grasped")
    assert scene.happened("lifted")


def test_only_the_object_in_the_instruction_counts():
    class Sponger(Expert):
        def choose_target(self):
            return "sponge"

    scene, asked = tabletop("pick_object", max_steps=40), set()
    for seed in range(6, 14):
        record = play(scene, Sponger(), seed=seed)
        asked.add(instruction := scene.observe()["instruction"])
        assert record.success == ("sponge" in instruction)
    assert asked == {f"Pick up the {name}." for name in ("brick", "can", "sponge")}


def test_params_place_an_object_and_leave_the_rest_of_the_draw():
    drawn = tabletop(seed=2).observe()
    placed = tabletop(seed=2, params={"block_y": 0.03, "block_yaw": 0.4}).observe()
    expected = [drawn["block_pose"][0], 0.03, 0.759, np.cos(0.2), 0, 0, np.sin(0.2)]
    assert placed["block_pose"] == pytest.approx(expected)
    assert np.array_equal(placed["mat_pose"], drawn["mat_pose"])
    assert "can" in tabletop("pick_object", params={"target": "can"}).observe()["instruction"]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"can_x": 0.7}, "the can isn't on the table"),
        ({"can_x": 0.28, "can_y": -0.3}, "inside the right arm's base"),
        ({"can_x": 0, "can_y": 0, "brick_x": 0.01, "brick_y": 0}, "too close together"),
        ({"can_x": "left"}, "must be a number"),
        ({"can_yaw": 45}, "in radians"),
        ({"target": "spong"}, "Did you mean 'sponge'"),
    ],
)
def test_impossible_params_are_refused(params, message):
    with pytest.raises(JostleError, match=message):
        tabletop("pick_object", params=params)


@pytest.mark.parametrize(
    ("task", "keys", "message"),
    [
        ("liftpot", {}, "Did you mean 'lift_pot'"),
        ("lift_pot", {"cameras": {"head": {"width": 8, "height": 8}}}, "head_camera"),
        ("lift_pot", {"options": {"robots": "Panda"}}, "takes no `options`. Remove robots"),
        ("lift_pot", {"actuator_limits": {"left_elbo": 1}}, "Did you mean 'left_elbow'"),
    ],
)
def test_unknown_settings_are_refused(task, keys, message):
    with pytest.raises(JostleError, match=message):
        open_scene("sapien", task, SceneSettings(**keys))


def test_wild_actions_leave_the_joints_within_their_limits():
    scene, rng = tabletop("lift_pot"), np.random.default_rng(0)
    low, high = scene.part(Arms).limits("left").T
    for action in np.repeat(rng.normal(0, 100, (8, 14)), 10, axis=0):
        scene.step(action)
        angles = scene.observe()["states"].reshape(2, 7)[:, :6]
        assert np.all((low - 0.1 < angles) & (angles < high + 0.1))
    assert np.isfinite(scene.state()).all()


def test_a_posture_that_is_set_is_seen_at_once_and_kept():
    scene = tabletop()
    arms = scene.part(Arms)
    angles = arms.angles("right") + 0.1
    arms.set_angles("right", angles)
    arms.set_opening("right", 0.05)
    assert scene.observe()["states"][7:] == pytest.approx([*angles, 0.05], abs=1e-6)
    assert not arms.collides()
    wait(scene, 5)
    assert scene.observe()["states"][7:] == pytest.approx([*angles, 0.05], abs=0.01)


@pytest.mark.parametrize("obstacle", ["table", "block", "left_hand"])
def test_a_posture_inside_something_collides(obstacle):
    scene = tabletop()
    arms = scene.part(Arms)
    arms.set_angles("left", geometry.reach_down("left", np.array([0, 0, 0.9]), 1.5))
    assert not arms.collides()
    tip = {
        "table": [0.45, 0, 0.72],
        "block": scene.part(Bodies).position("block"),
        "left_hand": [0.02, 0, 0.9],
    }[obstacle]
    arms.set_opening("right", 0)
    arms.set_angles("right", geometry.reach_down("right", np.array(tip), 1.5))
    assert arms.collides()


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("kind", ["reword", "goal"])
def test_every_task_has_fifty_other_wordings(task, kind):
    scene = tabletop(task)
    for seed in range(6):
        scene.reset(Start(seed, seed, {}))
        templates = scene.part(Wordings).templates(kind)
        sentences = {nth_sentence(templates, n) for n in range(count_sentences(templates))}
        assert len(sentences) >= 50
        assert not set("".join(sentences)) & set("{}()|")
        if kind == "reword":
            words = set(" ".join(sentences).replace(".", " ").replace(",", " ").split())
            assert not words & set(scene.part(Layout).objects())
