import math

from jostle.effects.arguments import Number
from jostle.effects.effect import Moment, PictureTransform
from jostle.effects.ranges import Range
from jostle.scenes.scene import Picture


class OccludeImage(PictureTransform):
    """Blacks out a rectangle of the picture, in a place drawn for each episode."""

    arguments = {"fraction": Number("of the picture's area", minimum=0, maximum=1)}
    level = "fraction"
    identity = {"fraction": 0}
    words = ("{fraction:%} of {target:the picture} blacked out",)
    ranges = (Range(0.1),)

    def prepare(self) -> None:
        self.drawn = {"left": self.rng.random(), "top": self.rng.random()}

    def transform(self, value: Picture, moment: Moment) -> Picture:
        height, width = value.shape[:2]
        side = math.sqrt(self.args["fraction"])
        rows, columns = round(height * side), round(width * side)
        top = round(self.drawn["top"] * (height - rows))
        left = round(self.drawn["left"] * (width - columns))
        occluded = value.copy()
        occluded[top : top + rows, left : left + columns] = 0
        return occluded
