"""The parts that physical effects act on. Getters read the live simulator."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from jostle.scenes.scene import Array, Part

NO_CAP = np.array([-np.inf, np.inf])


class Actuators(Part, ABC):
    """The robot's actuators, offered under the kind "actuator".

    The boolean traits `force_limit` and `control_limit` say which limits an actuator has.
    Optional ones: `position` (its control is a position to go to), and those of `cap_traits`.
    """

    @abstractmethod
    def force_range(self, actuator: str) -> Array: ...

    @abstractmethod
    def scale_force_range(self, actuator: str, factor: float) -> None: ...

    @abstractmethod
    def control_range(self, actuator: str) -> Array: ...

    @abstractmethod
    def scale_control_range(self, actuator: str, factor: float) -> None: ...

    def force_cap(self, actuator: str) -> Array:
        """The range that all other limits leave to the force. Beyond it, `force_range` is moot."""
        return NO_CAP

    def control_cap(self, actuator: str) -> Array:
        """The range beyond which a larger control changes nothing, because of other limits."""
        return NO_CAP

    def cap_traits(self, actuator: str) -> dict[str, Any]:
        """The traits `force_cap` and `control_cap`, each as [range, cap], where there is a cap."""
        limits = {
            "force_cap": np.array([self.force_range(actuator), self.force_cap(actuator)]),
            "control_cap": np.array([self.control_range(actuator), self.control_cap(actuator)]),
        }
        return {trait: pair.tolist() for trait, pair in limits.items() if np.isfinite(pair).all()}


class Bodies(Part, ABC):
    """Rigid bodies and joints, offered as "body" and "joint". Vectors are in the world's frame.

    A body's traits: `axes`, the orthonormal directions along which it can be put elsewhere, and
    the booleans `dynamic` (forces move it), `collides` and `damped`. A joint has only `damped`.

    These traits are optional:

    - `travels`, `turns`: the directions along and about which forces can move it, in any posture.
    - `on_a_line`: whether it now lacks some horizontal direction of travel.
    - `frictionless`: whether no contact that it can make has friction.
    - `borrows_friction`: whether its contacts have friction, although its own surfaces have none.
    """

    def axes(self, body: str) -> Array:
        """The directions along which `move` can put a body elsewhere, as rows."""
        return np.reshape(self.offers()["body"][body]["axes"], (-1, 3))

    def parent(self, body: str) -> str | None:
        """The body that this one is mounted on or jointed to. By default, each stands alone."""
        return None

    def jacobian(self, body: str) -> Array:
        """The body's Jacobian, as `scenes.mobility` describes it. By default, a free body's."""
        return np.eye(6)

    @abstractmethod
    def position(self, body: str) -> Array: ...

    @abstractmethod
    def move(self, body: str, delta: Array) -> None: ...

    @abstractmethod
    def velocity(self, body: str) -> Array:
        """The linear velocity of the centre of mass."""

    @abstractmethod
    def push(self, body: str, impulse: Array) -> None:
        """Apply an impulse, in N·s, at the centre of mass."""

    @abstractmethod
    def wrench(self, body: str) -> Array: ...

    @abstractmethod
    def set_wrench(self, body: str, wrench: Array) -> None:
        """Assign the force and the torque that act on the body from now on."""

    @abstractmethod
    def mass(self, body: str) -> float: ...

    @abstractmethod
    def scale_mass(self, body: str, factor: float) -> None:
        """Scale the mass and, with it, the inertia."""

    @abstractmethod
    def friction(self, body: str) -> Array:
        """The sliding friction that acts in the contacts of each of the body's surfaces."""

    @abstractmethod
    def scale_friction(self, body: str, factor: float) -> None:
        """Scale the friction of every contact that the body makes, whatever it touches."""

    @abstractmethod
    def damping(self, body_or_joint: str) -> Array: ...

    @abstractmethod
    def scale_damping(self, body_or_joint: str, factor: float) -> None: ...
