"""Rotation matrices, for turning cameras and objects."""

import numpy as np

from jostle.scenes.scene import Array

X, Y, Z = np.eye(3)


def turn(axis: Array, degrees: float, about: Array | None = None) -> Array:
    """The 4 × 4 right-handed rotation around a unit axis through the point `about`."""
    angle = np.radians(degrees)
    cross = np.cross(np.eye(3), axis)
    motion = np.eye(4)
    motion[:3, :3] += np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
    if about is not None:
        motion[:3, 3] = about - motion[:3, :3] @ about
    return motion
