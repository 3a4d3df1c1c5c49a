"""Jostle on LIBERO against LIBERO's own loop, in CPU time.

    .venv/bin/python scripts/benchmark_libero.py PYTHON [--suite libero_spatial] [--tasks 4]

PYTHON is LIBERO's interpreter. Each side plays a short episode of each task in one process, with
two pictures of 256 px for each chunk of 8 actions. The first task, which imports, isn't counted.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from step_cost import BarePhysics, timing

from jostle.scenes import SceneSettings, Start
from jostle.scenes.backends import open_scene
from jostle.scenes.libero.installation import import_libero, read_starts
from jostle.scenes.libero.suites import SUITES

CAMERAS = ("agentview", "robot0_eye_in_hand")
SIZE, CHUNK, STEPS = 256, 8, 48


def reach(env, fields, step):
    """Go to the first object, and close the hand on it."""
    way = fields[f"{next(iter(env.objects_dict))}_pos"] - fields["robot0_eef_pos"]
    return np.array([*np.clip(10 * way, -0.5, 0.5), 0, 0, 0, 1 if step > STEPS * 0.7 else -1])


def own_loop(suite, task, seconds):
    """As LIBERO's published evaluations go. It draws both pictures on every step."""
    package = import_libero()
    from libero.libero.envs import OffScreenRenderEnv

    with timing(seconds, "opening"):
        file = str(package / "bddl_files" / suite / f"{task}.bddl")
        env = OffScreenRenderEnv(bddl_file_name=file, camera_heights=SIZE, camera_widths=SIZE)
        env.seed(0)
        env.reset()
        env.set_init_state(read_starts(package / "init_files" / suite / f"{task}.pruned_init")[0])
        for _ in range(10):
            fields, *_ = env.step([0] * 6 + [-1])
    for step in range(STEPS):
        with timing(seconds, "episode"):
            fields, *_ = env.step(reach(env.env, fields, step))
        if not step % CHUNK:
            with timing(seconds, "pictures"):
                for camera in CAMERAS:
                    env.sim.render(SIZE, SIZE, camera_name=camera)
    env.close()


def jostle_loop(suite, task, seconds):
    cameras = {name: {"width": SIZE, "height": SIZE} for name in CAMERAS}
    with timing(seconds, "opening"):
        scene = open_scene("libero", task, SceneSettings(cameras=cameras, options={"suite": suite}))
        np.random.seed(0)
        scene.reset(Start(0, 0, {}))
        for camera in CAMERAS:
            scene.render(camera)
    bare = BarePhysics(scene.simulation, seconds)
    for step in range(STEPS):
        with bare.beside(), timing(seconds, "episode", "steps"):
            scene.step(reach(scene.env, scene.observe(), step))
        if not step % CHUNK:
            with timing(seconds, "episode", "pictures"):
                for camera in CAMERAS:
                    scene.render(camera)
    scene.close()


def child(loop, suite, tasks):
    first, *others = SUITES[suite][:tasks]
    seconds = Counter()
    globals()[loop](suite, first, Counter())
    for task in others:
        globals()[loop](suite, task, seconds)
    print(json.dumps({name: total / len(others) for name, total in seconds.items()}))


def main():
    from jostle.run.child import DEFAULTS, ONE_THREAD

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("python")
    parser.add_argument("--suite", default="libero_spatial", choices=SUITES)
    parser.add_argument("--tasks", type=int, default=4, choices=range(2, 11))
    args = parser.parse_args()

    def side(loop, variables):
        variables = variables | {"PYTHONPATH": str(Path(__file__).parents[1] / "workflow")}
        command = [args.python, __file__, "--child", loop, args.suite, str(args.tasks)]
        output = subprocess.check_output(command, env=os.environ | variables)
        return json.loads(output.splitlines()[-1])

    ours, own = (
        side("jostle_loop", DEFAULTS),
        side("own_loop", dict.fromkeys(ONE_THREAD, "1")),
    )

    def row(work, seconds, baseline, its_seconds, count=1):
        print(
            f"{work}: {seconds / its_seconds:.2f} × the time of {baseline} "
            f"({1000 * seconds / count:.1f} ms against {1000 * its_seconds / count:.1f} ms)"
        )

    row("A step", ours["steps"], "25 mj_step calls", ours["physics"], STEPS)
    row("Opening a task, up to its first pictures", ours["opening"], "LIBERO's", own["opening"])
    row("Two pictures", ours["pictures"], "LIBERO's", own["pictures"], STEPS / CHUNK)
    row("A step with its share of pictures", ours["episode"], "LIBERO's", own["episode"], STEPS)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        child(*sys.argv[2:4], int(sys.argv[4]))
    else:
        main()
