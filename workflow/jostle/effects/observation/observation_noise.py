from jostle.effects.arguments import Number
from jostle.effects.effect import Moment
from jostle.effects.observation._numeric import Additive
from jostle.effects.ranges import SPREAD, Range
from jostle.effects.targets import EACH_READING, PICTURES
from jostle.scenes.scene import Array


class ObservationNoise(Additive):
    """Adds fresh Gaussian noise to a field on every step."""

    arguments = {"std": Number("in the field's own units; a picture runs to 255", minimum=0)}
    level = "std"
    identity = {"std": 0}
    words = ("noise of {std} on {target}",)
    ranges = (Range(1, SPREAD, on=EACH_READING), Range(15, on=PICTURES))

    def addend(self, shape: tuple[int, ...], moment: Moment) -> Array:
        return moment.rng().normal(0, self.args["std"], shape)
