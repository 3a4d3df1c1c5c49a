"""Rewards, milestones, mishaps and collisions on robosuite."""

import numpy as np
import pytest

from jostle.policies.lift import StatePolicy
from jostle.scenes import SceneSettings, Start
from jostle.scenes.backends import open_scene
from jostle.scenes.robosuite.scene import INSTRUCTIONS
from support.carrier import Carrier
from support.episodes import Recorder
from support.lift import robosuite_scene, weak_grip
from support.watching import effect, story, watched

PICKING = ["reached", "grasped", "lifted"]


def test_a_clean_lift_reaches_everything_hits_nothing_and_is_rewarded():
    scene = robosuite_scene()
    watch = watched(scene, StatePolicy())
    assert (story(watch), watch.collision_force(), scene.reward()) == ((PICKING, None), 0, 1)


@pytest.mark.parametrize(
    ("fault", "reached", "mishap"),
    [
        (effect("offset_observation", "cube_pos", delta=[0, 0.12, 0]), 0, None),
        (weak_grip(0.02), 1, None),
        (effect("scale_mass", "cube_main", factor=1000), 2, None),
        (effect("scale_friction", "cube_main", factor=0.003), 2, "knocked off"),
    ],
)
def test_lift_fails_in_the_way_that_it_is_made_to(fault, reached, mishap):
    watch = watched(robosuite_scene(), StatePolicy(), [fault], steps=55)
    assert story(watch) == (PICKING[:reached], mishap)


def test_the_force_on_the_table_is_what_the_wrists_sensor_reads():
    scene = robosuite_scene()
    scene.reset(Start(0, 0, {"cube_x": 0.2}))
    hanging = np.linalg.norm(scene.env.robots[0].ee_force["right"])
    for _ in range(50):
        scene.step(np.array([0, 0, -0.6, 0, 0, 0, 1]))
    watch = scene.watch()
    watch.after_step()
    pressing = np.linalg.norm(scene.env.robots[0].ee_force["right"]) + hanging
    # Each of the two fingers bears a part.
    assert pressing > 20
    assert 0.4 * pressing < watch.collision_force() < 0.7 * pressing


def test_fingers_that_close_on_nothing_have_not_collided():
    assert watched(robosuite_scene(), Recorder([0] * 6 + [1]), steps=25).collision_force() == 0


def test_props_that_arrive_late_leave_the_story_whole():
    props = {"type": "distractors", "at_step": 3}
    assert story(watched(robosuite_scene(), StatePolicy(), [props])) == (PICKING, None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("item", "release", "reached", "mishap"),
    [
        ("cubeA_pos", (0, 0, 0.05), [*PICKING, "stacked"], None),
        ("cubeA_pos", (0, 0.05, 0.02), PICKING, None),
        ("cubeA_pos", (0, 0.15, 0.05), PICKING, "dropped"),
        ("cubeB_pos", (0, 0, 0.05), [], "wrong object"),
    ],
)
def test_stack_follows_the_red_cube(item, release, reached, mishap):
    policy = Carrier(item, "cubeB_pos", release=release)
    watch = watched(robosuite_scene("Stack", 140, {}), policy, seed=5)
    assert story(watch) == (reached, mishap)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("place", "last", "mishap"),
    [((0.2, 0.4, 0.9), "placed", None), ((0, 0.15, 0.9), "lifted", "dropped")],
)
def test_a_can_belongs_in_its_own_bin(place, last, mishap):
    policy = Carrier("Can_pos", np.array(place), grasp=(0, 0, 0.01))
    reached, told = story(watched(robosuite_scene("PickPlaceCan", 220, {}), policy))
    assert (reached[-1], told) == (last, mishap)


@pytest.mark.slow
@pytest.mark.parametrize("task", INSTRUCTIONS)
def test_a_robot_that_waits_achieves_nothing_and_watching_changes_nothing(task):
    options = {"robots": ["Panda"] * (2 if task.startswith("TwoArm") else 1)}
    scene = open_scene("robosuite", task, SceneSettings(4, {}, options))
    idle = Recorder(scene.idle_action())
    watch = watched(scene, idle, seed=1)
    assert scene.milestones == watch.objective.milestones != []
    assert (story(watch), watch.collision_force()) == (([], None), 0)
    assert not any(goal.is_near() for goal in watch.objective.goals)
    state = scene.state()
    scene.reset(Start(1, 1, {}))
    for _ in range(4):
        scene.step(idle.action)
    assert np.array_equal(scene.state(), state)
    scene.close()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "options", "joints", "reached"),
    [
        ("Door", {}, {"Door_latch_joint": 1.0}, ["turned"]),
        # The handle swings into the waiting hand.
        ("Door", {"use_latch": False}, {"Door_hinge": 0.35}, ["reached", "opened"]),
        (
            "NutAssembly",
            {},
            {"RoundNut_joint0": [0.23, -0.1, 0.84, 1, 0, 0, 0]},
            ["placed RoundNut"],
        ),
        ("PickPlace", {}, {"Can_joint0": [0.2, 0.4, 0.87, 1, 0, 0, 0]}, ["placed Can"]),
    ],
)
def test_a_goal_is_reached_once_its_object_is_put_there(task, options, joints, reached):
    scene = robosuite_scene(task, 5, {}, **options)
    scene.reset(Start(0, 0, {}))
    watch = scene.watch()
    for joint, value in joints.items():
        scene.env.sim.data.set_joint_qpos(joint, value)
    scene.step(scene.idle_action())
    watch.after_step()
    assert story(watch) == (reached, None)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{"robots": "IIWA"}, {"gripper_types": "RethinkGripper"}, {"hard_reset": True}]
)
def test_a_lift_is_followed_with_other_grippers_and_on_a_new_model(options):
    policy = Carrier("cube_pos", "cube_pos", stop_after="lift")
    watch = watched(robosuite_scene("Lift", 120, {}, **options), policy, seed=1)
    assert story(watch) == (PICKING, None)
