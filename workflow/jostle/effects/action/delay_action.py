from typing import Any

from jostle.effects.action._waiting import Waiting
from jostle.effects.history import Delay
from jostle.effects.ranges import SECONDS, Range


class DelayAction(Delay, Waiting):
    """Delays each action by some steps. Until one arrives, the robot gets its idle action."""

    words = ("a delay of {steps:step}",)
    ranges = (Range(0.15, SECONDS),)

    @classmethod
    def waits(cls, start: int, args: dict[str, Any]) -> bool:
        return bool(start < args["steps"])
