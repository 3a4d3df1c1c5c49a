"""Where each task's objects start, what it asks, and when it is done."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from jostle.scenes.handling import (
    GRASPED,
    IN_BOTH_HANDS,
    LIFTED,
    PICKING,
    REACHED,
    Goal,
    Objective,
    is_over,
)
from jostle.scenes.sapien.tabletop.geometry import TABLE_HEIGHT
from jostle.scenes.sapien.tabletop.things import THINGS
from jostle.scenes.sapien.world import World, pose_matrix
from jostle.scenes.scene import Array

LIFT = 0.08


class Region(NamedTuple):
    """The ranges that an object's start is drawn from."""

    x: tuple[float, float]
    y: tuple[float, float] = (-0.08, 0.08)
    yaw: tuple[float, float] = (-0.5, 0.5)


class Task(ABC):
    """One episode of a task."""

    regions: ClassVar[dict[str, Region]]
    targets: ClassVar[tuple[str, ...]]
    """The objects that the robot may be asked to take."""
    instruction: ClassVar[str]
    step_limit: ClassVar[int]
    milestones: ClassVar[tuple[str, ...]] = PICKING
    equipment: ClassVar[tuple[str, ...]] = ()
    """The task's objects besides the target."""
    mirrored: ClassVar[bool] = False
    """Whether half of the episodes swap left and right."""

    def __init__(self, world: World, target: str) -> None:
        self.world = world
        self.target = target

    @abstractmethod
    def solved(self) -> bool: ...

    def goals(self) -> list[Goal]:
        """The milestones that the task judges itself."""
        return []

    def objective(self) -> Objective:
        return Objective(
            [self.target], self.milestones, self.goals(), self.equipment, table_height=TABLE_HEIGHT
        )

    def watch(self) -> None:  # noqa: B027 (optional)
        """Update what the task tracks over time. Called after each step."""

    def pose(self, name: str) -> Array:
        return pose_matrix(self.world.bodies[name].entity.pose)

    def height(self) -> float:
        """The target's height above its resting place on the table."""
        resting = TABLE_HEIGHT + THINGS[self.target].half_size[2]
        return float(self.world.bodies[self.target].entity.pose.p[2] - resting)

    def holders(self) -> list[str]:
        return self.world.holders(self.world.bodies[self.target])


class PickObject(Task):
    """The object that the instruction names is held in the air."""

    targets = ("brick", "can", "sponge")
    regions = dict.fromkeys(targets, Region((-0.27, 0.27)))
    instruction = "Pick up the {target}."
    step_limit = 90

    def solved(self) -> bool:
        return self.height() > LIFT and bool(self.holders())


class PlaceBlock(Task):
    """The block rests on the mat, and has been let go."""

    targets = ("block",)
    regions = {"block": Region((0.14, 0.3)), "mat": Region((-0.02, 0.06), yaw=(0, 0))}
    instruction = "Put the block on the mat."
    step_limit = 120
    milestones = (*PICKING, "placed")
    equipment = ("mat",)
    mirrored = True

    def goals(self) -> list[Goal]:
        def is_near() -> bool:
            return is_over(*(self.world.bodies[name].entity.pose.p for name in ("block", "mat")))

        return [Goal("placed", self.solved, "block", is_near)]

    def solved(self) -> bool:
        offset = (self.pose("block") - self.pose("mat"))[:3, 3]
        speed = np.linalg.norm(self.world.bodies["block"].linear_velocity)
        on_mat = np.hypot(*offset[:2]) < 0.035 and 0 < offset[2] < 0.035 and speed < 0.02
        return bool(on_mat) and not self.holders()


class HandOver(Task):
    """The baton has passed from the left hand to the right without being put down."""

    targets = ("baton",)
    regions = {"baton": Region((-0.24, -0.12), yaw=(-0.3, 0.3))}
    instruction = "Hand the baton over from the left arm to the right arm."
    step_limit = 130
    milestones = (*PICKING, "handed over")
    from_left = False

    def goals(self) -> list[Goal]:
        return [Goal("handed over", self.solved, "baton")]

    def watch(self) -> None:
        aloft = self.height() > LIFT / 4
        self.from_left = aloft and (self.from_left or self.holders() == ["left"])

    def solved(self) -> bool:
        return self.from_left and self.height() > LIFT and self.holders() == ["right"]


class LiftPot(Task):
    """Both hands hold the pot in the air, within 15° of level."""

    targets = ("pot",)
    regions = {"pot": Region((-0.07, 0.07), (-0.06, 0.06), (-0.3, 0.3))}
    instruction = "Lift the pot with both arms."
    step_limit = 90
    milestones = (REACHED, GRASPED, IN_BOTH_HANDS, LIFTED)

    def solved(self) -> bool:
        level = self.pose("pot")[2, 2] > np.cos(np.radians(15))
        return self.height() > LIFT and bool(level) and len(self.holders()) == 2


TASKS: dict[str, type[Task]] = {
    "pick_object": PickObject,
    "place_block": PlaceBlock,
    "hand_over": HandOver,
    "lift_pot": LiftPot,
}
