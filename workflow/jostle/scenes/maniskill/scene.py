"""A ManiSkill task as a scene: a Gymnasium environment without its batch axis, on SAPIEN."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium
import numpy as np

from jostle.errors import JostleError, options
from jostle.scenes.gymnasium.reobserving import patched
from jostle.scenes.gymnasium.scene import GymnasiumScene
from jostle.scenes.gymnasium.spaces import as_fields
from jostle.scenes.maniskill.world import ManiSkillBodies, ManiSkillCameras, ManiSkillWorld
from jostle.scenes.sapien.actuators import SapienActuators, limit_actuators
from jostle.scenes.sapien.materials import SapienMaterials
from jostle.scenes.sapien.optics import SapienLights
from jostle.scenes.sapien.scene import WorldScene
from jostle.scenes.sapien.vulkan import no_device, offer_lavapipe
from jostle.scenes.scene import Array, Picture, SceneSettings, Start, as_success

FIXED_OPTIONS = {"num_envs": 1, "sim_backend": "physx_cpu", "reconfiguration_freq": 1}
"""Each episode gets a new SAPIEN scene, which undoes every effect, and makes it repeatable."""

NO_VULKAN = "vk::|find (a rendering )?device|Vulkan"


class ManiSkillScene(GymnasiumScene, WorldScene):
    def __init__(self, task: str, settings: SceneSettings) -> None:
        for name, value in FIXED_OPTIONS.items():
            if settings.options.get(name, value) != value:
                raise JostleError(f"ManiSkill runs with `{name}: {value}`. Remove the option.")
        offer_lavapipe()
        from mani_skill.agents import BaseAgent  # Importing the package registers its tasks.

        super().__init__(task, settings)
        can_grasp = type(self.env.unwrapped.agent).is_grasping is not BaseAgent.is_grasping
        self.events = ("grasped",) if can_grasp else ()

    def reset(self, start: Start) -> None:
        WorldScene.close(self)
        super().reset(start)

    def state(self) -> Array:
        return self.world.state()

    def render(self, camera: str) -> Picture:
        inner = self.env.unwrapped
        is_sensor = camera in inner.scene.sensors
        for marker in inner._hidden_objects:  # Goals are shown to people alone.
            marker.hide_visual() if is_sensor else marker.show_visual()
        self.sync_renderer()
        found = self._cameras()[camera]
        found.capture()
        return np.array(found.get_obs(depth=False, position=False, segmentation=False)["rgb"][0])

    def happened(self, event: str) -> bool:
        if event not in self.events:
            return super().happened(event)
        inner = self.env.unwrapped
        loose = [actor for actor in inner.scene.actors.values() if actor.px_body_type == "dynamic"]
        return any(map(inner.agent.is_grasping, loose))

    def control_period(self) -> float:
        return float(self.env.unwrapped.control_timestep)

    @contextmanager
    def around_change(self) -> Iterator[None]:
        before, _ = self._look()
        yield
        after, info = self._look()
        self._fields = patched(self._fields, before, after)
        for key, source in self._success_keys.items():
            if key in info:
                self._at_goal = as_success(info[key], source)

    def close(self) -> None:
        WorldScene.close(self)
        super().close()

    def _look(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The fields and the `info` that a step would give, if it ended now."""
        from mani_skill.utils.common import to_numpy, unbatch

        info = self.env.unwrapped.get_info()
        return as_fields(unbatch(to_numpy(self.env.unwrapped.get_obs(info)))), info

    def _make(self) -> Any:
        from mani_skill.utils.wrappers import CPUGymWrapper

        self._options |= FIXED_OPTIONS
        try:
            env = super()._make()
        except JostleError as error:
            if re.search(NO_VULKAN, str(cause := error.__cause__)):
                raise no_device(cause or error, "ManiSkill needs it even for states.") from error
            raise
        if isinstance(env.action_space, gymnasium.spaces.Dict):
            raise JostleError(f"'{self.task}' has several robots, and Jostle drives one.")
        return CPUGymWrapper(env, ignore_terminations=self.settings.success_at == "end")

    def _attach(self, env: Any) -> None:
        self.world = ManiSkillWorld(env.unwrapped)
        limit_actuators(self.world, self.settings.actuator_limits)

    def _offer_parts(self) -> None:
        own = [name for name in self._cameras() if f"sensor_data.{name}.rgb" in self.own_pictures]
        if listed := self.settings.cameras:
            for camera, size in listed.items():
                self._resize(camera, size, is_observed=camera in own)
            self.make_anew()
        self._attach(self.env)
        self.parts = [SapienActuators(self), ManiSkillBodies(self)]
        if seen := list(dict.fromkeys([*own, *sorted(listed)])):
            self.parts += [SapienLights(self), ManiSkillCameras(self, seen), SapienMaterials(self)]

    def _resize(self, camera: str, size: dict[str, int], is_observed: bool) -> None:
        """Give a camera its size in the options, for the next environment that is made."""
        known = self._cameras()
        if camera not in known:
            raise JostleError(f"The scene has no camera '{camera}'. {options(camera, known)}")
        width, height = known[camera].config.width, known[camera].config.height
        if is_observed and size != {"width": width, "height": height}:
            raise JostleError(
                f"'{camera}' is in the environment's own observation, at {width} × {height}. Take "
                "it out of `cameras`, and set its size in the option `sensor_configs`."
            )
        is_sensor = camera in self.env.unwrapped.scene.sensors
        key = "sensor_configs" if is_sensor else "human_render_camera_configs"
        given = self._options.get(key, {})
        self._options[key] = given | {camera: given.get(camera, {}) | size}

    def _cameras(self) -> dict[str, Any]:
        scene = self.env.unwrapped.scene
        return {**scene.sensors, **scene.human_render_cameras}

    def _can_render(self, camera: str) -> bool:
        return True
