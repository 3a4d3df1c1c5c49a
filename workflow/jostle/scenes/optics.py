"""The parts that visual effects act on. Getters read the live simulator.

Vectors are in the world's frame, in metres, with z up. A change shows in the very next picture,
and leaves the physics as it was. A scene that has no cameras offers none of these parts.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

from jostle.scenes.scene import Array, Offers, Part, Picture

ROLES = ("wall", "floor", "table", "object")


class Light(NamedTuple):
    color: Array
    """Red, green and blue, in the renderer's own scale, where 0 is off. It may exceed 1."""
    direction: Array | None
    """The unit vector along which the light shines. None if it can't turn, like a point light."""
    shadows: bool | None
    """Whether the light casts shadows. None if they can't be switched."""


class Lights(Part, ABC):
    """The scene's lights, except for the ambient one."""

    @abstractmethod
    def lights(self) -> dict[str, Light]:
        """The lights by name. Setting a light changes neither its name nor the order."""

    @abstractmethod
    def set_light(self, name: str, light: Light) -> None: ...

    def offers(self) -> Offers:
        traits = {
            name: {"turns": light.direction is not None, "shadows": light.shadows is not None}
            for name, light in self.lights().items()
        }
        return {"light": traits}


class Cameras(Part, ABC):
    """The cameras that the scene's `cameras` key lists.

    A pose is a 4 × 4 matrix. Its columns are the camera's forward, left and up directions, as in
    an upright picture, and its position.
    """

    @abstractmethod
    def names(self) -> list[str]:
        """The cameras' names. The main camera, which overlooks the workspace, comes first."""

    @abstractmethod
    def pose(self, camera: str) -> Array: ...

    @abstractmethod
    def set_pose(self, camera: str, pose: Array) -> None:
        """Move a camera. One that is mounted on the robot keeps its new offset from the link."""

    @abstractmethod
    def subject(self) -> Array:
        """The middle of the workspace, such as the centre of the table's top.

        A camera approaches and orbits the point of its line of sight that is nearest to this.
        """

    def offers(self) -> Offers:
        return {"camera": {name: {} for name in self.names()}}


class Finish(NamedTuple):
    """How a surface reflects. A renderer that lacks a quantity stores it in the nearest it has."""

    specular: float
    """The strength of highlights: 0 has none and 0.5 is ordinary. It may exceed 1."""
    roughness: float
    """From 0, a mirror, to 1, matt."""
    metallic: float
    """From 0 to 1."""


class Materials(Part, ABC):
    """The look of named surfaces. Changing a surface changes none that has another role."""

    top_role = "table"
    """The role of what the task's objects stand on."""

    @abstractmethod
    def surfaces(self, role: str) -> list[str]:
        """The visible surfaces in one of ROLES, which may be none.

        "table" is the table's top. "object" is whatever has no other role, the robot included.
        """

    @abstractmethod
    def finish(self, surface: str) -> Finish: ...

    @abstractmethod
    def set_finish(self, surface: str, finish: Finish) -> None: ...

    @abstractmethod
    def color(self, surface: str) -> Array:
        """The mean red, green and blue of the surface, its texture included, from 0 to 1."""

    @abstractmethod
    def tint(self, surface: str, factors: Array) -> None:
        """Multiply red, green and blue, of the texture too if there is one. Each saturates at 1."""

    @abstractmethod
    def set_texture(self, surface: str, texture: Picture) -> None:
        """Replace the colour and the texture with a square RGB picture that tiles.

        One tile should span about a metre.
        """

    def tops(self) -> list[str]:
        """The surfaces of the table's top, or of what stands in for it."""
        return self.surfaces(self.top_role)

    def offers(self) -> Offers:
        surfaces = {role: self.surfaces(role) for role in ROLES} | {"table": self.tops()}
        return {"surface": {role: {} for role in ROLES if surfaces[role]}}
