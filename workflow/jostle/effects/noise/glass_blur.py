import functools

import numpy as np
from numpy.typing import NDArray

from jostle.effects.effect import Moment
from jostle.effects.noise._severity import Graded
from jostle.effects.noise.gaussian_blur import blur
from jostle.effects.ranges import AT_256_PX, Range
from jostle.scenes.scene import Picture


class GlassBlur(Graded):
    """Frosted glass: 1 to 3 rounds of moving pixels up to 1 to 5 px and blurring (N5)."""

    libraries = ("cv2",)
    words = ("{target:the picture} behind frosted glass of severity {severity}",)
    ranges = (Range(0.3, AT_256_PX),)

    def prepare(self) -> None:
        self.reach = round(self.between(1, 5))
        self.sigma = self.between(0.5, 2.5)
        self.rounds = round(self.between(1, 3))

    def transform(self, value: Picture, moment: Moment) -> Picture:
        import cv2

        rng, places = moment.rng(), _places(*value.shape[:2])
        for _ in range(self.rounds):
            sources = places + rng.integers(-self.reach, self.reach + 1, places.shape, np.int16)
            moved = cv2.remap(
                value, sources, np.empty(0), cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT_101
            )
            value = blur(np.asarray(moved), self.sigma)
        return value


@functools.cache
def _places(height: int, width: int) -> NDArray[np.int16]:
    """Each pixel's column and row."""
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.int16)
