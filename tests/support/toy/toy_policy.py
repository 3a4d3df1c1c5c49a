"""Walks to the origin. It logs each episode that it begins to the file in $TOY_CALLS."""

import os
import time


class Walk:
    def __init__(self, gain=10.0, label="walk", pause_s=0):
        self.gain, self.label, self.pause_s = gain, label, pause_s

    def reset(self, seed):
        self.seed = seed
        time.sleep(self.pause_s)
        if "TOY_CALLS" in os.environ:
            with open(os.environ["TOY_CALLS"], "a") as file:  # noqa: PTH123
                print(self.label, seed, file=file)

    def act(self, observation):
        if os.environ.get("TOY_FAULT") == self.label and self.seed % 2:
            raise RuntimeError("the weights are on fire")
        return -self.gain * observation["states"]
