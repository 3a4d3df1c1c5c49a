"""How a robot handles a task's objects: the milestones and mishaps that all arms share.

A backend reports contacts and positions. The rules that turn them into labels are all here.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from jostle.scenes.watch import DROPPED, KNOCKED_OFF, WRONG_OBJECT, Watch

REACHED, GRASPED, LIFTED, IN_BOTH_HANDS = "reached", "grasped", "lifted", "held in both hands"
PICKING = (REACHED, GRASPED, LIFTED)

REACH = 0.02
"""How near to an object's surface the point between the fingertips must come, in metres."""
NEAR_GOAL = 0.06
"""How far to the side of its goal an object may be let go without being dropped, in metres."""
FALL = 0.1
"""How far below the table's top an object has left the table, in metres."""
OPPOSED = -0.3
"""The cosine between two fingers' pushes below which they pinch, rather than poke."""
STEADY_STEPS = 2
"""How many steps in a row make a state more than a flicker of the contacts."""

Vector = Sequence[float]


class Goal(NamedTuple):
    """A milestone that the task itself judges."""

    name: str
    holds: Callable[[], object]
    subject: str | None = None
    """The target that the goal puts somewhere, if any."""
    is_near: Callable[[], object] = bool
    """Whether the subject is at or above its place, so that letting go of it is no drop."""


@dataclass(frozen=True)
class Objective:
    """What a task asks of the robot in one episode. Objects go by the names of their bodies."""

    targets: Sequence[str] = ()
    """The objects that the robot has to take or work."""
    milestones: Sequence[str] = ()
    """The task's default milestones, in order."""
    goals: Sequence[Goal] = ()
    equipment: Sequence[str] = ()
    """The task's other objects, such as a plate to put a target on. Touching them is allowed."""
    in_the_way: Sequence[str] = ()
    """The equipment that has to be moved, and so is no wrong object to grasp."""
    table_height: float = -math.inf
    is_known: bool = True
    """False if the targets are merely all the objects. No mishap can then be told."""


class Touch(NamedTuple):
    """A contact between a hand and an object."""

    hand: int
    finger: int | None
    """The finger, or the group of fingers that closes from one side. None for the palm."""
    push: Vector
    """The unit vector along which the hand pushes the object."""


class Contacts(NamedTuple):
    """The contacts at the end of a step."""

    touches: Mapping[str, Sequence[Touch]]
    supported: Set[str | None]
    """The objects that touch something other than a robot."""
    collision_force: float


@dataclass
class _Track:
    """What has happened to one target so far."""

    rest_height: float = -math.inf
    """Its height when it last touched anything but a robot."""
    steps_carried: int = 0
    steps_loose: int = 0
    is_taken: bool = False
    """Whether it has been lifted, and not lost since."""
    is_dropped: bool = False


class HandlingWatch(Watch, ABC):
    """A watch over arms and the objects that they handle."""

    clearance: float
    """How far an object must rise from where it last rested to be lifted, in metres."""

    def __init__(self, objective: Objective, hands: int) -> None:
        self.objective = objective
        handling = [*PICKING, *[IN_BOTH_HANDS] * (hands > 1)] if objective.targets else []
        self._reached = dict.fromkeys([*handling, *(goal.name for goal in objective.goals)], False)
        self._tracks = {name: _Track() for name in objective.targets}
        self._steps_held: dict[str, int] = {}
        self._took_another = self._knocked_off = False
        self._force = 0.0

    @abstractmethod
    def contacts(self) -> Contacts: ...

    @abstractmethod
    def height(self, target: str) -> float: ...

    @abstractmethod
    def is_within_reach(self, target: str) -> bool:
        """Whether the point between some hand's fingertips is within REACH of the target."""

    def after_step(self) -> None:
        touches, supported, force = self.contacts()
        self._force = max(self._force, force)
        for name, track in self._tracks.items():
            self._follow(name, track, touches.get(name, ()), name in supported)
        if self._tracks and not self._reached[GRASPED]:
            self._follow_others(touches)
        for goal in self.objective.goals:
            self._follow_goal(goal, self._tracks.get(goal.subject or ""))

    def reached(self) -> dict[str, bool]:
        return dict(self._reached)

    def collision_force(self) -> float:
        return self._force

    def mishap(self) -> str | None:
        if not self.objective.is_known:
            return None
        if self._knocked_off:
            return KNOCKED_OFF
        if self._took_another and not self._reached[GRASPED]:
            return WRONG_OBJECT
        return DROPPED if any(track.is_dropped for track in self._tracks.values()) else None

    def _follow(self, name: str, track: _Track, touches: Sequence[Touch], rests: bool) -> None:
        reached, height = self._reached, self.height(name)
        if not reached[REACHED]:
            reached[REACHED] = bool(touches) or self.is_within_reach(name)
        if rests:
            track.rest_height = height
        is_carried = bool(touches) and not rests
        is_aloft = is_carried and height > track.rest_height + self.clearance
        track.steps_carried = track.steps_carried + 1 if is_aloft else 0
        hands = pinching_hands(touches)
        # A mug that hangs from one finger is held too.
        if hands or track.steps_carried >= STEADY_STEPS:
            reached[GRASPED] = True
            if len(hands) > 1:
                reached[IN_BOTH_HANDS] = True
            if is_aloft:
                reached[LIFTED] = track.is_taken = True
        track.steps_loose = 0 if hands or is_carried else track.steps_loose + 1
        if track.is_taken and track.steps_loose >= STEADY_STEPS:
            goals = (goal for goal in self.objective.goals if goal.subject == name)
            track.is_taken, track.is_dropped = False, not any(goal.is_near() for goal in goals)
        if not touches and height < self.objective.table_height - FALL:
            self._knocked_off = True

    def _follow_goal(self, goal: Goal, track: _Track | None) -> None:
        """Note a goal that is met. That also makes up for an earlier drop of its subject."""
        if (not self._reached[goal.name] or (track and track.is_dropped)) and goal.holds():
            self._reached[goal.name] = True
            if track:
                track.is_dropped = False

    def _follow_others(self, touches: Mapping[str, Sequence[Touch]]) -> None:
        self._steps_held = {
            name: self._steps_held.get(name, 0) + 1
            for name, found in touches.items()
            if name not in self._tracks
            and name not in self.objective.in_the_way
            and pinching_hands(found)
        }
        if STEADY_STEPS in self._steps_held.values():
            self._took_another = True


def pinching_hands(touches: Sequence[Touch]) -> set[int]:
    """The hands of which two fingers push an object from opposite sides."""
    hands = set()
    for index, (hand, finger, (x, y, z)) in enumerate(touches):
        if finger is not None and hand not in hands:
            for other_hand, other_finger, (u, v, w) in touches[index + 1 :]:
                is_pair = other_hand == hand and other_finger not in (finger, None)
                if is_pair and x * u + y * v + z * w < OPPOSED:
                    hands.add(hand)
                    break
    return hands


def is_over(position: Vector, place: Vector, radius: float = NEAR_GOAL) -> bool:
    """Whether a position is within `radius` of a place, as seen from above."""
    return math.dist(position[:2], place[:2]) < radius
