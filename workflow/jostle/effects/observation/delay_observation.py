from jostle.effects.effect import ObservationTransform
from jostle.effects.history import Delay
from jostle.effects.ranges import SECONDS, Range
from jostle.effects.targets import PICTURES, READINGS


class DelayObservation(Delay, ObservationTransform):
    """Shows a field as it was some steps ago. The first steps show its value from step 0."""

    words = ("{target} arriving {steps:step} late",)
    ranges = (Range(0.15, SECONDS, on=READINGS), Range(0.2, SECONDS, on=PICTURES))
