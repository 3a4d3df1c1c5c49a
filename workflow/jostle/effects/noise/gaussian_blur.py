import math

import numpy as np

from jostle.effects.arguments import Number
from jostle.effects.effect import Moment, PictureTransform
from jostle.effects.ranges import WIDTH, Range
from jostle.scenes.scene import Picture


class GaussianBlur(PictureTransform):
    """Puts the picture out of focus (N2)."""

    arguments = {
        "sigma": Number("in pixels", minimum=0, maximum=100, default={"uniform": [1, 10]}),
    }
    level = "sigma"
    identity = {"sigma": 0}
    libraries = ("cv2",)
    words = ("{target:the picture} blurred by {sigma} px",)
    ranges = (Range(0.015, WIDTH),)

    def transform(self, value: Picture, moment: Moment) -> Picture:
        return blur(value, self.args["sigma"]) if self.args["sigma"] else value


def blur(picture: Picture, sigma: float) -> Picture:
    import cv2

    # On bytes, GaussianBlur takes three times as long with a wide kernel.
    kernel = cv2.getGaussianKernel(2 * math.ceil(3 * sigma) + 1, sigma, cv2.CV_32F)
    return np.asarray(cv2.sepFilter2D(picture, -1, kernel, kernel))
