from typing import Any

from jostle.effects.action._waiting import Waiting
from jostle.effects.history import Hold
from jostle.effects.ranges import Range


class DropAction(Hold, Waiting):
    """Drops the policy's action, and repeats the last one to arrive, or else the idle action."""

    words = ("dropped actions",)
    ranges = (Range(0.3, key="probability"),)

    @classmethod
    def waits(cls, start: int, args: dict[str, Any]) -> bool:
        return start == 0
