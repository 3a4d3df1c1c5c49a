import numpy as np

from jostle.effects.effect import Moment
from jostle.effects.noise._severity import Graded
from jostle.effects.ranges import AT_256_PX, Range
from jostle.scenes.scene import Picture


class ZoomBlur(Graded):
    """Averages zooms about the centre, from 1 up to between 1.11 and 1.56 (N3)."""

    libraries = ("cv2",)
    words = ("zoom blur of severity {severity} in {target:the picture}",)
    ranges = (Range(0.1, AT_256_PX),)

    def prepare(self) -> None:
        largest, step = self.between(1.11, 1.56), self.between(0.01, 0.03)
        self.zooms = np.arange(1, largest + 1e-9, step)

    def transform(self, value: Picture, moment: Moment) -> Picture:
        import cv2

        height, width = value.shape[:2]
        total = value.astype(np.uint16)
        for zoom in self.zooms[1:]:
            (top, row), (left, column) = _margins(height, zoom), _margins(width, zoom)
            # Resizing takes a third of the time of a general warp.
            zoomed = np.asarray(cv2.resize(value[top:, left:], None, fx=zoom, fy=zoom), np.uint8)
            total += zoomed[row : row + height, column : column + width]
        return np.asarray(cv2.convertScaleAbs(total, alpha=1 / len(self.zooms)))


def _margins(size: int, zoom: float) -> tuple[int, int]:
    """Whole pixels to cut off before and after zooming, so that the centre moves the least."""
    excess = size * (zoom - 1) / 2
    most = int(excess / zoom)
    cuts = [(cut, excess - cut * zoom) for cut in range(max(0, most - 8), most + 1)]
    before, after = min(cuts, key=lambda cut: abs(cut[1] - round(cut[1])))
    return before, round(after)
