"""The table, the wall, the floor, the lights and the cameras."""

import functools
from typing import Any

import numpy as np

from jostle.scenes.sapien.library import physx, render, sapien
from jostle.scenes.sapien.materials import make_texture
from jostle.scenes.sapien.shapes import Shape, make_entity, paint
from jostle.scenes.sapien.tabletop.geometry import CAMERAS, TABLE_HEIGHT
from jostle.scenes.sapien.vulkan import lean_shaders
from jostle.scenes.sapien.world import Arm
from jostle.scenes.scene import Picture

FRICTION = 0.8
"""The friction of every surface. With one value, scaling a body scales all its contacts alike."""
TABLE_HALF_SIZE = (0.6, 0.36, 0.02)
WALL_DISTANCE = 1.9


def add_room(scene: Any, visible: bool) -> None:
    top = Shape("box", TABLE_HALF_SIZE, (0.42, 0.39, 0.35), (0, 0, TABLE_HEIGHT - 0.02))
    legs = [
        Shape("box", (0.025, 0.025, 0.35), (0.1, 0.1, 0.1), (x, y, 0.35), solid=False)
        for x in (-0.55, 0.55)
        for y in (-0.31, 0.31)
    ]
    floor = Shape("box", (4, 4, 0.05), (), (0, 0, -0.05))
    wall = Shape("box", (4, 0.05, 1.5), (), (0, WALL_DISTANCE + 0.05, 1.5))
    fixed = physx.PhysxRigidStaticComponent
    scene.add_entity(make_entity("table", fixed(), [top, *legs], FRICTION, 1, visible))
    for name, shape, corner, up, tiles in (
        ("floor", floor, (-4, -4, 0), (0, 8, 0), _tiles((128, 126, 122), 2, 2)),
        ("wall", wall, (-4, WALL_DISTANCE, 0), (0, 0, 3), _tiles((196, 192, 184), 1, 2)),
    ):
        entity = make_entity(name, fixed(), [shape], FRICTION, 1, visible=False)
        if visible:
            entity.add_component(_sheet(corner, (8, 0, 0), up, tiles))
        scene.add_entity(entity)


def add_lights(scene: Any) -> None:
    scene.ambient_light = [0.25] * 3
    sun = scene.add_directional_light(
        [0.35, 0.45, -1],
        [1.6] * 3,
        position=[0, 0, TABLE_HEIGHT],
        shadow_scale=1.2,
        shadow_near=-1.2,
        shadow_far=6,
        shadow_map_size=1024,
    )
    sun.entity.name = "sun"
    for name, x in (("left_lamp", -1), ("right_lamp", 1)):
        scene.add_point_light([x, -0.3, 1.9], [1.5] * 3).entity.name = name


def add_camera(scene: Any, arms: dict[str, Arm], name: str, width: int, height: int) -> Any:
    lens = CAMERAS[name]
    camera = render.RenderCameraComponent(width, height, lean_shaders())
    camera.name, camera.near, camera.far = name, 0.01, 12
    camera.set_fovy(lens.fovy)
    camera.local_pose = sapien.Pose(lens.pose)
    if lens.arm:
        arms[lens.arm].joints[-1].child_link.entity.add_component(camera)
    else:
        scene.add_entity(sapien.Entity().add_component(camera))
    return camera


@functools.cache
def _tiles(color: tuple[int, int, int], rows: int, columns: int) -> Picture:
    """A square metre of tiles with darker seams."""
    picture = np.full((64, 64, 3), color, dtype=float)
    picture[:: 64 // rows] = picture[:, :: 64 // columns] = 0.8 * np.array(color)
    return picture.astype(np.uint8)


def _sheet(
    corner: tuple[float, ...], across: tuple[float, ...], up: tuple[float, ...], tiles: Picture
) -> Any:
    """A rectangle whose texture repeats every metre. SAPIEN's boxes stretch theirs."""
    sides = np.array([across, up], dtype=float)
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    normal = np.cross(*sides)
    material = paint((1, 1, 1))
    material.base_color_texture = make_texture(tiles)
    mesh = render.RenderShapeTriangleMesh(
        (corner + corners @ sides).astype(np.float32),
        np.array([(0, 1, 2), (0, 2, 3)], dtype=np.uint32),
        np.tile(normal / np.linalg.norm(normal), (4, 1)).astype(np.float32),
        (corners * np.linalg.norm(sides, axis=1)).astype(np.float32),
        material,
    )
    return render.RenderBodyComponent().attach(mesh)
