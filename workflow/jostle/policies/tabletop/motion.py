"""Turning where the hands should go into chunks of actions."""

from typing import NamedTuple

import numpy as np

from jostle.scenes.sapien.tabletop import geometry
from jostle.scenes.scene import Array

STRIDE = 0.045
"""The fingertips' mean travel in a step, in metres."""
TURN = 0.25
"""A joint's mean turn in a step, in radians."""


class Spot(NamedTuple):
    """Where a hand or an object is."""

    position: Array
    heading: float
    """The angle of its long side from the x axis, in radians."""

    def along(self, distance: float) -> "Spot":
        step = distance * np.array([np.cos(self.heading), np.sin(self.heading), 0])
        return Spot(self.position + step, self.heading)

    def at_height(self, height: float) -> "Spot":
        return Spot(np.array([*self.position[:2], geometry.TABLE_HEIGHT + height]), self.heading)

    def facing(self, heading: float) -> "Spot":
        """The same grasp, turned by half a circle if that is nearer to `heading`."""
        return Spot(
            self.position, heading + (self.heading - heading + np.pi / 2) % np.pi - np.pi / 2
        )


HOME = {arm: Spot(tip, geometry.HOME_HEADING) for arm, tip in geometry.HOME_TIPS.items()}


class Hands:
    """A planner of both hands' motions. Each starts where the last was told to end."""

    def __init__(self) -> None:
        self.spots = dict(HOME)
        self.openings = dict.fromkeys(HOME, 1.0)

    def action(self) -> Array:
        return np.concatenate(
            [[*geometry.reach_down(arm, *self.spots[arm]), self.openings[arm]] for arm in HOME]
        )

    def settle_from(self, joints: Array) -> Array:
        """Actions that bring the arms from any posture to the hands' spots, in joint space."""
        change = self.action() - joints
        return np.array(joints + _easing(np.abs(change).max() / TURN)[:, None] * change)

    def move(self, goals: dict[str, Spot]) -> Array:
        """Actions that move the hands in straight lines, fingers down, and then rest a step."""
        starts = dict(self.spots)
        steps = max(
            max(
                float(np.linalg.norm(goal.position - starts[arm].position)) / STRIDE,
                abs(goal.heading - starts[arm].heading) / TURN,
            )
            for arm, goal in goals.items()
        )
        chunk = []
        for share in (*_easing(steps), 1.0):
            for arm, goal in goals.items():
                start = starts[arm]
                self.spots[arm] = Spot(
                    start.position + share * (goal.position - start.position),
                    start.heading + share * (goal.heading - start.heading),
                )
            chunk.append(self.action())
        return np.array(chunk)

    def grip(self, opening: float, *arms: str) -> Array:
        self.openings.update(dict.fromkeys(arms, opening))
        return np.tile(self.action(), (3, 1))


def _easing(steps: float) -> Array:
    """The fraction of a motion that is done after each step. It begins and ends slowly."""
    time = np.linspace(0, 1, int(np.ceil(steps)) + 2)[1:]
    return np.array(time**2 * (3 - 2 * time))
