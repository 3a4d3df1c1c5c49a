"""Telling the pictures of a broken renderer from those of a scene: they are black, or noise."""

from typing import NamedTuple

import numpy as np

from jostle.errors import JostleError
from jostle.scenes.scene import PICTURE_PREFIX, Picture, Scene

NOISE = 20
"""A mean difference between pixels, out of 255. Uniform noise has 85."""
LEAST_SIDE = 16
"""In a smaller picture, a scene's neighbouring pixels are as unrelated as those of noise."""
LINES_SAMPLED = 8
BLACK_STEPS_AT_START = 10
SMALL_ACTION = 0.25
"""Added to the idle action in a trial, so that something moves."""
ADVICE = (
    "The renderer is probably broken: check the graphics driver, the GPU's free memory and "
    "MUJOCO_GL. If the camera really sees nothing, remove it from `cameras`."
)


class Suspect(NamedTuple):
    """A picture of an episode that a broken renderer could have given."""

    field: str
    step: int
    flaw: str
    picture: Picture
    is_leading: bool
    """Whether the camera had given no sound picture before."""


def flaw(picture: Picture) -> str | None:
    """What is wrong with a picture: "black", "noise", or None if it looks like a scene."""
    picture = np.asarray(picture)
    if not picture.any():
        return "black"
    if picture.ndim < 2 or min(picture.shape[:2]) < LEAST_SIDE:
        return None
    return "noise" if _is_rough(picture) and _is_rough(picture.swapaxes(0, 1)) else None


def _is_rough(picture: Picture) -> bool:
    """Whether neighbours in a row differ much, and about as much as any two values do."""
    rows = picture[:: len(picture) // LINES_SAMPLED].astype(np.float32)

    def difference(gap: int) -> float:
        return float(np.abs(rows[:, gap:] - rows[:, :-gap]).mean())

    if difference(1) < NOISE:
        return False
    # The mean difference over all pairs, from the sorted values.
    any_two = 2 * np.mean(np.sort(rows, axis=None) * np.linspace(-1, 1, rows.size))
    return all(abs(difference(gap) / any_two - 1) < 0.15 for gap in (1, 2))


def differ(one: Picture, other: Picture) -> bool:
    """Whether two pictures of one state differ by more than a ray tracer's grain."""
    return bool(np.abs(np.asarray(one, np.float32) - other).mean() > NOISE)


def check_renderer(scene: Scene) -> None:
    """Refuse a scene that has just been reset, if a camera gives noise or stays black.

    It may step the scene, since some are black until their first steps have placed things. A
    pattern that looks like noise passes if it follows the state: it repeats, and then changes.
    """
    first = {field: np.array(scene.draw_field(field)) for field in scene.drawn_fields}
    for field, picture in first.items():
        if differ(picture, scene.draw_field(field)):
            raise JostleError(f"{picture_of(field)} is noise. {ADVICE}")
    flawed = {field: found for field, picture in first.items() if (found := flaw(picture))}
    for _ in range(BLACK_STEPS_AT_START):
        if not flawed:
            return
        _, ended = scene.step(np.asarray(scene.idle_action()) + SMALL_ACTION)
        flawed = {
            f: found for f, found in flawed.items() if (scene.draw_field(f) == first[f]).all()
        }
        if ended:
            break
    for field, found in flawed.items():
        raise JostleError(f"{picture_of(field)} is {found}. {ADVICE}")


def picture_of(field: str) -> str:
    return f"the picture of camera '{field.removeprefix(PICTURE_PREFIX)}'"


class PictureLog:
    """The pictures of an episode that were black or noise as they came from the renderer."""

    def __init__(self) -> None:
        self.suspects: dict[tuple[str, str], Suspect] = {}
        """The last picture with each flaw, by field and flaw."""
        self._sound_fields: set[str] = set()

    def add(self, field: str, step: int, picture: Picture) -> None:
        if found := flaw(picture):
            is_leading = field not in self._sound_fields
            self.suspects[field, found] = Suspect(field, step, found, picture.copy(), is_leading)
        else:
            self._sound_fields.add(field)
