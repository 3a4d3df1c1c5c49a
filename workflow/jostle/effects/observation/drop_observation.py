from typing import Any

import numpy as np

from jostle.effects.arguments import Text
from jostle.effects.effect import MISSING, Moment, ObservationTransform
from jostle.effects.history import Hold


class DropObservation(Hold, ObservationTransform):
    """Replaces a field with zeros, removes it, or repeats the last value that the policy got."""

    arguments = {
        "fill": Text("what the policy gets", choices=("zeros", "missing", "last"), default="zeros")
    }

    @property
    def removes(self) -> bool:
        return bool(self.args["fill"] == "missing")

    @property
    def keeps_history(self) -> bool:
        return bool(self.args["fill"] == "last")

    def transform(self, value: Any, moment: Moment) -> Any:
        if self.args["fill"] == "last":
            return super().transform(value, moment)
        if self.removes:
            return MISSING
        return "" if isinstance(value, str) else np.zeros_like(value)
