"""One episode's SAPIEN scene, with its bodies, joints and cameras by name."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from jostle.errors import JostleError
from jostle.scenes.sapien.library import physx
from jostle.scenes.scene import Array

ROOM = {"table": "table", "wall": "wall", "floor": "floor", "ground": "floor"}
"""The names of the bodies that make up the room, and the role of each."""


class Finger(NamedTuple):
    joint: Any
    shut: float
    open: float

    def position(self, opening: float) -> float:
        return self.shut + opening * (self.open - self.shut)


class Arm(NamedTuple):
    joints: Sequence[Any]
    fingers: Sequence[Finger]

    def angles(self) -> Array:
        return joint_positions(self.joints)

    def opening(self) -> float:
        """The measured opening, from 0 to 1. A mean, so a sideways push on the fingers cancels."""
        positions = joint_positions([finger.joint for finger in self.fingers])
        shut, wide = np.array([finger[1:] for finger in self.fingers]).T
        return float(np.clip(np.mean((positions - shut) / (wide - shut)), 0, 1))


class World:
    """One episode's scene. It replaces `scene.step`, so that effects act whoever steps it."""

    def __init__(self, scene: Any, arms: dict[str, Arm], cameras: dict[str, Any]) -> None:
        self.scene = scene
        self.arms = arms
        self.cameras = cameras
        self.physics = scene.physx_system
        self.articulations = scene.get_all_articulations()
        self.robots = [
            articulation
            for articulation in self.articulations
            if any(arm.joints[0] in articulation.active_joints for arm in arms.values())
        ]
        found = (e.find_component_by_type(physx.PhysxRigidBaseComponent) for e in scene.entities)
        self.bodies = by_name(
            (self.name_of(body.entity), body) for body in found if body is not None
        )
        joints = (joint for each in self.articulations for joint in each.active_joints)
        self.joints = by_name((self.name_of(joint), joint) for joint in joints)
        self.usual_friction = self._usual_friction()
        self.props: list[str] = []
        self.wrenches: dict[str, Array] = {}
        self.control_ranges: dict[str, Array] = {}
        """Ranges of the drives' targets, for the joints whose range an effect has scaled."""
        self.friction_factors: dict[str, float] = {}
        """The total friction factor of each body whose friction is scaled now."""
        scene.step = self.step

    def name_of(self, thing: Any) -> str:
        """The name that perturbations know an entity or a joint by, unless it occurs twice."""
        return str(thing.name)

    def _usual_friction(self) -> float:
        return float(self.bodies["table"].collision_shapes[0].physical_material.dynamic_friction)

    def step(self) -> None:
        """One substep. PhysX forgets a force after each, and has no range for a drive's target."""
        for name, wrench in self.wrenches.items():
            self.bodies[name].add_force_torque(wrench[:3], wrench[3:])
        for name, (low, high) in self.control_ranges.items():
            joint = self.joints[name]
            target = float(joint.drive_target[0])
            if not low <= target <= high:
                joint.set_drive_target(min(max(target, low), high))
                joint.set_drive_velocity_target(0.0)
        self.physics.step()
        if len(self.friction_factors) > 1:
            self._refuse_doubly_scaled_contacts()

    def _refuse_doubly_scaled_contacts(self) -> None:
        """Raise if two scaled bodies touch: no pair of values gives every contact its mean."""
        scaled = [self.bodies[name] for name in self.friction_factors]
        for one, other in self._touching():
            same_robot = is_link(one) and is_link(other) and one.articulation == other.articulation
            if one in scaled and other in scaled and not same_robot:
                raise JostleError(
                    f"'{self.name_of(one.entity)}' touched '{self.name_of(other.entity)}' while "
                    "the friction of both was scaled, which SAPIEN can't simulate. Scale only one "
                    "of the two."
                )

    def _touching(self) -> Iterator[list[Any]]:
        """The pairs of bodies that pressed on each other in the last substep."""
        for contact in self.physics.get_contacts():
            if any(point.impulse.any() for point in contact.points):
                yield contact.bodies

    def close(self) -> None:
        """Break the cycle through `scene.step`, so that the scene is freed at once."""
        del self.scene.step

    def state(self) -> Array:
        values = [np.r_[each.qpos, each.qvel] for each in self.articulations]
        for body in self.bodies.values():
            if not is_link(body) or body.is_root:
                values.append(pose_vector(body))
            if is_free(body):
                values += [body.linear_velocity, body.angular_velocity]
        return np.concatenate(values, dtype=np.float64)

    def in_robot(self, body: Any) -> bool:
        return is_link(body) and body.articulation in self.robots

    def is_movable(self, body: Any) -> bool:
        """Whether a body can be put elsewhere. The room, the robot and inner links can't."""
        if is_link(body):
            return body.is_root and not self.in_robot(body)
        return self.name_of(body.entity) not in ROOM

    def place(self, name: str, pose: Any) -> None:
        body = self.bodies[name]
        if is_link(body):
            body.articulation.set_root_pose(pose)
        else:
            body.entity.pose = pose
        self.wake()

    def wake(self) -> None:
        """Wake every body. One asleep wouldn't notice that it, or its support, has changed."""
        for body in self.bodies.values():
            if is_free(body) or (is_link(body) and body.is_root):
                body.wake_up()

    def holders(self, body: Any) -> list[str]:
        """The arms that pressed on a body with every finger in the last substep."""
        pressing = [other for pair in self._touching() if body in pair for other in pair]
        return [
            name
            for name, arm in self.arms.items()
            if all(finger.joint.child_link in pressing for finger in arm.fingers)
        ]


def by_name(named: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A dict with unique names. SAPIEN allows repeats, so a second `name` becomes `name_2`."""
    unique: dict[str, Any] = {}
    for given, thing in named:
        name = stem = given or "unnamed"
        count = 1
        while name in unique:
            count += 1
            name = f"{stem}_{count}"
        unique[name] = thing
    return unique


def is_link(body: Any) -> bool:
    return isinstance(body, physx.PhysxArticulationLinkComponent)


def is_free(body: Any) -> bool:
    return isinstance(body, physx.PhysxRigidDynamicComponent) and not body.kinematic


def moving_joints(link: Any) -> list[Any]:
    """The joints that move a link, from its own to the one nearest the root."""
    joints = []
    while not link.is_root:
        if link.joint.dof:
            joints.append(link.joint)
        link = link.parent
    return joints


def joint_positions(joints: Sequence[Any]) -> Array:
    articulation = joints[0].child_link.articulation
    active = articulation.active_joints
    return np.array(articulation.qpos[[active.index(joint) for joint in joints]], dtype=float)


def pose_vector(body: Any) -> Array:
    """A body's position (x, y, z) followed by its quaternion (w, x, y, z)."""
    pose = body.entity.pose
    return np.concatenate([pose.p, pose.q], dtype=np.float64)


def pose_matrix(pose: Any) -> Array:
    return np.array(pose.to_transformation_matrix(), dtype=float)


def has_bounds(body: Any) -> bool:
    shapes = body.collision_shapes
    return bool(shapes) and not isinstance(shapes[0], physx.PhysxCollisionShapePlane)


def bounds(body: Any) -> Array:
    return np.array(body.compute_global_aabb_tight(), dtype=float)
