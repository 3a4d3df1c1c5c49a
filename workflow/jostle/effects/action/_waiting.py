"""The base class of the effects under which the robot may have to wait for its first action."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from jostle.effects.effect import ActionTransform
from jostle.effects.history import Recall
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.scene import Array

MOST_DRIFT = 0.005
"""How far the idle action may move a hand in the probe, in metres."""
CHOICES = (
    "Set the scene's `idle_action` to `first` (the policy's first action), `zeros`, or a list of "
    "the values that keep the robot still."
)


class Waiting(Recall, ActionTransform, ABC):
    """A transform that sends the scene's stand-in until an action of the policy's gets through."""

    def before_start(self, first: Array) -> Array:
        return self.scene.stand_in(first)

    @classmethod
    @abstractmethod
    def waits(cls, start: int, args: dict[str, Any]) -> bool:
        """Whether the robot can get the stand-in, if the effect starts on this step."""


def idle_faults(offered: Capabilities) -> Iterator[str]:
    """Reasons to refuse a plan in which the robot waits."""
    if offered.idle_drift > MOST_DRIFT and not offered.idle_is_given:
        yield (
            f"the idle action moves this controller's hand by {100 * offered.idle_drift:.1f} cm in "
            f"a few steps, which would be blamed on the policy. {CHOICES}"
        )


def idle_warnings(offered: Capabilities) -> Iterator[str]:
    """Warnings for a plan in which the robot waits."""
    if offered.idle_rule != "zeros" or offered.idle_is_given:
        return
    actuators = offered.offers.get("actuator", {})
    if servos := [name for name, traits in actuators.items() if traits.get("position")]:
        doubt = f"'{servos[0]}' is a position actuator, so they may send it to its origin"
    elif offered.idle_moves and not actuators:
        doubt = "Jostle can't know whether they keep it still: a step of zeros changed the state"
    else:
        return
    yield f"the robot gets zeros until an action arrives, and {doubt}. {CHOICES}"
