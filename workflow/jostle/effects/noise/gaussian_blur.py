import numpy as np

from jostle.effects.arguments import Number
from jostle.effects.effect import Moment, PictureTransform
from jostle.scenes.scene import Picture


class GaussianBlur(PictureTransform):
    """Puts the picture out of focus (N2)."""

    arguments = {
        "sigma": Number("in pixels", minimum=0, maximum=100, default={"uniform": [1, 10]}),
    }
    level = "sigma"
    identity = {"sigma": 0}

    def transform(self, value: Picture, moment: Moment) -> Picture:
        return blur(value, self.args["sigma"]) if self.args["sigma"] else value


def blur(picture: Picture, sigma: float) -> Picture:
    import cv2

    return np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma))
