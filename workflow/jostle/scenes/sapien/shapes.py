"""Bodies made of boxes, cylinders and spheres. SAPIEN's own builders always need Vulkan."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jostle.scenes.sapien.library import physx, render, sapien

X_TO_Z = (0.5**0.5, 0.0, -(0.5**0.5), 0.0)
"""The quaternion that turns x, along which SAPIEN lays cylinders and joints, to z."""


class Shape(NamedTuple):
    kind: str
    """"box", "sphere", or "cylinder", which stands upright."""
    half_size: Sequence[float]
    color: Sequence[float]
    centre: Sequence[float] = (0.0, 0.0, 0.0)
    solid: bool = True


def make_entity(
    name: str, body: Any, shapes: Sequence[Shape], friction: float, density: float, visible: bool
) -> Any:
    """Give a PhysX component its shapes, and an entity to live in."""
    entity = sapien.Entity()
    entity.name = body.name = name
    material = physx.PhysxMaterial(friction, friction, 0.0)
    for shape in shapes:
        if shape.solid:
            collider = _primitive(physx, "PhysxCollisionShape", shape, material)
            collider.density = density
            body.attach(collider)
    entity.add_component(body)
    if visible:
        looks = render.RenderBodyComponent()
        for shape in shapes:
            looks.attach(_primitive(render, "RenderShape", shape, paint(shape.color)))
        entity.add_component(looks)
    return entity


def paint(color: Sequence[float]) -> Any:
    return render.RenderMaterial(base_color=[*color, 1.0], specular=0.5, roughness=0.7)


def upright(position: Sequence[float], yaw: float) -> Any:
    return sapien.Pose(position, [np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)])


def _primitive(module: Any, family: str, shape: Shape, material: Any) -> Any:
    radius, _, half_height = shape.half_size
    sizes: dict[str, list[Any]] = {
        "box": [list(shape.half_size)],
        "sphere": [radius],
        "cylinder": [radius, half_height],
    }
    primitive = getattr(module, family + shape.kind.title())(*sizes[shape.kind], material)
    turn = X_TO_Z if shape.kind == "cylinder" else (1, 0, 0, 0)
    primitive.local_pose = sapien.Pose(shape.centre, turn)
    return primitive
