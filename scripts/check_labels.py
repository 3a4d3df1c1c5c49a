"""Failure labels against what pictures of the same episodes show.

    .venv/bin/python scripts/check_labels.py robosuite [--sheets FOLDER]
    .venv/bin/python scripts/check_labels.py sapien [--sheets FOLDER]
    PYTHONPATH=workflow .envs/libero/bin/python scripts/check_labels.py libero [--sheets FOLDER]

With `--sheets`, it draws the episodes in a shuffled order, under numbers, and prints no label.
Write what each shows into check_labels.json. Without it, it prints the agreement with that file.
"""

import argparse
import functools
import json
import random
import sys
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from jostle.episode.readings import ENDING, MILESTONES, MISHAP, milestone_key
from jostle.episode.replay import as_actions
from jostle.episode.rollout import Rollout
from jostle.policies import lift, tabletop
from jostle.scenes import SceneSettings, Start
from jostle.scenes.backends import open_scene
from jostle.scenes.libero.suites import SUITES
from support.carrier import Carrier
from support.episodes import perturbation, play

SEEN = Path(__file__).with_suffix(".json")
FRAMES, EPISODES_IN_A_SHEET = 9, 4
SIZE = {"width": 200, "height": 160}
WIDE = {"width": 400, "height": 320}
SOUP = SUITES["libero_object"][0]


class Case(NamedTuple):
    task: str
    item: str
    """The field that holds the position of the task's object."""
    policy: Any
    perturbations: list
    seed: int = 0


def effect(kind, target, timing=None, **args):
    return {"type": kind, "target": target, "args": args, **(timing or {})}


def lift_cases():
    fingers = [f"gripper0_right_gripper_finger_joint{n}" for n in (1, 2)]
    state, camera = lift.StatePolicy(), lift.CameraPolicy()
    for policy, fault, seeds in [
        (state, effect("scale_actuator", fingers, factor=0.08), (2, 3)),
        (state, effect("scale_actuator", fingers, factor=0.05), (0,)),
        (state, effect("scale_actuator", fingers, factor=0.02), (0, 1)),
        (state, effect("scale_friction", "cube_main", factor=0.01), (0, 1, 2)),
        (state, effect("scale_friction", "cube_main", factor=0.003), (0,)),
        (camera, effect("camera_rotation", "agentview", yaw=4, pitch=0, roll=0), (0, 1)),
        (camera, effect("camera_rotation", "agentview", yaw=12, pitch=0, roll=0), (0, 1)),
    ]:
        for seed in seeds:
            yield Case("Lift", "cube_pos", policy, [fault], seed)


def carrying_cases(task, item, body, other, place, **offsets):
    """An episode for each way in which a pick and place goes wrong."""

    def case(*faults, takes=item, seed=0, **changes):
        return Case(task, item, Carrier(takes, place, **offsets | changes), list(faults), seed)

    aloft = {"when": "lifted"}
    yield case(stop_after="approach")
    yield case(stop_after="descend")
    yield case(grasp=(0, 0.04, 0), seed=1)
    yield case(grasp=(0.09, 0, 0), seed=2)
    yield case(stop_after="squeeze")
    yield case(stop_after="lift", seed=1)
    yield case(release=(-0.1, -0.15, 0.15), seed=2)
    yield case(effect("scale_mass", body, aloft, factor=40), seed=3)
    yield case(effect("apply_force", body, {"at_step": 10}, wrench=[3, 0, 0, 0, 0, 0]), seed=4)
    if other:
        yield case(takes=other, seed=5)


def robosuite_cases():
    yield from lift_cases()
    yield from carrying_cases("Stack", "cubeA_pos", "cubeA_main", "cubeB_pos", "cubeB_pos")


def libero_cases():
    yield from carrying_cases(
        *(SOUP, "alphabet_soup_1_pos", "alphabet_soup_1_main", "milk_1_pos", "basket_1_pos"),
        release=(0, 0, 0.18),
    )


def sapien_cases():
    def case(task, *faults, seed=0):
        return Case(task, "target_pose", tabletop.Expert(), list(faults), seed)

    def misplaced(field, x, y):
        return effect("offset_observation", field, delta=[x, y, 0, 0, 0, 0, 0])

    def limp(side, timing=None):
        fingers = [f"{side}_finger_joint{n}" for n in (1, 2)]
        return effect("scale_actuator", fingers, timing, factor=0.01)

    aloft = {"when": "lifted"}
    yield case("pick_object", misplaced("target_pose", 0.3, 0), seed=1)
    yield case("pick_object", misplaced("target_pose", -0.3, 0), seed=3)
    yield case("place_block", misplaced("block_pose", 0, 0.1))
    yield case("place_block", misplaced("block_pose", 0, 0.04), seed=1)
    yield case("place_block", misplaced("mat_pose", 0, 0.045), seed=2)
    yield case("place_block", misplaced("mat_pose", 0, 0.15), seed=3)
    yield case("place_block", effect("scale_mass", "block", factor=100), seed=4)
    yield case("place_block", effect("push_body", "block", impulse=0.3, direction=[0, 1, 0]))
    yield case("hand_over", limp("right"))
    yield case("hand_over", limp("left", aloft), seed=1)
    yield case("lift_pot", limp("left"))
    yield case("lift_pot", effect("scale_mass", "pot", factor=50), seed=1)


