"""The parts that physical effects act on. Getters read the live simulator."""

from abc import ABC, abstractmethod

from jostle.scenes.scene import Array, Part


class Actuators(Part, ABC):
    """The robot's actuators, offered under the kind "actuator".

    The boolean traits `force_limit` and `control_limit` say which limits an actuator has.
    """

    @abstractmethod
    def force_range(self, actuator: str) -> Array: ...

    @abstractmethod
    def scale_force_range(self, actuator: str, factor: float) -> None: ...

    @abstractmethod
    def control_range(self, actuator: str) -> Array: ...

    @abstractmethod
    def scale_control_range(self, actuator: str, factor: float) -> None: ...


class Bodies(Part, ABC):
    """Rigid bodies and joints, offered as "body" and "joint". Vectors are in the world's frame.

    A body's traits: `axes`, the orthonormal directions along which it can be put elsewhere, and
    the booleans `dynamic` (forces move it), `collides` and `damped`. A joint has only `damped`.
    """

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
        """The sliding friction of each of the body's surfaces."""

    @abstractmethod
    def scale_friction(self, body: str, factor: float) -> None:
        """Scale the friction of every contact that the body makes, whatever it touches."""

    @abstractmethod
    def damping(self, body_or_joint: str) -> Array: ...

    @abstractmethod
    def scale_damping(self, body_or_joint: str, factor: float) -> None: ...
