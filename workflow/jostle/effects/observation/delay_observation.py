from jostle.effects.effect import ObservationTransform
from jostle.effects.history import Delay


class DelayObservation(Delay, ObservationTransform):
    """Shows a field as it was some steps ago. The first steps show its value from step 0."""

    words = ("{target} arriving {steps:step} late",)