CASES = {"robosuite": robosuite_cases, "sapien": sapien_cases, "libero": libero_cases}


@functools.cache
def scene_of(backend, task, pictures):
    """A scene with the cameras for a sheet, or else only with what a policy reads."""
    steps = {"Lift": 80, "Stack": 130, SOUP: 170}.get(task)
    options = {"suite": "libero_object"} if backend == "libero" else {}
    cameras = {"agentview": {"width": 128, "height": 128}} if task == "Lift" else {}
    if pictures and backend == "sapien":
        cameras = {"head_camera": WIDE}
    elif pictures:
        cameras, options = (
            {"agentview": SIZE, "frontview": SIZE},
            options | {"fast_rendering": True},
        )
    return open_scene(backend, task, SceneSettings(steps, cameras, options))


def look(scene, position):
    """The scene's usual view, above a close one of the task's object."""
    if "head_camera" in scene.settings.cameras:
        usual, camera = scene.render("head_camera"), scene.world.cameras["head_camera"]
        pose = camera.local_pose
        camera.local_pose = type(pose)(
            np.add(position, [0, 0.3, 0.05]), [0.5**0.5, 0, 0, -(0.5**0.5)]
        )
        close, camera.local_pose = scene.render("head_camera"), pose
    else:
        data, camera = scene.simulation.data, scene.simulation.index("camera", "frontview")
        data.cam_xpos[camera] = np.add(position, [0.2, 0, 0.02])
        data.cam_xmat[camera] = [0, 0, 1, 1, 0, 0, 0, 1, 0]
        usual, close = scene.render("agentview"), scene.render("frontview")
    return np.vstack([cv2.resize(each, tuple(SIZE.values())) for each in (usual, close)])


def replayed(scene, case, record):
    """Yield the position of the task's object after each of the record's steps."""
    with closing(Rollout(scene, list(map(perturbation, case.perturbations)))) as rollout:
        np.random.seed(case.seed)
        rollout.reset(Start(case.seed, case.seed, {}))
        for action in as_actions(record.actions, scene):
            rollout.step(action)
            yield scene.observe()[case.item][:3]


def strip(scene, case, record, title):
    """Evenly spaced frames, and the one in which the object is highest."""
    heights = [position[2] for position in replayed(scene, case, record)]
    steps = np.linspace(record.steps / FRAMES, record.steps - 1, FRAMES).astype(int).tolist()
    peak = steps[0] + int(np.argmax(heights[steps[0] :]))
    steps, frames = sorted([*steps, peak]), []
    for step, position in enumerate(replayed(scene, case, record)):
        if step in steps:
            frame, text = look(scene, position), f"{title} step {step}" + " top" * (step == peak)
            cv2.putText(frame, text, (3, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 255), 2)
            frames += [frame] * steps.count(step)
    return np.pad(np.hstack(frames), ((0, 8), (0, 0), (0, 0)))


def label(readings):
    missed = [name for name in readings[MILESTONES] if not readings[milestone_key(name)]]
    return readings[MISHAP] or (f"never {missed[0]}" if missed else readings[ENDING])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("backend", choices=CASES)
    parser.add_argument("--sheets", type=Path)
    arguments = parser.parse_args()
    backend, cases = arguments.backend, list(CASES[arguments.backend]())
    random.Random(0).shuffle(cases)
    strips, agreed = [], []
    for number, case in enumerate(cases):
        scene = scene_of(backend, case.task, False)
        record = play(scene, case.policy, case.perturbations, case.seed)
        if arguments.sheets:
            strips.append(strip(scene_of(backend, case.task, True), case, record, f"#{number}"))
            continue
        if record.success:
            continue
        given, seen = label(record.readings), json.loads(SEEN.read_text())[backend][number]
        agreed.append(given == seen)
        faults = [(each["type"], each["args"]) for each in case.perturbations]
        print(f"{number:2} {'=' if given == seen else '≠'} {given:20} seen: {seen:20} {faults}")
    for first in range(0, len(strips), EPISODES_IN_A_SHEET):
        arguments.sheets.mkdir(parents=True, exist_ok=True)
        sheet = np.vstack(strips[first : first + EPISODES_IN_A_SHEET])
        cv2.imwrite(str(arguments.sheets / f"{backend}-{first:02}.png"), sheet[..., ::-1])
    if not arguments.sheets:
        print(f"{sum(agreed)} of {len(agreed)} failures agree")


if __name__ == "__main__":
    main()
