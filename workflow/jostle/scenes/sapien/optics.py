"""SAPIEN's lights and cameras."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jostle.scenes.optics import Cameras, Light, Lights
from jostle.scenes.sapien.layout import SapienLayout
from jostle.scenes.sapien.library import render, sapien
from jostle.scenes.sapien.scene import WorldPart, WorldScene
from jostle.scenes.sapien.world import by_name, pose_matrix
from jostle.scenes.scene import Array

MAIN_CAMERA = "head_camera"


class SapienLights(WorldPart, Lights):
    def lights(self) -> dict[str, Light]:
        return {name: self._read(light) for name, light in self._components().items()}

    def set_light(self, name: str, light: Light) -> None:
        component = self._components()[name]
        now = self._read(component)
        component.color = light.color
        if light.direction is not None and np.any(light.direction != now.direction):
            turn = sapien.math.shortest_rotation([1, 0, 0], light.direction)
            component.entity.pose = sapien.Pose(component.entity.pose.p, turn)
        if light.shadows is not None and light.shadows != now.shadows:
            # The renderer reads this only when a light joins the scene.
            component.disable()
            component.shadow = bool(light.shadows)
            component.enable()

    def _read(self, light: Any) -> Light:
        color = np.array(light.color, dtype=float)
        if not isinstance(light, render.RenderDirectionalLightComponent):
            return Light(color, None, None)
        shadows = None if self.scene.ray_traced else bool(light.shadow)
        return Light(color, pose_matrix(light.global_pose)[:3, 0], shadows)

    def _components(self) -> dict[str, Any]:
        entities = self.world.scene.entities
        found = (entity.find_component_by_type(render.RenderLightComponent) for entity in entities)
        return by_name((light.entity.name or "light", light) for light in found if light)


class SapienCameras(WorldPart, Cameras):
    def __init__(self, scene: WorldScene, names: Sequence[str] = ()) -> None:
        """`names` has the main camera first. By default they are the scene's `cameras`."""
        super().__init__(scene)
        listed = sorted(scene.settings.cameras, key=lambda name: (name != MAIN_CAMERA, name))
        self._names = list(names or listed)

    def names(self) -> list[str]:
        return list(self._names)

    def pose(self, camera: str) -> Array:
        self.scene.sync_renderer()
        return pose_matrix(self.world.cameras[camera].global_pose)

    def set_pose(self, camera: str, pose: Array) -> None:
        self.scene.sync_renderer()
        component = self.world.cameras[camera]
        component.local_pose = component.entity.pose.inv() * sapien.Pose(pose)

    def subject(self) -> Array:
        low, high = SapienLayout(self.scene).table()
        return np.array([*(low + high)[:2] / 2, high[2]])
