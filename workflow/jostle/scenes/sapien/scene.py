"""The base classes of SAPIEN's scenes and of their parts."""

from abc import ABC, abstractmethod

import numpy as np

from jostle.scenes.handling import Objective
from jostle.scenes.sapien.watch import SapienWatch
from jostle.scenes.sapien.world import World
from jostle.scenes.scene import Array, Part, Picture, Scene


class WorldScene(Scene, ABC):
    """A scene on SAPIEN. Each episode gets a new World, since a reused one isn't repeatable."""

    world: World
    ray_traced = False
    """Whether pictures come from SAPIEN's ray tracer, whose shadows can't be switched off."""

    def close(self) -> None:
        if hasattr(self, "world"):
            self.world.close()
            del self.world

    def state(self) -> Array:
        return self.world.state()

    def reserved(self) -> list[Array]:
        """The boxes that the task needs free of props."""
        return []

    def command_opening(self, arm: str, opening: float) -> None:
        """Tell the controller that a gripper has been set, if it keeps a target of its own."""

    def sync_renderer(self) -> None:
        self.world.scene.update_render()

    def render(self, camera: str) -> Picture:
        self.sync_renderer()
        self.world.cameras[camera].take_picture()
        color = self.world.cameras[camera].get_picture("Color")[..., :3]
        return np.array((color * 255).clip(0, 255), dtype=np.uint8)


class SapienScene(WorldScene, ABC):
    """A scene on SAPIEN whose arms handle objects, with events and milestones."""

    events = ("grasped", "lifted")

    @abstractmethod
    def grasped(self) -> bool: ...

    @abstractmethod
    def lifted(self) -> bool: ...

    @abstractmethod
    def objective(self) -> Objective:
        """What the task asks in the current episode."""

    def watch(self) -> SapienWatch:
        return SapienWatch(self.world, self.objective())

    def happened(self, event: str) -> bool:
        if event not in self.events:
            return super().happened(event)
        return self.grasped() if event == "grasped" else self.lifted()


class WorldPart(Part):
    """A part that acts on its scene's current World, which each reset replaces."""

    def __init__(self, scene: WorldScene) -> None:
        self.scene = scene

    @property
    def world(self) -> World:
        return self.scene.world
