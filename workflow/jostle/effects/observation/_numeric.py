from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from jostle.effects.effect import Moment, ObservationTransform


class Additive(ObservationTransform, ABC):
    """A transform that adds to a numeric field. Integer fields are rounded and clipped."""

    @abstractmethod
    def addend(self, shape: tuple[int, ...], moment: Moment) -> Any: ...

    def transform(self, value: Any, moment: Moment) -> Any:
        value = np.asarray(value)
        total = value + self.addend(value.shape, moment)
        if value.dtype.kind in "iu":
            limits = np.iinfo(value.dtype)
            total = np.rint(total).clip(limits.min, limits.max)
        return total.astype(value.dtype)

    @classmethod
    def check_target(
        cls, target: str, traits: dict[str, Any], args: dict[str, Any]
    ) -> Iterator[str]:
        if not traits["numeric"]:
            yield f"'{target}' holds no numbers to add to."
