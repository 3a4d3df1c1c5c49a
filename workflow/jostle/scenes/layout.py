"""The part that reads and sets where things stand on the table. Getters read the live simulator.

Coordinates are in the world's frame, in metres, with z up. A box is an axis-aligned bounding box,
shaped (2, 3): its lowest corner, then its highest. A pose is a 4 × 4 matrix.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from jostle.scenes.scene import Array, Offers, Part

PROP_DENSITY = 500.0
"""The density of every prop, in kg/m³."""


class Prop(NamedTuple):
    """A loose object that has nothing to do with the task."""

    shape: Literal["box", "cylinder", "sphere"]
    half_size: Array
    """Half-extents along the prop's own axes. A cylinder's: (radius, radius, half its height)."""
    color: Array
    """Red, green and blue, from 0 to 1."""
    position: Array
    """The position of the prop's centre."""
    yaw: float
    """The rotation about the vertical, in radians."""


class Layout(Part, ABC):
    """The table and what is on it. The task's loose objects are offered as "object"."""

    @abstractmethod
    def table(self) -> Array:
        """The box of the table's top, on whose upper face things stand."""

    @abstractmethod
    def objects(self) -> list[str]:
        """The task's objects that can be put elsewhere. Props aren't among them."""

    @abstractmethod
    def bounds(self, name: str) -> Array:
        """The box of an object's or a prop's collision shapes, as it stands now."""

    @abstractmethod
    def pose(self, name: str) -> Array:
        """The pose of an object or a prop."""

    @abstractmethod
    def set_pose(self, name: str, pose: Array) -> None:
        """Put an object elsewhere without stepping. `Scene.at_goal` and pictures see it at once."""

    @abstractmethod
    def obstacles(self) -> list[Array]:
        """A box for each other solid thing above the table: the robot's links, and fixtures."""

    def handled(self) -> list[str]:
        """The objects that the hand needs room around. By default all of them."""
        return self.objects()

    def reserved(self) -> list[Array]:
        """Boxes that the task needs free of props, such as a goal or the path to it.

        Only x and y count. The `handled` objects get room without being listed here.
        """
        return []

    def view(self) -> Callable[[Array], bool]:
        """A test of whether a prop with a given centre would be seen, as the scene stands now.

        By default it passes everywhere, and props may stand anywhere on the table.
        """
        return lambda point: True

    @abstractmethod
    def props(self) -> list[str]:
        """The names of the props that have been added in this episode."""

    @abstractmethod
    def add_props(self, props: Sequence[Prop]) -> None:
        """Add free bodies of PROP_DENSITY, at rest, and leave all else as it is.

        They collide, show in pictures, and are gone in the next episode. They add no field to the
        observation, and change the size of none.
        """

    def offers(self) -> Offers:
        return {"object": {name: {} for name in self.objects()}}
