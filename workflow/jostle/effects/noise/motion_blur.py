import numpy as np

from jostle.effects.arguments import Number
from jostle.effects.effect import Moment
from jostle.effects.noise._severity import Graded
from jostle.effects.ranges import AT_256_PX, Range
from jostle.scenes.scene import Picture


class MotionBlur(Graded):
    """Smears the picture along one direction: radius 3 to 15 px, σ 1 to 8 px (N1)."""

    arguments = Graded.arguments | {
        "angle": Number(
            "of the smear, in degrees anticlockwise from the horizontal",
            default={"uniform": [-30, 30]},
        )
    }
    libraries = ("cv2",)
    words = ("motion blur of severity {severity} in {target:the picture}",)
    ranges = (Range(0.5, AT_256_PX),)

    def prepare(self) -> None:
        radius, sigma = round(self.between(3, 15)), self.between(1, 8)
        angle = np.radians(self.args["angle"])
        along = np.arange(-radius, radius + 1)
        weights = np.exp(-0.5 * (along / sigma) ** 2)
        # Each point of the line is shared among the four pixels around it.
        rows = np.maximum(0, 1 - abs(along[:, None] + along * np.sin(angle)))
        columns = np.maximum(0, 1 - abs(along[:, None] - along * np.cos(angle)))
        kernel = ((rows * weights) @ columns.T / weights.sum()).astype(np.float32)
        self.kernel = kernel[kernel.any(axis=1)][:, kernel.any(axis=0)]

    def transform(self, value: Picture, moment: Moment) -> Picture:
        import cv2

        return np.asarray(cv2.filter2D(value, -1, self.kernel))
