"""Tests on axis-aligned bounding boxes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from jostle.scenes.scene import Array

TOUCH = 0.001
"""The overlap, in metres, that still counts as touching. Resting objects sink in by less."""


def overlaps(box: Array, others: Sequence[Array], margin: float = -TOUCH) -> NDArray[np.bool_]:
    """For each of the others, whether it comes within `margin` of the box."""
    low, high = np.reshape(others, (-1, 2, 3)).swapaxes(0, 1)
    return np.asarray(((low < box[1] + margin) & (high > box[0] - margin)).all(axis=1))


def is_over(box: Array, table: Array) -> bool:
    return bool((box[0, :2] >= table[0, :2]).all() and (box[1, :2] <= table[1, :2]).all())
