"""The part that reads and sets the robot's posture. Getters read the live simulator."""

from abc import ABC, abstractmethod

from jostle.scenes.scene import Array, Offers, Part


class Arms(Part, ABC):
    """The robot's arms and grippers, offered under the kind "arm".

    A setter acts without stepping, and shows in the very next observation. It moves the
    controller's target too, so that the robot stays there under `Scene.idle_action`.
    """

    @abstractmethod
    def names(self) -> list[str]: ...

    @abstractmethod
    def angles(self, arm: str) -> Array:
        """The arm's joint angles in radians, without the gripper's joints."""

    @abstractmethod
    def limits(self, arm: str) -> Array:
        """Each joint's lowest and highest angle, shaped (joints, 2). Infinite if unlimited."""

    @abstractmethod
    def set_angles(self, arm: str, angles: Array) -> None: ...

    @abstractmethod
    def opening(self, arm: str) -> float | None:
        """The gripper's opening, from 0 (shut) to 1 (wide open). None without a gripper."""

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
