from typing import Any

import numpy as np

from jostle.effects.arguments import Text
from jostle.effects.effect import MISSING, Moment, ObservationTransform
from jostle.effects.history import Hold
from jostle.effects.ranges import Range
from jostle.effects.targets import PICTURES, READINGS
from jostle.effects.words import amount, named

FILLS = {"zeros": "zeroed", "missing": "missing", "last": "stale"}
"""What `fill` can be, and what each makes of the field, in words."""


class DropObservation(Hold, ObservationTransform):
    """Replaces a field with zeros, removes it, or repeats the last value that the policy got."""

    arguments = {"fill": Text("what the policy gets", choices=tuple(FILLS), default="zeros")}
    ranges = tuple(
        Range(0.3, key="probability", args={"fill": "last"}, on=fields)
        for fields in (READINGS, PICTURES)
    )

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

    @classmethod
    def in_words(cls, targets: list[str], args: dict[str, Any]) -> str:
        fill = amount(args.get("fill", "zeros"))
        return f"{named(targets)} {FILLS.get(fill, f'dropped ({fill})')}"
