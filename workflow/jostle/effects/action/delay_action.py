from typing import Any

from jostle.effects.action._waiting import Waiting
from jostle.effects.history import Delay


class DelayAction(Delay, Waiting):
    """Delays each action by some steps. Until one arrives, the robot gets its idle action."""

    words = ("a delay of {steps:step}",)

    @classmethod
    def waits(cls, start: int, args: dict[str, Any]) -> bool:
        return bool(start < args["steps"])
