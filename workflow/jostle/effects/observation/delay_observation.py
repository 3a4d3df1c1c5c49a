from jostle.effects.effect import ObservationTransform
from jostle.effects.history import Delay


class DelayObservation(Delay, ObservationTransform):
    """Shows a field as it was some steps ago. Until there is such a step, as it was at step 0."""
