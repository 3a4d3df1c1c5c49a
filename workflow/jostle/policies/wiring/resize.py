"""Bilinear resizing that gives the same bytes as Pillow's, which policies were trained on."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from jostle.scenes.scene import Picture

FRACTION_BITS = 22
"""The precision of the fixed-point weights."""


def stretch(picture: Picture, width: int, height: int) -> Picture:
    # Across first, which shows in the last bit. Pillow 13 departs from that for tall pictures.
    across = _resize_rows(picture.swapaxes(0, 1), width).swapaxes(0, 1)
    return _resize_rows(across, height)


def fit(picture: Picture, width: int, height: int) -> Picture:
    """Resize a picture to fit, keeping its proportions, and centre it on black."""
    shrink = max(picture.shape[1] / width, picture.shape[0] / height)
    rows, columns = (max(int(side / shrink), 1) for side in picture.shape[:2])
    top, left = (height - rows) // 2, (width - columns) // 2
    padded = np.zeros((height, width, picture.shape[2]), np.uint8)
    padded[top : top + rows, left : left + columns] = stretch(picture, columns, rows)
    return padded


def _resize_rows(picture: Picture, count: int) -> Picture:
    if len(picture) == count:
        return picture
    picture = np.ascontiguousarray(picture)
    total = np.full((count, *picture.shape[1:]), 1 << (FRACTION_BITS - 1), np.int32)
    for rows, weights in zip(*_taps(len(picture), count), strict=True):
        total += picture[rows] * weights[:, None, None]
    return (total >> FRACTION_BITS).astype(np.uint8)


@cache
def _taps(old: int, new: int) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The old rows that each new row mixes, and their weights under a triangle filter."""
    reach = max(old / new, 1)
    centres = (np.arange(new) + 0.5) * (old / new)
    first = np.maximum((centres - reach + 0.5).astype(np.int64), 0)
    end = np.minimum((centres + reach + 0.5).astype(np.int64), old)
    rows = first + np.arange((end - first).max())[:, None]
    weights = np.maximum(1 - np.abs((rows - centres + 0.5) * (1 / reach)), 0) * (rows < end)
    weights /= weights.cumsum(axis=0)[-1]
    return np.minimum(rows, old - 1), (weights * (1 << FRACTION_BITS) + 0.5).astype(np.int32)
