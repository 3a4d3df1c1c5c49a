"""Milestones, mishaps and collisions on the tabletop."""

import numpy as np
import pytest

from jostle.policies.tabletop import Expert
from jostle.scenes.sapien.library import physx
from support.tabletop import TASKS, tabletop, wait
from support.watching import effect, story, watched


def misplaced(field, x, y):
    return effect("offset_observation", field, delta=[x, y, 0, 0, 0, 0, 0])


@pytest.mark.parametrize("task", TASKS)
def test_the_expert_reaches_every_milestone_and_hits_nothing(task):
    scene = tabletop(task)
    watch = watched(scene, Expert())
    assert (story(watch), watch.collision_force()) == ((list(scene.milestones), None), 0)


@pytest.mark.parametrize(
    ("task", "fault", "reached", "mishap"),
    [
        ("place_block", misplaced("block_pose", 0, 0.1), 0, None),
        ("place_block", misplaced("block_pose", 0, 0.04), 1, None),
        ("place_block", effect("scale_mass", "block", factor=100), 2, None),
        ("place_block", misplaced("mat_pose", 0, 0.045), 3, None),
        ("place_block", misplaced("mat_pose", 0, 0.15), 3, "dropped"),
        (
            "place_block",
            effect("push_body", "block", impulse=0.3, direction=[0, 1, 0]),
            0,
            "knocked off",
        ),
        ("pick_object", misplaced("target_pose", 0.3, 0), 0, "wrong object"),
    ],
)
def test_a_task_fails_in_the_way_that_it_is_made_to(task, fault, reached, mishap):
    scene = tabletop(task)
    watch = watched(scene, Expert(), [fault], seed=1, steps=55)
    assert story(watch) == (list(scene.milestones[:reached]), mishap)


def test_a_weight_on_a_hand_is_a_collision_of_that_many_newtons():
    scene = tabletop("pick_object", params={"target": "can"})
    world = scene.world
    brick, wrist = world.bodies["brick"], world.bodies["left_wrist"]
    pose = wrist.entity.pose
    world.place("brick", type(pose)(np.add(pose.p, [0, 0, 0.04])))
    brick.set_locked_motion_axes([True, True, False, True, True, True])
    # Without friction, the locks can't push sideways.
    for shape in (*brick.collision_shapes, *wrist.collision_shapes):
        shape.physical_material = physx.PhysxMaterial(0, 0, 0)
    wait(scene, 15)
    watch = scene.watch()
    watch.after_step()
    assert watch.collision_force() == pytest.approx(9.81 * brick.mass, rel=0.1)


def test_props_that_arrive_late_leave_the_story_whole():
    scene = tabletop()
    watch = watched(scene, Expert(), [{"type": "distractors", "at_step": 3}])
    assert story(watch) == (list(scene.milestones), None)
