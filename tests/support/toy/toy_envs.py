"""A fast Gymnasium environment: walk a point to the origin."""

import os
import signal
import time

import gymnasium
import numpy as np


class Reach(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (2,), np.float64)
    action_space = gymnasium.spaces.Box(-1, 1, (2,), np.float64)

    def __init__(self, repeatable=True):
        self.repeatable = repeatable

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.options = options or {}
        rng = self.np_random if self.repeatable else np.random.default_rng()
        self.position = rng.uniform(0.5, 1, 2) + np.array([self.options.get("x", 0), 0])
        return self.position.copy(), {}

    def step(self, action):
        if self.options.get("fault") == "segfault":
            os.kill(os.getpid(), signal.SIGSEGV)
        if self.options.get("fault") == "hang":
            time.sleep(600)
        self.position += 0.1 * np.clip(action, -1, 1)
        success = bool(np.abs(self.position).max() < 0.1)
        return self.position.copy(), 0.0, False, False, {"is_success": success}


gymnasium.register("Reach-v0", Reach)
