"""Run in LIBERO's environment: play a task through Jostle and as LIBERO's own evaluations do."""

import json
import pickle
import runpy
import sys
import zipfile

import numpy as np
from libero_lean_beside_stock import largest_gap

from jostle.scenes import SceneSettings, Start
from jostle.scenes.backends import open_scene
from jostle.scenes.libero import suites

SIDE = 64
CAMERAS = ["agentview", "robot0_eye_in_hand"]
ACTIONS = np.random.default_rng(0).uniform(-1, 1, (5, 7))


def through_jostle(scene, start):
    np.random.seed(start.seed)
    scene.reset(start)
    for action in ACTIONS:
        scene.step(action)
    return scene.observe()


def as_published(package, suite, task, seed, index):
    from libero.libero.envs import OffScreenRenderEnv

    with zipfile.ZipFile(package / "init_files" / suite / f"{task}.pruned_init") as archive:
        starts = pickle.loads(archive.read("archive/data.pkl"))
    file = str(package / "bddl_files" / suite / f"{task}.bddl")
    env = OffScreenRenderEnv(bddl_file_name=file, camera_heights=SIDE, camera_widths=SIDE)
    env.seed(seed)
    env.reset()
    env.set_init_state(starts[index])
    for action in [*10 * [[0] * 6 + [-1]], *ACTIONS]:
        fields, *_ = env.step(action)
    # Its own pictures are from one substep before the step's end.
    for name in CAMERAS:
        fields[f"{name}_image"] = env.sim.render(SIDE, SIDE, camera_name=name)
    env.close()
    return fields


def main(suite, task, file=None):
    """`file` gets one step's fields, as LIBERO gives them and as a policy of Jostle's would."""
    cameras = {name: {"width": SIDE, "height": SIDE} for name in CAMERAS}
    scene = open_scene("libero", task, SceneSettings(cameras=cameras, options={"suite": suite}))
    by_param = through_jostle(scene, Start(7, 0, {"init_state_index": 3}))
    another = through_jostle(scene, Start(7, 4, {}))
    ours = through_jostle(scene, Start(7, 3, {}))
    ours |= {f"{name}_image": scene.render(name)[::-1] for name in CAMERAS}
    shown = {f"images.{name}": scene.render(name) for name in CAMERAS}
    shown["states"] = scene.alternative("states", "state", "robosuite")
    gap = largest_gap(scene, steps=30)
    scene.close()
    theirs = as_published(scene._package, suite, task, seed=7, index=3)
    if file:
        np.savez(file, **theirs, **shown)

    # By its path, since its package imports torch.
    listed = runpy.run_path(scene._package / "benchmark" / "libero_suite_task_map.py")

    def same(one, other, names):
        return {name: bool(np.array_equal(one[name], other[name])) for name in names}

    found = {
        "as LIBERO's": same(ours, theirs, theirs),
        "as by the param": same(ours, by_param, by_param),
        "as another start": same(ours, another, ["object-state"]),
        "gap to the stock step": gap,
        "same tasks": listed["libero_task_map"] == suites.SUITES,
        "instruction": ours["instruction"],
        "max_steps": scene.max_steps,
    }
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
