"""Lights and cameras of a MuJoCo scene.

They retouch the scene that MuJoCo has staged for a picture, and never the model. So they work on
every kind of light and camera alike, and can't reach the physics.
"""

from typing import Any

import mujoco
import numpy as np

from jostle.scenes.mujoco.materials import MujocoMaterials, role_of
from jostle.scenes.mujoco.renderer import Renderer
from jostle.scenes.optics import Cameras, Light, Lights
from jostle.scenes.scene import Array, Part

SHADOWS = mujoco.mjtRndFlag.mjRND_SHADOW
LEAST_LIGHT_DISTANCE = 1.5


def visual_parts(renderer: Renderer, names: list[str]) -> list[Part]:
    """The cameras, lights and materials of a scene. A scene without cameras has none."""
    if not names:
        return []
    cameras = MujocoCameras(renderer, names)
    return [cameras, MujocoLights(renderer, cameras), MujocoMaterials(renderer, cameras.names()[0])]


class MujocoCameras(Cameras):
    def __init__(self, renderer: Renderer, names: list[str]) -> None:
        self._renderer = renderer
        self._names = sorted(names, key=lambda name: (name != "agentview", "hand" in name, name))
        self._offsets: dict[str, Array] = {}
        renderer.retouches.append(self._retouch)

    def restore(self) -> None:
        self._offsets.clear()

    def names(self) -> list[str]:
        return list(self._names)

    def pose(self, camera: str) -> Array:
        return _pose(self._renderer.stage(camera))

    def set_pose(self, camera: str, pose: Array) -> None:
        now = self.pose(camera)
        if not np.array_equal(pose, now):
            self._offsets[camera] = self._offsets.get(camera, np.eye(4)) @ np.linalg.inv(now) @ pose

    def subject(self) -> Array:
        """The centre of the table's top or, without a table, the whole model's centre of mass."""
        model, data = self._renderer.simulation.model, self._renderer.simulation.data
        tops = [geom for geom in range(model.ngeom) if role_of(model, geom) == "table"]
        return np.array(data.geom_xpos[tops].mean(axis=0) if tops else data.subtree_com[0])

    def _retouch(self, staged: Any, camera: str) -> None:
        if camera in self._offsets:
            forward, _, up, position = (_pose(staged) @ self._offsets[camera])[:3].T
            for eye in staged.camera:
                eye.pos, eye.forward, eye.up = position, forward, up
            if staged.nlight and staged.lights[0].headlight:
                staged.lights[0].pos, staged.lights[0].dir = position, forward


def _pose(staged: Any) -> Array:
    left_eye, right_eye = staged.camera
    forward, up = np.array(left_eye.forward, float), np.array(left_eye.up, float)
    pose = np.eye(4)
    pose[:3] = np.transpose(
        [forward, np.cross(up, forward), up, (left_eye.pos + right_eye.pos) / 2]
    )
    return pose


class MujocoLights(Lights):
    """MuJoCo's lights, with the diffuse colour as their colour. The headlight can't be turned."""

    def __init__(self, renderer: Renderer, cameras: MujocoCameras) -> None:
        self._renderer, self._cameras = renderer, cameras
        self._changes: dict[str, dict[str, Any]] = {}
        renderer.retouches.append(self._retouch)

    def restore(self) -> None:
        self._changes.clear()

    def lights(self) -> dict[str, Light]:
        staged = self._renderer.stage(self._cameras.names()[0])
        return {
            name: Light(
                np.array(light.diffuse, float),
                None if light.headlight else np.array(light.dir, float),
                None if light.headlight else bool(light.castshadow and staged.flags[SHADOWS]),
            )
            for name, light in _named(staged).items()
        }

    def set_light(self, name: str, light: Light) -> None:
        now, changes = self.lights()[name], self._changes.setdefault(name, {})
        changes["diffuse"] = light.color
        if light.shadows != now.shadows:
            changes["castshadow"] = light.shadows
        if light.direction is not None and (light.direction != now.direction).any():
            # A spot's cone and a shadow map reach only what lies ahead of the light's position.
            subject = self._cameras.subject()
            position = _named(self._renderer.stage(self._cameras.names()[0]))[name].pos
            distance = max(float(np.linalg.norm(position - subject)), LEAST_LIGHT_DISTANCE)
            changes.update(dir=light.direction, pos=subject - distance * light.direction)

    def _retouch(self, staged: Any, camera: str) -> None:
        for name, changes in self._changes.items():
            for field, value in changes.items():
                setattr(_named(staged)[name], field, value)
            if changes.get("castshadow"):
                staged.flags[SHADOWS] = True


def _named(staged: Any) -> dict[str, Any]:
    return {
        "headlight" if light.headlight else f"light{index}": light
        for index, light in enumerate(staged.lights[: staged.nlight])
    }
