"""It notes each episode in the file $EPISODES_BEGUN, and can be made to fail or to hang."""

import os
import time

import numpy as np


class Seek:
    def __init__(self, weights, horizon):
        self.gain, self.horizon = np.loadtxt(weights), horizon
        self.begun = 0

    def reset(self, seed):
        self.begun += 1
        with open(os.environ.get("EPISODES_BEGUN", os.devnull), "a") as file:
            print(seed, file=file)
        if os.environ.get("HANG_IN_EPISODE") == str(self.begun):
            time.sleep(600)

    def act(self, observation):
        if os.environ.get("FAIL_ON") == observation["instruction"] and self.begun == 1:
            raise RuntimeError("out of memory")
        light = observation["images.front"].max() / 255 if "images.front" in observation else 1
        return np.tile(-self.gain * light * observation["states"], (self.horizon, 1))
