"""The layout of a table in SAPIEN."""

from collections.abc import Sequence

import numpy as np

from jostle.scenes.layout import PROP_DENSITY, Layout, Prop
from jostle.scenes.sapien.library import physx, sapien
from jostle.scenes.sapien.scene import WorldPart
from jostle.scenes.sapien.shapes import Shape, make_entity, upright
from jostle.scenes.sapien.world import ROOM, bounds, has_bounds, is_link, pose_matrix
from jostle.scenes.scene import Array


class SapienLayout(WorldPart, Layout):
    def table(self) -> Array:
        table = self.world.bodies["table"]
        top = table.collision_shapes[0]
        centre = (table.entity.pose * top.local_pose).p
        return np.array([centre - top.half_size, centre + top.half_size], dtype=float)

    def objects(self) -> list[str]:
        return [
            name
            for name, body in self.world.bodies.items()
            if self.world.is_movable(body) and name not in self.world.props and self._boxes(name)
        ]

    def bounds(self, name: str) -> Array:
        boxes = np.array(self._boxes(name))
        return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])

    def _boxes(self, name: str) -> list[Array]:
        body = self.world.bodies[name]
        pieces = body.articulation.links if is_link(body) else [body]
        return [bounds(piece) for piece in pieces if has_bounds(piece)]

    def pose(self, name: str) -> Array:
        return pose_matrix(self.world.bodies[name].entity.pose)

    def set_pose(self, name: str, pose: Array) -> None:
        self.world.place(name, sapien.Pose(pose))

    def obstacles(self) -> list[Array]:
        return [
            bounds(body)
            for body in self.world.bodies.values()
            if has_bounds(body) and (self.world.in_robot(body) or ROOM.get(body.name) == "wall")
        ]

    def reserved(self) -> list[Array]:
        return self.scene.reserved()

    def props(self) -> list[str]:
        return list(self.world.props)

    def add_props(self, props: Sequence[Prop]) -> None:
        world = self.world
        for prop in props:
            name, body = f"prop_{len(world.props)}", physx.PhysxRigidDynamicComponent()
            # A material's colour is linear, and the renderer brightens it by this gamma.
            shape = Shape(prop.shape, list(prop.half_size), list(prop.color**2.2))
            entity = make_entity(
                name, body, [shape], world.usual_friction, PROP_DENSITY, bool(world.cameras)
            )
            entity.pose = upright(list(prop.position), prop.yaw)
            world.scene.add_entity(entity)
            world.bodies[name] = body
            world.props.append(name)
