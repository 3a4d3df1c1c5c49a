"""The reference policy that reads the objects' true poses."""

import numpy as np

from jostle.policies.tabletop.motion import Spot
from jostle.policies.tabletop.skills import Skills
from jostle.scenes.sapien.tabletop.things import THINGS


class Expert(Skills):
    """A policy that reads no picture and no instruction, so changes to those can't affect it."""

    def choose_target(self) -> str:
        """The object that is at `target_pose`."""
        target = self.observation["target_pose"][:3]
        present = [name for name in THINGS if f"{name}_pose" in self.observation]
        return min(present, key=lambda name: np.abs(self.find(name).position - target).sum())

    def find(self, name: str) -> Spot:
        *position, w, x, y, z = self.observation[f"{name}_pose"]
        return Spot(np.array(position), np.arctan2(2 * (w * z + x * y), 1 - 2 * (y**2 + z**2)))

    def refine(self, name: str, guess: Spot, arms: list[str]) -> Spot:
        return self.find(name)
