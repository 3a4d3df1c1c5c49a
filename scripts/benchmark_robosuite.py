"""Jostle's episode loop on robosuite's Lift, against robosuite's own loop.

    .venv/bin/python scripts/benchmark_robosuite.py [--episodes 200] [--camera-episodes 20]

Each side runs in a process of its own, and is charged all of its CPU time, start-up included.
A count of 0 skips that comparison.
"""

import argparse
import json
import resource
import subprocess
import sys
import time

import numpy as np

from jostle.policies.lift import CameraPolicy, StatePolicy

MAX_STEPS = 80
SIZE = 128
PICTURE = "images.agentview"


class LookingEveryChunk(CameraPolicy):
    """Reads a picture for each chunk, as a learned policy does."""

    def act(self, observation):
        assert observation[PICTURE].any()
        return super().act(observation)


def plain_loop(policy, episodes, camera):
    """robosuite's defaults, except that it renders nothing that the policy doesn't use."""
    import robosuite
    from robosuite.utils.transform_utils import quat2axisangle

    pictures = {"use_camera_obs": camera, "has_offscreen_renderer": camera}
    env = robosuite.make(
        "Lift", robots="Panda", camera_heights=SIZE, camera_widths=SIZE, seed=0, **pictures
    )
    steps = 0
    for seed in range(episodes):
        env.rng.bit_generator.state = np.random.PCG64(seed).state
        fields, chunk = env.reset(), []
        policy.reset(seed)
        for _ in range(MAX_STEPS):
            if not chunk:
                rotation = quat2axisangle(fields["robot0_eef_quat"])
                states = [fields["robot0_eef_pos"], rotation, fields["robot0_gripper_qpos"]]
                fields["states"] = np.concatenate(states)
                if camera:
                    fields[PICTURE] = fields["agentview_image"][::-1]
                chunk = list(np.atleast_2d(policy.act(fields)))
            fields, reward, *_ = env.step(chunk.pop(0))
            steps += 1
            if reward:
                break
    env.close()
    return steps


def open_lift(camera, **options):
    from jostle.scenes import SceneSettings
    from jostle.scenes.backends import open_scene

    cameras = {"agentview": {"width": SIZE, "height": SIZE}} if camera else {}
    return open_scene("robosuite", "Lift", SceneSettings(MAX_STEPS, cameras, options))


def play(scene, policy, seed):
    from jostle.episode.loop import run_episode
    from jostle.policies.policy import PolicySettings
    from jostle.policies.python import PythonPolicy
    from jostle.scenes import Start

    record = run_episode(scene, PythonPolicy(PolicySettings(), policy), Start(seed, seed, {}), [])
    assert record.status == "ok", record.reason
    return record


def jostle_loop(policy, episodes, camera):
    scene = open_lift(camera)
    return sum(play(scene, policy, seed).steps for seed in range(episodes))


def cpu_seconds(loop, episodes, camera):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, __file__, "--child", json.dumps([loop, episodes, camera])]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, int(output.split()[-1])


def compare_loops(title, episodes, camera):
    if not episodes:
        return
    plain, plain_steps = cpu_seconds("plain_loop", episodes, camera)
    ours, steps = cpu_seconds("jostle_loop", episodes, camera)
    print(
        f"{title}, {episodes} episodes: {plain / ours:.1f} × the episodes per CPU second "
        f"(robosuite {plain:.1f} s for {plain_steps} steps, Jostle {ours:.1f} s for {steps})"
    )


def compare_with_physics(episodes=20):
    """The bare steps start from the states that the episode went through, contacts and all."""
    import mujoco

    from jostle.scenes import Start

    scene = open_lift(camera=False)
    model, data = scene.simulation.model, scene.simulation.data
    bare = mujoco.MjData(model)
    play(scene, StatePolicy(), 0)
    ours = physics = steps = 0
    for seed in range(episodes):
        started = time.process_time()
        record = play(scene, StatePolicy(), seed)
        ours += time.process_time() - started
        steps += record.steps
        scene.reset(Start(seed, seed, {}))
        for action in np.frombuffer(record.actions).reshape(record.steps, -1):
            bare.qpos, bare.qvel, bare.qacc_warmstart = data.qpos, data.qvel, data.qacc_warmstart
            scene.step(action)
            bare.ctrl = data.ctrl
            started = time.process_time()
            for _ in range(25):
                mujoco.mj_step(model, bare)
            physics += time.process_time() - started
    print(
        f"A step, with the policy and the resets: {ours / physics:.2f} × 25 mj_step calls "
        f"({1000 * ours / steps:.1f} ms against {1000 * physics / steps:.1f} ms)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--camera-episodes", type=int, default=20)
    parser.add_argument("--child", type=json.loads, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        loop, episodes, camera = args.child
        policy = LookingEveryChunk(chunk=8) if camera else StatePolicy()
        print(globals()[loop](policy, episodes, camera))
        return
    # First, since it leaves robosuite's compiled functions in their cache for both sides.
    compare_with_physics()
    compare_loops("A state policy", args.episodes, camera=False)
    compare_loops("A camera policy with chunks of 8", args.camera_episodes, camera=True)


if __name__ == "__main__":
    main()
