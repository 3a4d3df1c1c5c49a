"""The motions that solve each tabletop task. A subclass says where the objects are."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from jostle.policies.tabletop.motion import HOME, Hands, Spot
from jostle.scenes.sapien.tabletop.things import HANDLE_OFFSET, THINGS
from jostle.scenes.scene import Array

HOVER = 0.14
BATON_GRIP = 0.06
"""The distance from the baton's middle to where a hand holds it, in metres."""
OUTWARD = {"left": np.pi, "right": 0.0}
"""The headings that keep the wrists' cameras out of each other's way."""


class Skills(ABC):
    """A policy that retries its task until the episode ends. Each chunk is one motion."""

    observation: Mapping[str, Any]

    def __init__(self) -> None:
        self.reset(0)

    @abstractmethod
    def choose_target(self) -> str | None:
        """The object to take, which tells the task."""

    @abstractmethod
    def find(self, name: str) -> Spot | None:
        """Locate an object's centre, while the hands are at home."""

    @abstractmethod
    def refine(self, name: str, guess: Spot, arms: list[str]) -> Spot:
        """Locate the object again, now that these arms' hands are above it."""

    def reset(self, seed: int) -> None:
        self.hands = Hands()
        self._chunks = self._attempts()

    def act(self, observation: Mapping[str, Any]) -> Array:
        self.observation = observation
        return next(self._chunks)

    def _attempts(self) -> Iterator[Array]:
        scripts = {"block": self._place, "baton": self._hand_over, "pot": self._lift_pot}
        while True:
            target = self.choose_target()
            spot = self.find(target) if target else None
            yield self.hands.settle_from(self.observation["states"])
            if target and spot:
                yield from scripts.get(target, self._pick)(target, spot)
                yield self.hands.grip(1, *HOME)
                yield self.hands.move(self._at(HOVER, *HOME))
                yield self.hands.move(HOME)
            else:
                yield np.tile(self.hands.action(), (20, 1))

    def _at(self, height: float, *arms: str) -> dict[str, Spot]:
        return {arm: self.hands.spots[arm].at_height(height) for arm in arms}

    def _take(self, name: str, spot: Spot, offsets: dict[str, float]) -> Iterator[Array]:
        """Grasp an object, with each arm at its offset along it, and raise it."""

        def grasps(centre: Spot, height: float) -> dict[str, Spot]:
            return {
                arm: centre.facing(OUTWARD[arm]).along(offset).at_height(height)
                for arm, offset in offsets.items()
            }

        yield self.hands.move(grasps(spot, HOVER))
        spot = self.refine(name, spot, list(offsets))
        height = THINGS[name].half_size[2] + (HANDLE_OFFSET[2] if name == "pot" else 0)
        yield self.hands.move(grasps(spot, height + 0.06))
        yield self.hands.move(grasps(spot, height))
        yield self.hands.grip(0, *offsets)
        yield self.hands.move(self._at(height + 0.12, *offsets))

    def _pick(self, name: str, spot: Spot) -> Iterator[Array]:
        yield from self._take(name, spot, {_nearer_arm(spot): 0})

    def _place(self, name: str, spot: Spot) -> Iterator[Array]:
        arm, mat = _nearer_arm(spot), self.find("mat")
        if mat is None:
            return
        yield from self._take(name, spot, {arm: 0})
        above = Spot(mat.position, self.hands.spots[arm].heading)
        yield self.hands.move({arm: above.at_height(HOVER)})
        yield self.hands.move(self._at(THINGS[name].half_size[2] + 0.006, arm))

    def _hand_over(self, name: str, spot: Spot) -> Iterator[Array]:
        yield from self._take(name, spot, {"left": BATON_GRIP})
        meeting = {
            arm: Spot(np.array([0, -0.05, 0]), heading).along(BATON_GRIP)
            for arm, heading in OUTWARD.items()
        }
        left, right = meeting["left"].at_height(HOVER), meeting["right"].at_height(HOVER + 0.06)
        yield self.hands.move({"left": left, "right": right})
        yield self.hands.move(self._at(HOVER, "right"))
        yield self.hands.grip(0, "right")
        yield self.hands.grip(1, "left")
        yield self.hands.move(self._at(HOVER + 0.06, "left"))

    def _lift_pot(self, name: str, spot: Spot) -> Iterator[Array]:
        yield from self._take(name, spot, dict.fromkeys(HOME, HANDLE_OFFSET[0] + 0.005))


def _nearer_arm(spot: Spot) -> str:
    return "left" if spot.position[0] < 0 else "right"
