"""What the default measures add to a step of robosuite's Lift, on the lean path, with no camera.

The measures' CPU time, with their set-up and final readings, is set against that of the steps in
the same episodes. The resets and the policy are left out of both.
"""

import time
from contextlib import closing

import numpy as np

from jostle.episode.meter import Measuring, Meter
from jostle.episode.readings import TIMED_OUT
from jostle.episode.rollout import Rollout
from jostle.policies.lift import StatePolicy
from jostle.scenes import SceneSettings, Start
from jostle.scenes.backends import open_scene

EPISODES = 30


class Scraping:
    """Presses the hand onto the table, so that most steps have a collision to measure."""

    def reset(self, seed):
        pass

    def act(self, observation):
        return np.array([0.1, 0.3, -1, 0, 0, 0, 1.0])


def timed(work, *arguments):
    began = time.process_time()
    result = work(*arguments)
    return time.process_time() - began, result


def cpu_s(scene, policy, seed):
    """An episode's number of steps, their CPU time, and that of its measures."""
    actions, stepping = [], 0
    with closing(Rollout(scene, [])) as rollout:
        rollout.reset(Start(seed, seed, {}))
        policy.reset(seed)
        measuring, meter = timed(Meter, scene, Measuring(), actions)
        while not rollout.is_over:
            action = policy.act(rollout.observe())
            actions.append(action.tobytes())
            stepping += timed(rollout.step, action)[0]
            measuring += timed(meter.after_step)[0]
        return rollout.steps, stepping, measuring + timed(meter.readings, TIMED_OUT)[0]


def main():
    scene = open_scene("robosuite", "Lift", SceneSettings(max_steps=80))
    cpu_s(scene, StatePolicy(), 0)  # The controller is compiled on its first use.
    for name, policy in {"lifting": StatePolicy(), "scraping the table": Scraping()}.items():
        steps, *times = np.sum([cpu_s(scene, policy, seed) for seed in range(EPISODES)], axis=0)
        step, added = 1e6 * np.array(times) / steps
        print(f"{name}: {step:.0f} µs a step, {added:.0f} µs for its measures: {added / step:.1%}")


if __name__ == "__main__":
    main()
