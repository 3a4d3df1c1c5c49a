"""Transforms that replace a field or an action with an earlier value of it."""

from abc import ABC
from collections import defaultdict
from typing import Any

from jostle.effects.arguments import Number
from jostle.effects.effect import Moment, Timing, Transform


class Recall(Transform, ABC):
    """A transform that keeps earlier values, by field and step."""

    def prepare(self) -> None:
        self.kept: dict[str, dict[int, Any]] = defaultdict(dict)

    def before_start(self, first: Any) -> Any:
        """The value that stands in for the steps before step 0, given step 0's value."""
        return first


class Hold(Recall):
    """A transform that repeats the last value from a step on which it didn't apply."""

    def wants(self, step: int, timing: Timing) -> bool:
        if timing.may_apply(step):
            return step == 0
        return timing.may_apply(step + 1)

    def keep(self, value: Any, moment: Moment) -> None:
        self.kept[moment.field] = {moment.step: value}

    def transform(self, value: Any, moment: Moment) -> Any:
        (last,) = self.kept[moment.field].values()
        if moment.step == 0:
            last = self.kept[moment.field][0] = self.before_start(last)
        return last


class Delay(Recall):
    """A transform that gives the value from `steps` steps ago."""

    arguments = {"steps": Number("by how many steps", minimum=0, whole=True)}
    level = "steps"
    identity = {"steps": 0}

    def wants(self, step: int, timing: Timing) -> bool:
        return step == 0 or timing.may_apply(step + self.args["steps"])

    def keep(self, value: Any, moment: Moment) -> None:
        kept = self.kept[moment.field]
        kept[moment.step] = value
        if moment.step == 0:
            kept[-1] = self.before_start(value)
        for step in [step for step in kept if 0 <= step < moment.step - self.args["steps"]]:
            del kept[step]

    def transform(self, value: Any, moment: Moment) -> Any:
        return self.kept[moment.field][max(moment.step - self.args["steps"], -1)]
