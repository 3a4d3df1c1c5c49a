"""How an effect declares the range over which a hunt tries it."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from jostle.effects.targets import Targets, Traits
from jostle.errors import JostleError
from jostle.scenes.capabilities import Capabilities

USUAL_PERIOD = 0.05
"""The seconds that a step is taken to last in a scene that can't tell."""
POSITION_SHARE = 0.2
"""How much of an action's range counts if it is a place to go to, and no step or effort."""


@dataclass(frozen=True)
class Unit:
    """What a range's harsh end is measured in, so that it fits any scene."""

    words: str
    """A template for the amount, such as "{:%} of the field's spread"."""
    level: Callable[[float, Capabilities, Traits], float]
    """The level for an amount, a scene and a target. It raises JostleError if there is none."""


@dataclass(frozen=True)
class Range:
    """Levels of an effect, up to the harshest that a real robot could plausibly meet."""

    harsh: Any = None
    """A number, a list of numbers, or None for an effect that is on or off."""
    unit: Unit | None = None
    _: KW_ONLY
    key: str | None = None
    """The argument that it sets, or "probability". By default, the effect's `level`."""
    mild: Any = None
    """The level that its rungs lead away from. By default the effect's `identity`, or else 0."""
    args: dict[str, Any] = field(default_factory=dict)
    on: Targets | None = None
    """By default, every target if the effect requires one."""
    after: float = 0
    """The seconds into the episode at which it starts."""
    name: str = ""
    """What tells it from the effect's other ranges on the same target, such as "up"."""
    exclusive: str | None = None
    """Ranges that share this word are never applied together, whatever their targets."""

    def start(self, level: str | None, identity: dict[str, Any]) -> tuple[str, Any]:
        """The key that it sets and its mild end, given its effect's `level` and `identity`."""
        key = self.key or level
        assert key
        zero = [0] * len(self.harsh) if isinstance(self.harsh, list) else 0
        return key, identity.get(key, zero) if self.mild is None else self.mild

    def end(self, offered: Capabilities, traits: Traits) -> Any:
        """The harsh end for one target of a scene."""
        if not (unit := self.unit):
            return self.harsh

        def level(amount: float) -> float:
            # Short numbers read well, and hide the rounding in which machines differ.
            return float(f"{unit.level(amount, offered, traits):.2g}")

        return list(map(level, self.harsh)) if isinstance(self.harsh, list) else level(self.harsh)


def both_ways(down: float, up: float, **keys: Any) -> tuple[Range, Range]:
    """A factor's two ranges."""
    return Range(down, name="down", **keys), Range(up, name="up", **keys)


def steps_in(seconds: float, offered: Capabilities) -> int:
    """The whole steps that are nearest to a time, and at least one."""
    return max(1, round(round(seconds / (offered.control_period or USUAL_PERIOD), 6)))


def _of_spread(share: float, offered: Capabilities, traits: Traits) -> float:
    if traits.get("whole"):
        raise JostleError("it holds whole numbers, which a small change would leave as they are.")
    if not traits.get("spread"):
        raise JostleError("it stayed the same in the probe, so there is nothing to scale by.")
    return share * float(traits["spread"])


def _of_reach(share: float, offered: Capabilities, traits: Traits) -> float:
    if offered.action_reach is None:
        raise JostleError("the action has no known bounds to scale by.")
    if not offered.action_reach:
        raise JostleError("the action takes whole numbers only.")
    # Keeping still takes more than a gripper's values only where an action is a position.
    held = sum(value != 0 for value in offered.idle_action) > offered.action_size / 2
    is_position = held or offered.idle_rule == "first"
    return share * offered.action_reach * (POSITION_SHARE if is_position else 1)


def _of_width(share: float, offered: Capabilities, traits: Traits) -> float:
    return share * int(traits["shape"][1])


SECONDS = Unit("{} s, in whole steps", lambda seconds, offered, _: steps_in(seconds, offered))
SPREAD = Unit("{:%} of the field's spread", _of_spread)
REACH = Unit("{:%} of the action's reach", _of_reach)
WIDTH = Unit("{:%} of the picture's width", _of_width)
AT_256_PX = Unit(
    "{} for a picture 256 px wide, and in proportion up to 1",
    lambda severity, offered, traits: min(1, _of_width(severity / 256, offered, traits)),
)
