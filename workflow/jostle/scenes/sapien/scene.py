"""What the scenes on SAPIEN have in common."""

from abc import ABC, abstractmethod

import numpy as np

from jostle.scenes.sapien.world import World
from jostle.scenes.scene import Array, Part, Picture, Scene

LIFTED = 0.02
"""In metres."""


class SapienScene(Scene, ABC):
    """Builds a new World for each episode, since one that PhysX has stepped never repeats."""

    world: World
    events = ("grasped", "lifted")
    ray_traced = False
    """SAPIEN's ray tracer casts every light's shadows, whatever the light says."""

    @abstractmethod
    def grasped(self) -> bool: ...

    @abstractmethod
    def lifted(self) -> bool: ...

    def happened(self, event: str) -> bool:
        if event not in self.events:
            return super().happened(event)
        return self.grasped() if event == "grasped" else self.lifted()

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


class WorldPart(Part):
    """A part that outlives the worlds that it acts on."""

    def __init__(self, scene: SapienScene) -> None:
        self.scene = scene

    @property
    def world(self) -> World:
        return self.scene.world
