from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from jostle.effects.visual import VisualEffect
from jostle.effects.words import of_kind
from jostle.scenes.optics import Cameras
from jostle.scenes.scene import PICTURE_PREFIX, Array

NEAREST_PIVOT = 0.1
"""The pivot's least distance in metres, for a camera that looks away from the workspace."""


class CameraMove(VisualEffect, ABC):
    """An effect that moves the cameras in `target`, or else the main camera."""

    needs = (Cameras,)
    target_kinds = ("camera",)
    target_required = False

    @abstractmethod
    def moved(self, pose: Array) -> Array: ...

    def default_targets(self) -> list[str]:
        return self.scene.part(Cameras).names()[:1]

    def witnesses(self) -> list[str]:
        return self.targets

    def values(self) -> dict[str, Any]:
        poses = {camera: self.scene.part(Cameras).pose(camera) for camera in self.targets}
        return {
            camera: {"position": pose[:3, 3], "forward": pose[:3, 0], "up": pose[:3, 2]}
            for camera, pose in poses.items()
        }

    def apply(self) -> None:
        cameras = self.scene.part(Cameras)
        for camera in self.targets:
            cameras.set_pose(camera, self.moved(cameras.pose(camera)))

    def pivot(self, pose: Array) -> Array:
        """The point of the line of sight that is nearest to the middle of the workspace."""
        forward, position = pose[:3, 0], pose[:3, 3]
        distance = float(forward @ (self.scene.part(Cameras).subject() - position))
        return np.asarray(position + max(distance, NEAREST_PIVOT) * forward)

    def approach(self, pose: Array, factor: float) -> Array:
        nearer = pose.copy()
        nearer[:3, 3] += (1 - factor) * (self.pivot(pose) - pose[:3, 3])
        return nearer

    def draw_angles(self, names: tuple[str, ...], widest: float) -> None:
        """Draw each angle that isn't given: ±`degrees` if that is set, else within ±`widest`.

        The signs don't depend on what is given, so a sweep turns one way at every level.
        """
        degrees = self.args["degrees"]
        for name in names:
            angle = self.rng.uniform(-widest, widest)
            if self.args[name] is None:
                self.drawn[name] = angle if degrees is None else degrees if angle > 0 else -degrees

    @classmethod
    def in_words(cls, targets: list[str], args: dict[str, Any]) -> str:
        return super().in_words([of_kind(targets, "camera")] if targets else [], args)

    @classmethod
    def spell_target(cls, target: str) -> str:
        return target.removeprefix(PICTURE_PREFIX)
