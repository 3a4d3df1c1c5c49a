"""A policy whose action changes with every bit of what it sees, pictures and text included."""

import zlib

import numpy as np


def checksum(value, running=0):
    if hasattr(value, "items"):
        for key, item in value.items():
            running = checksum(item, zlib.crc32(repr(key).encode(), running))
        return running
    array = np.asarray(value)
    return zlib.crc32(f"{array.dtype}{array.shape}".encode() + array.tobytes(), running)


class Witness:
    def __init__(self, size, jitter, gain=0, chunk=1):
        self.shape, self.jitter, self.gain = (chunk, size), jitter, gain

    def reset(self, seed):
        self.seed = seed

    def act(self, observation):
        # The global generator too, which Jostle seeds for each episode.
        entropy = [self.seed, checksum(observation), np.random.randint(2**31)]
        actions = self.jitter * np.random.default_rng(entropy).uniform(-1, 1, self.shape)
        return actions + self.gain * observation.get("states", 0) if self.gain else actions
