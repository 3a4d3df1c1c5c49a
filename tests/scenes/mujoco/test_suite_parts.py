"""What is particular to MuJoCo in the parts that the robustness suite acts on."""

import dataclasses
from contextlib import closing

import numpy as np
import pytest

from jostle.episode.probe import probe
from jostle.scenes import Actuators, Bodies, SceneSettings, Start
from jostle.scenes.backends import open_scene
from jostle.scenes.robosuite.scene import INSTRUCTIONS
from jostle.scenes.robosuite.wordings import WORDINGS
from jostle.study.suite import effect
from support.episodes import perturbation
from support.suite import EFFECTS, picture, scene_on, watch

FINGER = "gripper0_right_gripper_finger_joint1"
SIZE = {"width": 64, "height": 64}


def test_every_task_with_an_instruction_has_wordings():
    assert WORDINGS.keys() == INSTRUCTIONS.keys()


def test_edits_survive_the_move_to_a_model_with_props_and_end_with_the_episode():
    scene = scene_on("robosuite")
    bodies, actuators = scene.part(Bodies), scene.part(Actuators)

    def look(_):
        cube = "cube_main"
        force = actuators.force_range(FINGER)[1]
        return np.array(
            [bodies.mass(cube), bodies.friction(cube)[0], force, bodies.wrench(cube)[2]]
        )

    edits = [
        effect("scale_mass", factor=2) | {"target": "cube_main"},
        effect("scale_friction", factor=0.5) | {"target": "cube_main", "until_step": 2},
        effect("scale_actuator", factor=0.25) | {"target": FINGER},
        effect("apply_force", wrench=[0, 0, -1, 0, 0, 0]) | {"target": "cube_main"},
        effect("distractors", count=2) | {"at_step": 1},
        effect("distractors", count=1) | {"at_step": 2},
    ]
    (usual,) = watch(scene, look).seen
    first, second, third = watch(scene, look, edits, steps=3).seen
    assert first.tolist() == second.tolist() == [*(usual[:3] * [2, 0.5, 0.25]), -1]
    assert third[1] == usual[1]
    assert (watch(scene, look).seen[0] == usual).all()


def test_props_leave_the_rest_of_a_themed_picture_as_it_was():
    theme = effect("scene_theme")
    changed = picture("robosuite", theme, effect("distractors", count=1)) != picture(
        "robosuite", theme
    )
    assert changed.any(axis=2).mean() < 0.02


def accepted(scene):
    capabilities = probe(scene, {}, {})
    kinds = {name: perturbation({"type": name}).effect for name in EFFECTS}
    return [
        name
        for name, kind in kinds.items()
        if {part.__name__ for part in kind.needs} <= set(capabilities.parts)
        and not list(kind.check_scene(capabilities, {}))
    ]


def assert_all_act_and_leave_nothing(scene, names):
    clean = watch(scene, dict, steps=2)
    record = watch(scene, dict, [effect(name) for name in names], seed=1, steps=2).record
    assert record.status == "ok", record.reason
    again = watch(scene, dict, steps=2)
    assert again.record.trajectory_digest == clean.record.trajectory_digest
    for field, value in clean.seen[0].items():
        assert np.array_equal(again.seen[0][field], value), field


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "options", "refused"),
    [
        ("Lift", {"fast_controller": False, "hard_reset": True, "fast_rendering": False}, []),
        ("Lift", {"robots": "UR5e", "controller_configs": "JOINT_POSITION"}, []),
        ("TwoArmLift", {"robots": ["Panda", "Sawyer"]}, []),
        ("Wipe", {}, ["target_pose"]),
        ("PickPlaceCan", {}, ["table_surface", "distractors", "target_pose"]),
    ],
)
def test_other_tasks_and_robots_take_all_that_they_offer(task, options, refused):
    settings = SceneSettings(
        cameras={"agentview": SIZE}, options={"fast_rendering": True} | options
    )
    with closing(open_scene("robosuite", task, settings)) as scene:
        names = accepted(scene)
        assert [name for name in EFFECTS if name not in names] == refused
        assert_all_act_and_leave_nothing(scene, names)


@pytest.mark.parametrize("camera", ["track", pytest.param("free", marks=pytest.mark.slow)])
def test_a_gymnasium_scene_takes_the_effects_on_light_view_and_floor(camera):
    settings = SceneSettings(max_steps=1, cameras={camera: SIZE}, success="reward_survive")
    with closing(open_scene("gymnasium", "Hopper-v5", settings)) as scene:
        scene.settings = dataclasses.replace(settings, success_at="end")
        scene.reset(Start(0, 0, {}))
        names = accepted(scene)
        assert names == [*EFFECTS[:12], "scene_theme", "distract_instruction"]

        def look(observation):
            return observation[f"images.{camera}"]

        (clean,) = watch(scene, look).seen
        for name in set(names[5:-1]) - {"shadows"}:
            assert (watch(scene, look, [effect(name)]).seen[0] != clean).any(), name
        assert (watch(scene, look).seen[0] == clean).all()
