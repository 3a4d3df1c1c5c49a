"""What PhysX's contacts show of the arms and a task's objects."""

import math
from typing import Any

from jostle.scenes.handling import REACH, Contacts, HandlingWatch, Objective, Touch
from jostle.scenes.sapien.world import World, bounds, is_free, moving_joints

LIFTED = 0.02
"""The height, in metres, above which an object counts as lifted."""


class SapienWatch(HandlingWatch):
    """A watch that reads the contacts of each step's last substep."""

    clearance = LIFTED

    def __init__(self, world: World, objective: Objective) -> None:
        super().__init__(objective, hands=len(world.arms))
        self._world = world
        self._names: dict[Any, str] = {}
        self._allowed = {world.bodies[name] for name in (*objective.targets, *objective.equipment)}
        self._arms: dict[Any, int] = {}
        """The index of the arm, for each link that an arm's joints move."""
        self._hands: dict[Any, int | None] = {}
        """The index of the finger, for each link of a hand. None for the palm."""
        fingers = [[each.joint.child_link for each in arm.fingers] for arm in world.arms.values()]
        self._pads = [[(link.entity, link.cmass_local_pose) for link in hand] for hand in fingers]
        """Each hand's fingers, with their centres of mass, between which it grasps."""
        for index, arm in enumerate(world.arms.values()):
            for link in arm.joints[0].child_link.articulation.links:
                joints = moving_joints(link)
                if arm.joints[0] in joints:
                    self._arms[link] = index
                if arm.joints[-1] in joints:
                    movers = (n for n, finger in enumerate(arm.fingers) if finger.joint in joints)
                    self._hands[link] = next(movers, None)

    def contacts(self) -> Contacts:
        world, arms = self._world, self._arms
        if len(self._names) != len(world.bodies):  # Props can be added at any step.
            self._names = {body: name for name, body in world.bodies.items()}
        touches: dict[str, list[Touch]] = {}
        supported: set[str] = set()
        impulses: dict[frozenset[Any], Any] = {}
        for contact in world.physics.get_contacts():
            first, second = contact.bodies
            pressing = (point for point in contact.points if any(point.impulse.tolist()))
            if first not in arms and second not in arms:
                targets = self._tracks.keys() & {self._names[first], self._names[second]}
                if targets and any(pressing):
                    supported |= targets
                continue
            if not (points := list(pressing)):
                continue
            own, other = (first, second) if first in arms else (second, first)
            if arms.get(other) == arms[own] or (other not in arms and world.in_robot(other)):
                continue
            # PhysX gives the normal and the impulse as they act on the first body.
            sign = -1 if own == first else 1
            if own in self._hands and (is_free(other) or self._names[other] in self._tracks):
                touches.setdefault(self._names[other], []).extend(
                    Touch(arms[own], self._hands[own], (sign * point.normal).tolist())
                    for point in points
                )
            if other not in self._allowed:
                pair = frozenset((own, other))
                impulses[pair] = impulses.get(pair, 0) + sign * sum(p.impulse for p in points)
        largest = max((math.hypot(*impulse) for impulse in impulses.values()), default=0.0)
        return Contacts(touches, supported, largest / world.physics.timestep)

    def height(self, target: str) -> float:
        return float(self._world.bodies[target].entity.pose.p[2])

    def is_within_reach(self, target: str) -> bool:
        low, high = bounds(self._world.bodies[target]).tolist()
        for pads in self._pads:
            tip: Any = sum((entity.pose * centre).p for entity, centre in pads) / len(pads)
            axes = zip(tip.tolist(), low, high, strict=True)
            if math.hypot(*(max(a - x, 0, x - b) for x, a, b in axes)) < REACH:
                return True
        return False
