"""Jostle on robosuite's Lift, against robosuite's own loop and against MuJoCo alone.

    .venv/bin/python scripts/benchmark_robosuite.py [--episodes 200] [--camera-episodes 20]

Each side is charged the CPU time of all its processes, start-up included. A count of 0 skips that
comparison.
"""

import argparse
import contextlib
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from process_cost import cost
from step_cost import BarePhysics, timing

from jostle.policies.lift import CameraPolicy, StatePolicy

STEPS = 48
SIZE = 128
PICTURE = "images.agentview"
LOOKING = f"""
from jostle.policies.lift import CameraPolicy

class LookingEveryChunk(CameraPolicy):  # As a learned policy does.
    def act(self, observation):
        assert observation["{PICTURE}"].any()
        return super().act(observation)
"""


def plain_loop(episodes, camera):
    """robosuite's defaults, except that it renders nothing that the policy doesn't use."""
    import robosuite
    from robosuite.utils.transform_utils import quat2axisangle

    policy = CameraPolicy() if camera else StatePolicy()
    pictures = {"use_camera_obs": camera, "has_offscreen_renderer": camera}
    env = robosuite.make(
        "Lift", robots="Panda", camera_heights=SIZE, camera_widths=SIZE, seed=0, **pictures
    )
    for seed in range(episodes):
        env.rng.bit_generator.state = np.random.PCG64(seed).state
        fields, chunk = env.reset(), []
        policy.reset(seed)
        for _ in range(STEPS):
            if not chunk:
                rotation = quat2axisangle(fields["robot0_eef_quat"])
                states = [fields["robot0_eef_pos"], rotation, fields["robot0_gripper_qpos"]]
                fields["states"] = np.concatenate(states)
                if camera:
                    fields[PICTURE] = fields["agentview_image"][::-1]
                chunk = list(np.atleast_2d(policy.act(fields)))
            fields, *_ = env.step(chunk.pop(0))
    env.close()


def open_lift():
    from jostle.scenes import SceneSettings
    from jostle.scenes.backends import open_scene

    return open_scene("robosuite", "Lift", SceneSettings(max_steps=80))


def play(scene, policy, seed):
    from jostle.episode.loop import run_episode
    from jostle.policies.policy import PolicySettings
    from jostle.policies.python import PythonPolicy
    from jostle.scenes import Start

    record = run_episode(scene, PythonPolicy(PolicySettings(), policy), Start(seed, seed, {}), [])
    assert record.status == "ok", record.reason
    return record


def whole_run(episodes, camera):
    """The CPU seconds of a first `jostle run` on 2 cores, with all its processes and its report."""
    scene = {"backend": "robosuite", "tasks": ["Lift"], "max_steps": STEPS, "success_at": "end"}
    policy = {"python": "jostle.policies.lift:StatePolicy"}
    if camera:
        scene["cameras"] = {"agentview": {"width": SIZE, "height": SIZE}}
        policy = {"python": "looking:LookingEveryChunk"}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        config = {"scenes": {"lift": scene}, "policies": {"policy": policy}, "seeds": episodes}
        (folder / "config.yaml").write_text(json.dumps(config))
        (folder / "scenarios.yaml").write_text("scenario_sets: [{id: plain, scene: lift}]")
        (folder / "looking.py").write_text(LOOKING)
        with contextlib.chdir(folder):
            return cost(Path(sys.executable).with_name("jostle"), "run", "--cores=2")[0]


def compare_runs(title, episodes, camera):
    if not episodes:
        return
    plain, _ = cost(__file__, "--plain", json.dumps([episodes, camera]))
    ours = whole_run(episodes, camera)
    print(
        f"{title}, {episodes} episodes of {STEPS} steps: {plain / ours:.2f} × as fast "
        f"(robosuite's loop {plain:.1f} s, `jostle run` {ours:.1f} s)"
    )


def compare_with_physics(episodes=40):
    from jostle.scenes import Start

    scene, seconds, steps = open_lift(), Counter(), 0
    bare = BarePhysics(scene.simulation, seconds)
    play(scene, StatePolicy(), 0)
    for seed in range(episodes):
        with timing(seconds, "episodes"):
            record = play(scene, StatePolicy(), seed)
        steps += record.steps
        scene.reset(Start(seed, seed, {}))
        for action in np.frombuffer(record.actions).reshape(record.steps, -1):
            with bare.beside(), timing(seconds, "steps"):
                scene.step(action)
    physics = seconds["physics"]
    for work, ours in (("A step", "steps"), ("With the policy, measures and resets", "episodes")):
        print(
            f"{work}: {seconds[ours] / physics:.2f} × 25 mj_step calls "
            f"({1000 * seconds[ours] / steps:.2f} ms against {1000 * physics / steps:.2f} ms)"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--camera-episodes", type=int, default=20)
    parser.add_argument("--plain", type=json.loads, help=argparse.SUPPRESS)
    args = parser.parse_args()
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"))
    if args.plain:
        plain_loop(*args.plain)
        return
    # First, since it leaves robosuite's compiled functions in their cache for both sides.
    compare_with_physics()
    compare_runs("A state policy", args.episodes, camera=False)
    compare_runs("A camera policy with chunks of 8", args.camera_episodes, camera=True)


if __name__ == "__main__":
    main()
