"""The reference policy that reads only the pictures, its own joints and the instruction."""

import itertools
import re

import numpy as np

from jostle.policies.tabletop.motion import HOME, Spot
from jostle.policies.tabletop.sight import Sighting, View, sightings
from jostle.policies.tabletop.skills import Skills
from jostle.scenes.sapien.tabletop.geometry import CAMERAS, hand_pose
from jostle.scenes.sapien.tabletop.things import HANDLE, HANDLE_OFFSET, THINGS

TARGETS = [name for name, thing in THINGS.items() if thing.mass]
WORKSPACE = (0.42, 0.2)
"""How far from the table's centre the policy looks for objects, in x and y, in metres."""
NEAR = 0.09
"""How far a wrist's camera may correct the head's, in metres."""


class CameraPolicy(Skills):
    """Finds objects by colour with the head's camera, and looks again from the wrist to grasp.

    It trusts the cameras' usual poses, and knows objects by their plain names. When the
    instruction has none, it takes whichever object it sees best.
    """

    def choose_target(self) -> str | None:
        for word in re.findall(r"[a-z]+", self.observation["instruction"].lower()):
            if word in TARGETS:
                return str(word)
        # A brick and a block look alike, so the mat tells which of them it is.
        if self.find("mat") and self.find("block"):
            return "block"
        seen = {name: self._survey(name) for name in TARGETS if name != "block"}
        misfits = {name: sighting.misfit for name, sighting in seen.items() if sighting}
        return min(misfits, key=misfits.__getitem__, default=None)

    def find(self, name: str) -> Spot | None:
        sighting = self._survey(name)
        return sighting.spot if sighting else None

    def refine(self, name: str, guess: Spot, arms: list[str]) -> Spot:
        if name != "pot":
            return self._nearest(name, arms[0], guess) or guess
        left, right = (guess.facing(0).along(end * HANDLE_OFFSET[0]) for end in (-1, 1))
        return _between(
            self._nearest(name, "left", left) or left, self._nearest(name, "right", right) or right
        )

    def _survey(self, name: str) -> Sighting | None:
        found = [
            each
            for each in self._look("head_camera", name)
            if np.all(np.abs(each.spot.position[:2]) < WORKSPACE)
        ]
        if name == "pot":
            found = [
                Sighting(
                    _between(one.spot, other.spot),
                    abs(np.log(_distance(one.spot, other.spot) / 2 / HANDLE_OFFSET[0] + 1e-6)),
                )
                for one, other in itertools.combinations(found, 2)
            ]
        return min(found, key=lambda each: each.misfit, default=None)

    def _nearest(self, name: str, arm: str, guess: Spot) -> Spot | None:
        found = [each.spot for each in self._look(f"{arm}_camera", name) if each.misfit < 0.7]
        near = [spot for spot in found if _distance(spot, guess) < NEAR]
        return min(near, key=lambda spot: _distance(spot, guess), default=None)

    def _look(self, camera: str, name: str) -> list[Sighting]:
        """The sightings of an object in one camera. A pot is found by its handles."""
        arm, pose, fovy = CAMERAS[camera]
        if arm:
            angles = self.observation["states"].reshape(2, 7)[list(HOME).index(arm), :6]
            pose = hand_pose(arm, angles) @ pose
        view = View(self.observation[f"images.{camera}"], pose, fovy)
        height = THINGS[name].half_size[2]
        if name == "pot":
            return sightings(view, HANDLE, height + HANDLE_OFFSET[2])
        return sightings(view, THINGS[name], height)


def _distance(one: Spot, other: Spot) -> float:
    return float(np.linalg.norm(one.position - other.position))


def _between(one: Spot, other: Spot) -> Spot:
    x, y, _ = other.position - one.position
    return Spot((one.position + other.position) / 2, np.arctan2(y, x))
