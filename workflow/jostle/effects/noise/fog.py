import math

import numpy as np

from jostle.effects.arguments import Number
from jostle.effects.effect import Moment, PictureTransform
from jostle.effects.ranges import Range
from jostle.scenes.scene import Picture

DEPTH = 3


class Fog(PictureTransform):
    """Fades the picture to white, keeping exp(−3 × alpha) of its contrast (N4)."""

    arguments = {"alpha": Number("the fog's density", minimum=0, default={"uniform": [0.3, 1.5]})}
    level = "alpha"
    identity = {"alpha": 0}
    libraries = ("cv2",)
    words = ("fog of density {alpha} in {target:the picture}",)
    ranges = (Range(0.2),)

    def transform(self, value: Picture, moment: Moment) -> Picture:
        import cv2

        kept = math.exp(-DEPTH * self.args["alpha"])
        return np.asarray(cv2.convertScaleAbs(value, alpha=kept, beta=255 * (1 - kept)))
