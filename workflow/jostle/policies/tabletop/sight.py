"""Finding an object of a known colour and size in a calibrated camera's picture."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jostle.policies.tabletop.motion import Spot
from jostle.scenes.sapien.tabletop.geometry import TABLE_HEIGHT
from jostle.scenes.sapien.tabletop.things import Thing
from jostle.scenes.scene import Array, Picture

HUE_TOLERANCE = 0.085
"""How far a pixel's shares of red, green and blue may be from the object's."""
DARKEST = 90
"""The least sum of red, green and blue whose shares mean something."""


class View(NamedTuple):
    picture: Picture
    pose: Array
    fovy: float


class Sighting(NamedTuple):
    spot: Spot
    misfit: float
    """The absolute log of the ratio of the patch's size to the object's."""


def sightings(view: View, thing: Thing, height: float) -> list[Sighting]:
    """Each patch of the thing's colour, taken to lie `height` above the table."""
    import cv2  # The expert shares this package, and runs without OpenCV.

    pixels = view.picture.astype(np.float32)
    brightness = pixels.sum(axis=2)
    shown = np.array(thing.color) ** (1 / 2.2)
    shares = pixels / np.maximum(brightness, 1)[..., None] - (shown / shown.sum()).astype("f4")
    alike = (np.einsum("ijk,ijk->ij", shares, shares) < HUE_TOLERANCE**2) & (brightness > DARKEST)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(alike.astype(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    found = []
    for label in np.argsort(-areas, kind="stable")[:12]:
        if areas[label] >= alike.size / 8000:
            points = _on_plane(view, labels == label + 1, TABLE_HEIGHT + height)
            if len(points) > 2:
                found.append(_measure(points, thing))
    return found


def _on_plane(view: View, patch: NDArray[np.bool_], level: float) -> Array:
    """Where the rays of a patch's pixels meet a level plane."""
    rows, columns = np.nonzero(patch)
    height, width = view.picture.shape[:2]
    focal = height / 2 / np.tan(view.fovy / 2)
    left, up = (width - 1) / 2 - columns, (height - 1) / 2 - rows
    rays = np.column_stack([np.full(len(rows), focal), left, up]) @ view.pose[:3, :3].T
    rays, eye = rays[rays[:, 2] < 0], view.pose[:3, 3]
    return np.array(eye + rays * (level - eye[2]) / rays[:, 2:])


def _measure(points: Array, thing: Thing) -> Sighting:
    variances, axes = np.linalg.eigh(np.cov(points[:, :2].T))
    # The half-length of an even strip is √3 times its standard deviation.
    half_length = np.sqrt(3 * variances[1]) + 1e-6
    heading = np.arctan2(axes[1, 1], axes[0, 1]) if thing.kind == "box" else 0.0
    misfit = abs(np.log(half_length / max(thing.half_size)))
    return Sighting(Spot(points.mean(axis=0), heading), misfit)
