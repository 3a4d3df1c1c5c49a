"""What the step loop adds to a fast Gymnasium MuJoCo environment, with three perturbations active.

Both loops run in this process, in turns, and the best CPU time of each counts.
"""

import time

import gymnasium
import numpy as np

from jostle.episode.loop import run_episode
from jostle.episode.perturbation import Perturbation
from jostle.policies.policy import PolicySettings
from jostle.policies.python import PythonPolicy
from jostle.scenes import SceneSettings, Start
from jostle.scenes.backends import open_scene

STEPS, ROUNDS = 1000, 15
ENVIRONMENTS = {
    "Ant-v5": {"terminate_when_unhealthy": False},
    "Hopper-v5": {"terminate_when_unhealthy": False},
    "HalfCheetah-v5": {},
}
PERTURBATIONS = [
    Perturbation("scale_mass", ["torso"], {"factor": 1.01}),
    Perturbation("action_noise", args={"std": 1e-6}),
    Perturbation("drop_observation", ["states"], probability=0.1),
]


class Still:
    def __init__(self, size):
        self.action = np.zeros(size)

    def reset(self, seed):
        pass

    def act(self, observation):
        observation["states"]
        return self.action


class Unsolved(gymnasium.Wrapper):
    """Adds the success key that a scene needs. The bare loop steps through it too."""

    def step(self, action):
        result = self.env.step(action)
        result[4]["success"] = False
        return result


def cpu_s(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def measure(task, options):
    name = f"Unsolved{task}"
    gymnasium.register(name, lambda: Unsolved(gymnasium.make(task, **options).unwrapped))
    bare = gymnasium.make(name, max_episode_steps=STEPS)
    policy = Still(bare.action_space.shape[0])
    scene = open_scene("gymnasium", name, SceneSettings(options={"max_episode_steps": STEPS}))

    def bare_loop():
        observation, _ = bare.reset(seed=0)
        for _ in range(STEPS):
            observation, *_ = bare.step(policy.act({"states": observation}))

    def jostle_loop():
        wrapped = PythonPolicy(PolicySettings(), policy)
        record = run_episode(scene, wrapped, Start(0, 0, {}), PERTURBATIONS)
        assert (record.status, record.steps) == ("ok", STEPS), record.reason

    rounds = [(cpu_s(bare_loop), cpu_s(jostle_loop)) for _ in range(ROUNDS)]
    return np.min(rounds, axis=0) / STEPS * 1e6


if __name__ == "__main__":
    print("| environment | bare step, µs | in Jostle, µs | added |\n|---|---|---|---|")
    for task, options in ENVIRONMENTS.items():
        bare_us, jostle_us = measure(task, options)
        print(f"| {task} | {bare_us:.0f} | {jostle_us:.0f} | {jostle_us / bare_us - 1:.0%} |")
