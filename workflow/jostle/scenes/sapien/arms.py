"""The posture of a robot in SAPIEN."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jostle.scenes.arms import Arms
from jostle.scenes.sapien.actuators import UNLIMITED
from jostle.scenes.sapien.scene import SapienScene, WorldPart
from jostle.scenes.sapien.world import World, bounds, has_bounds, is_link, moving_joints
from jostle.scenes.scene import Array


class SapienArms(WorldPart, Arms):
    def __init__(self, scene: SapienScene) -> None:
        super().__init__(scene)
        self._usual: tuple[World, set[tuple[str, str]]] | None = None

    def names(self) -> list[str]:
        return list(self.world.arms)

    def angles(self, arm: str) -> Array:
        return self.world.arms[arm].angles()

    def limits(self, arm: str) -> Array:
        limits = np.array([joint.limits[0] for joint in self.world.arms[arm].joints], dtype=float)
        return np.where(np.abs(limits) < UNLIMITED, limits, np.copysign(np.inf, limits))

    def set_angles(self, arm: str, angles: Array) -> None:
        self._usual_overlaps()
        set_joints(self.world.arms[arm].joints, list(angles))

    def opening(self, arm: str) -> float:
        return self.world.arms[arm].opening()

    def set_opening(self, arm: str, opening: float) -> None:
        self._usual_overlaps()
        fingers = self.world.arms[arm].fingers
        set_joints([each.joint for each in fingers], [each.position(opening) for each in fingers])
        self.scene.command_opening(arm, opening)

    def collides(self) -> bool:
        return not self._overlaps() <= self._usual_overlaps()

    def _usual_overlaps(self) -> set[tuple[str, str]]:
        """The pairs of bodies whose boxes overlapped before any setter acted, such as a mount's."""
        if self._usual is None or self._usual[0] is not self.world:
            self._usual = self.world, self._overlaps()
        return self._usual[1]

    def restore(self) -> None:
        self._usual = None

    def _overlaps(self) -> set[tuple[str, str]]:
        solids = {name: body for name, body in self.world.bodies.items() if has_bounds(body)}
        names, boxes = list(solids), np.array([bounds(body) for body in solids.values()])
        overlap = (boxes[:, None, 0] < boxes[None, :, 1]).all(axis=2)
        pairs = set()
        for arm in self.world.arms.values():
            own = np.array(
                [is_link(body) and arm.joints[0] in moving_joints(body) for body in solids.values()]
            )
            found = np.argwhere(overlap & overlap.T & np.outer(own, ~own))
            pairs |= {(names[link], names[other]) for link, other in found}
        return pairs


def set_joints(joints: Sequence[Any], positions: Sequence[float]) -> None:
    """Put joints of one articulation somewhere, and have their drives hold them there."""
    articulation = joints[0].child_link.articulation
    active, qpos = articulation.active_joints, articulation.qpos
    for joint, position in zip(joints, positions, strict=True):
        qpos[active.index(joint)] = position
        joint.set_drive_target(float(position))
    articulation.qpos = qpos
