"""What a policy's own interpreter adds to a step, against the same policy in the scene's process.

The two take turns, and the best round of each counts. CPU time is that of both processes.
"""

import socket
import sys
import time
from pathlib import Path

import numpy as np
import psutil

from jostle.episode.hosted import HostedPolicy
from jostle.episode.link import Link
from jostle.episode.loop import run_episode
from jostle.policies.open import open_policy
from jostle.policies.policy import PolicySettings
from jostle.run.child import Child
from jostle.scenes import Outcome, Scene, SceneSettings, Start

STEPS, ROUNDS = 2000, 9
CASES = {
    "one field of 48 numbers": (1, "states"),
    "one of 20 such fields": (20, "states"),
    "a picture of 256 × 256": (1, "images.front"),
}


class Reader:
    def __init__(self, field):
        self.field, self.action = field, np.zeros(7)

    def reset(self, seed):
        pass

    def act(self, observation):
        observation[self.field]
        return self.action


class Empty(Scene):
    """A scene that costs next to nothing. Its camera is offered in every case."""

    action_size, step_limit = 7, STEPS

    def __init__(self, fields):
        super().__init__("empty", SceneSettings(cameras={"front": {"width": 256, "height": 256}}))
        self.fields = dict.fromkeys(["states", *map(str, range(1, fields))], np.ones(48))
        self.picture = np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8)

    def reset(self, start):
        pass

    def observe(self):
        return dict(self.fields)

    def render(self, camera):
        return self.picture

    def step(self, action):
        return Outcome(success=False)

    def state(self):
        return self.fields["states"]


def clocks():
    theirs = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
    return np.array([time.perf_counter(), time.process_time() + theirs])


def step_us(scene, policy):
    began = clocks()
    record = run_episode(scene, policy, Start(0, 0, {}), [])
    assert (record.status, record.steps) == ("ok", STEPS), record.reason
    return (clocks() - began) / STEPS * 1e6


if __name__ == "__main__":
    near, far = socket.socketpair()

    host = Child(sys.executable, "host", [far.fileno()], Path(__file__).parent, None, 0)
    far.close()
    link = Link(near.detach())
    print("| the policy reads | a step in one process, µs | added, µs | added CPU time, µs |")
    print("|---|---|---|---|")
    for case, (fields, field) in CASES.items():
        keys = PolicySettings(f"{Path(__file__).stem}:Reader", args={"field": field})
        scene, policies = Empty(fields), (open_policy(keys), HostedPolicy(keys, link))
        here, hosted = np.min([[step_us(scene, p) for p in policies] for _ in range(ROUNDS)], 0)
        wall_us, cpu_us = hosted - here
        print(f"| {case} | {here[0]:.0f} | {wall_us:.0f} | {cpu_us:.0f} |")
    host.close()
