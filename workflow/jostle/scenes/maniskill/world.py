"""ManiSkill's SAPIEN scene, under the names that its tasks use."""

from typing import Any

import numpy as np

from jostle.errors import JostleError
from jostle.scenes.sapien.bodies import SapienBodies
from jostle.scenes.sapien.optics import SapienCameras
from jostle.scenes.sapien.world import World, is_link
from jostle.scenes.scene import Array

TABLE = "table-workspace"


class ManiSkillWorld(World):
    def __init__(self, env: Any) -> None:
        (scene,) = env.scene.sub_scenes
        self._env = env
        self._names = {
            joint._objs[0]: joint.name
            for articulation in env.scene.articulations.values()
            for joint in articulation.active_joints
        }
        cameras = env.scene.human_render_cameras | env.scene.sensors
        found = {name: each.camera._render_cameras[0] for name, each in cameras.items()}
        super().__init__(scene, {}, found)
        self.robots = env.agent.robot._objs
        env.scene.step = self.step

    def name_of(self, thing: Any) -> str:
        name = self._names.get(thing) or thing.name.removeprefix("scene-0_")
        return "table" if name == TABLE else name

    def _usual_friction(self) -> float:
        """That of ManiSkill's default material, which its tables, floors and objects have."""
        return float(self._env.sim_config.default_materials_config.dynamic_friction)

    def close(self) -> None:
        super().close()
        del self._env.scene.step


class ManiSkillBodies(SapienBodies):
    def push(self, body: str, impulse: Array) -> None:
        found = self.world.bodies[body]
        if is_link(found) and found.articulation.root.joint.type != "fixed":
            raise JostleError(
                f"'{body}' is a link of a robot whose base is free, and Jostle can't work out what "
                "an impulse does to one. Use apply_force."
            )
        super().push(body, impulse)


class ManiSkillCameras(SapienCameras):
    def subject(self) -> Array:
        """The origin, around which ManiSkill lays out its tasks."""
        return np.zeros(3)
