"""The robot's posture. Every getter reads the simulator, never a copy."""

from abc import ABC, abstractmethod

from jostle.scenes.scene import Array, Offers, Part


class Arms(Part, ABC):
    """Offers "arm" names.

    A setter acts without stepping, and shows in the very next observation. It moves the
    controller's target too, so that the robot stays there under `Scene.idle_action`.
    """

    @abstractmethod
    def names(self) -> list[str]: ...

    @abstractmethod
    def angles(self, arm: str) -> Array:
        """Of the arm's joints, in radians. The gripper's aren't among them."""

    @abstractmethod
    def limits(self, arm: str) -> Array:
        """Shaped (joints, 2): the least and the greatest angle, infinite where there is none."""

    @abstractmethod
    def set_angles(self, arm: str, angles: Array) -> None: ...

    @abstractmethod
    def opening(self, arm: str) -> float | None:
        """Of the gripper, from 0 (shut) to 1 (wide open). None if the arm has no gripper."""

    @abstractmethod
    def set_opening(self, arm: str, opening: float) -> None: ...

    @abstractmethod
    def collides(self) -> bool:
        """Whether a moving link is now inside the table, an object or another arm.

        It must not step. It may err towards True, as a test of bounding boxes does, provided that
        it is False in the robot's usual start.
        """

    def offers(self) -> Offers:
        return {"arm": {name: {} for name in self.names()}}
