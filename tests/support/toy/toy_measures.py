"""Measures of the toy environment."""

import numpy as np


def distance(scene):
    return np.linalg.norm(scene.env.unwrapped.position)


def fragile(scene):
    """Fails in the episodes that start further along x than along y."""
    x, y = scene.env.unwrapped.position
    if x > y + 0.01:
        raise RuntimeError("out of my depth")
    return y
