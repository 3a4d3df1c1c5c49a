"""SAPIEN's rigid bodies and links."""

from typing import Any

import numpy as np

from jostle.scenes.mobility import mobility_traits
from jostle.scenes.physics import Bodies
from jostle.scenes.sapien.actuators import set_drive
from jostle.scenes.sapien.library import physx, sapien
from jostle.scenes.sapien.scene import WorldPart
from jostle.scenes.sapien.world import is_free, is_link, moving_joints, pose_matrix
from jostle.scenes.scene import Array, Offers


class SapienBodies(WorldPart, Bodies):
    def offers(self) -> Offers:
        return {
            "body": {name: self._traits(name) for name in self.world.bodies},
            "joint": {
                name: {"damped": joint.damping > 0} for name, joint in self.world.joints.items()
            },
        }

    def _traits(self, name: str) -> dict[str, Any]:
        body = self.world.bodies[name]
        traits = mobility_traits(self.jacobian(name)) | {
            "axes": np.eye(3).tolist(),
            "dynamic": is_free(body) or (is_link(body) and bool(moving_joints(body))),
            "collides": bool(body.collision_shapes),
            "damped": bool(self.damping(name).any()),
        }
        if not self.world.is_movable(body):
            reason = "its joints place it" if is_link(body) else "it is part of the room"
            traits |= {"axes": [], "pinned_by": reason}
        return traits

    def axes(self, body: str) -> Array:
        return np.eye(3)

    def parent(self, body: str) -> str | None:
        found = self.world.bodies[body]
        above = found.parent if is_link(found) else None
        return next((name for name, each in self.world.bodies.items() if each is above), None)

    def jacobian(self, body: str) -> Array:
        found = self.world.bodies[body]
        if is_link(found):
            return np.vstack(_jacobians(found))
        return np.eye(6)[:, ~np.array(found.locked_motion_axes)] if is_free(found) else np.eye(6, 0)

    def position(self, body: str) -> Array:
        return np.array(self.world.bodies[body].entity.pose.p, dtype=float)

    def move(self, body: str, delta: Array) -> None:
        pose = self.world.bodies[body].entity.pose
        self.world.place(body, sapien.Pose(pose.p + delta, pose.q))

    def velocity(self, body: str) -> Array:
        return np.array(self.world.bodies[body].linear_velocity, dtype=float)

    def push(self, body: str, impulse: Array) -> None:
        pushed = self.world.bodies[body]
        if is_link(pushed):
            articulation = pushed.articulation
            torques = _jacobians(pushed)[0].T @ impulse
            articulation.qvel = articulation.qvel + np.linalg.solve(_inertia(articulation), torques)
        else:
            pushed.linear_velocity = pushed.linear_velocity + impulse / pushed.mass
        self.world.wake()

    def wrench(self, body: str) -> Array:
        return self.world.wrenches.get(body, np.zeros(6)).copy()

    def set_wrench(self, body: str, wrench: Array) -> None:
        self.world.wrenches[body] = np.array(wrench, dtype=float)

    def mass(self, body: str) -> float:
        return float(self.world.bodies[body].mass)

    def scale_mass(self, body: str, factor: float) -> None:
        scaled = self.world.bodies[body]
        # Setting the mass may rescale the inertia, so read both first.
        scaled.mass, scaled.inertia = scaled.mass * factor, scaled.inertia * factor
        self.world.wake()

    def friction(self, body: str) -> Array:
        """Each shape's friction against the table: in PhysX, the mean of both surfaces' values."""
        shapes = self.world.bodies[body].collision_shapes
        own = np.array([shape.physical_material.dynamic_friction for shape in shapes])
        return np.array((own + self.world.usual_friction) / 2)

    def scale_friction(self, body: str, factor: float) -> None:
        """Scale the contacts' mean. A shape's own value may turn negative, which PhysX accepts."""
        other = self.world.usual_friction
        for shape in self.world.bodies[body].collision_shapes:
            old = shape.physical_material
            static, dynamic = (
                factor * (own + other) - other
                for own in (old.static_friction, old.dynamic_friction)
            )
            # Bodies share materials, so this one gets its own. The constructor refuses negatives.
            material = physx.PhysxMaterial(0, 0, old.restitution)
            material.static_friction, material.dynamic_friction = static, dynamic
            shape.physical_material = material
        total = self.world.friction_factors.pop(body, 1) * factor
        if not np.isclose(total, 1):
            self.world.friction_factors[body] = total
        self.world.wake()

    def damping(self, body_or_joint: str) -> Array:
        """The damping of a joint's drive, or a free body's linear and angular damping."""
        if joint := self._joint(body_or_joint):
            return np.array([joint.damping])
        body = self.world.bodies[body_or_joint]
        return np.array([body.linear_damping, body.angular_damping] if is_free(body) else [])

    def scale_damping(self, body_or_joint: str, factor: float) -> None:
        if joint := self._joint(body_or_joint):
            set_drive(joint, damping=joint.damping * factor)
        else:
            self.world.bodies[body_or_joint].linear_damping *= factor
            self.world.bodies[body_or_joint].angular_damping *= factor

    def _joint(self, body_or_joint: str) -> Any:
        body: Any = self.world.bodies.get(body_or_joint)
        if is_link(body) and body.joint.dof:
            return body.joint
        return self.world.joints.get(body_or_joint)


def _jacobians(link: Any) -> tuple[Array, Array]:
    """The linear and the angular Jacobian of a link's centre of mass."""
    joints = link.articulation.active_joints
    centre = (link.entity.pose * link.cmass_local_pose).p
    linear, angular = np.zeros((2, 3, len(joints)))
    for joint in moving_joints(link):
        frame = pose_matrix(joint.child_link.entity.pose * joint.pose_in_child)
        axis, column = frame[:3, 0], joints.index(joint)
        if joint.type == "prismatic":
            linear[:, column] = axis
        else:
            linear[:, column] = np.cross(axis, centre - frame[:3, 3])
            angular[:, column] = axis
    return linear, angular


def _inertia(articulation: Any) -> Array:
    """The mass matrix. PhysX gives a link no impulse, so `push` works out what one does."""
    matrix = np.diag([float(joint.armature[0]) for joint in articulation.active_joints])
    for link in articulation.links:
        linear, angular = _jacobians(link)
        spin = pose_matrix(link.entity.pose * link.cmass_local_pose)[:3, :3].T @ angular
        matrix += link.mass * linear.T @ linear + spin.T @ np.diag(link.inertia) @ spin
    return matrix
