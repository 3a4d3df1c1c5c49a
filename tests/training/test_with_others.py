"""The wrapper beside a real study, and under a real trainer."""

import hashlib
import json
import os
import shutil
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

from jostle.gymnasium import Perturb
from support import gymnasium_envs
from support.docs import blocks
from support.environments import environment
from support.studies import Study

pytestmark = pytest.mark.slow

POLICY = """
import numpy as np

class Steer:
    def reset(self, seed):
        pass

    def act(self, observation):
        return np.tanh(observation["states"][:2] + observation["states"][-2:])
"""
PERTURBATIONS = [
    {"type": "delay_action", "args": {"steps": {"uniform": [0, 2]}}},
    {"type": "observation_noise", "target": "states", "args": {"std": 0.1}, "probability": 0.4},
    {"type": "scale_mass", "target": "crate", "args": {"factor": {"sweep": [0.5, 3]}}},
    {"type": "push_body", "target": "crate", "args": {"impulse": 3}, "at_step": {"choice": [2, 9]}},
]


def test_reset_seed_repeats_a_studys_episode_bit_for_bit(tmp_path):
    params = {"crate_x": {"choices": [0, 0.25]}}
    study = Study(
        tmp_path,
        [{"id": "rough", "scene": "yard", "params": params, "perturbations": PERTURBATIONS}],
        scenes={"yard": {"backend": "gymnasium", "tasks": ["yard:Yard-v0"]}},
        policies={"steer": {"python": "steering:Steer"}},
    )
    shutil.copy(gymnasium_envs.__file__, tmp_path / "yard.py")
    (tmp_path / "steering.py").write_text(POLICY)
    study.jostle("run", "--cores", 1)
    exec(POLICY, module := {})
    rows, receipts = study.rows(), study.rows("receipts")
    assert len({row["trajectory_digest"] for row in rows}) >= 14
    for row in rows:
        inner = gymnasium.make("Yard-v0")
        env = Perturb.from_file(inner, tmp_path / "scenarios.yaml", conditions=row["condition"])
        observation, _ = env.reset(seed=row["reset_seed"], options=json.loads(row["params"]))
        states = hashlib.sha256()
        hash_each_state(inner, states)
        for _ in range(row["steps"]):
            observation, *_, info = env.step(module["Steer"]().act({"states": observation}))
        report = info["jostle"]
        assert states.hexdigest()[:16] == row["trajectory_digest"]
        assert report["status"] == row["status"] == "ok"
        assert report["draws"].items() <= json.loads(row["variations"]).items()
        own = [each for each in receipts if each["episode"] == row["episode"]]
        for reported, stored in zip(report["receipts"], own, strict=True):
            assert reported.items() <= stored.items()


def hash_each_state(env, states):
    """Inside the wrapper, where a step's state is not yet changed by what fires on the next."""
    step, data = env.step, env.unwrapped.data

    def hashing(action):
        result = step(action)
        parts = [data.qpos, data.qvel, data.mocap_pos[0], data.mocap_quat[0], result[0]]
        states.update(np.concatenate(parts).tobytes())
        return result

    env.step = hashing


CHECK = """
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.evaluation import evaluate_policy

check_env(make_env())
untrained = PPO("MlpPolicy", envs, seed=0)
before, after = (evaluate_policy(m, envs, 20, deterministic=False)[0] for m in (untrained, model))
print(before, after)
assert after > 2 * before
"""


def test_stable_baselines3_learns_through_the_docs_example(tmp_path):
    python = environment("sb3", ["--no-deps", "stable-baselines3==2.9.2"])
    (packages,) = python.parents[1].glob("lib/*/site-packages")
    (example,) = [block for block in blocks("docs/training.md", "python") if "PPO" in block]
    # Our own interpreter has torch, which takes gigabytes to install again.
    path = os.pathsep.join([str(packages), os.environ.get("PYTHONPATH", "")])
    variables = os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": "1"}
    subprocess.run([sys.executable, "-c", example + CHECK], cwd=tmp_path, env=variables, check=True)
