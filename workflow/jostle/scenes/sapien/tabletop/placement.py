"""Putting a task's objects on the table."""

import itertools
import math
from typing import Any

import numpy as np

from jostle.errors import JostleError
from jostle.scenes.sapien.library import physx
from jostle.scenes.sapien.shapes import Shape, make_entity, upright
from jostle.scenes.sapien.tabletop.geometry import BASES, TABLE_HEIGHT
from jostle.scenes.sapien.tabletop.room import FRICTION, TABLE_HALF_SIZE
from jostle.scenes.sapien.tabletop.tasks import Region, Task
from jostle.scenes.sapien.tabletop.things import HANDLE, HANDLE_OFFSET, THINGS
from jostle.scenes.scene import Array

FINGER_ROOM = 0.06
BASE_RADIUS = 0.055
ATTEMPTS = 1000


def draw_spots(
    task: type[Task], params: dict[str, Any], rng: np.random.Generator
) -> dict[str, Array]:
    """Each object's x, y and yaw: as the params say, and otherwise drawn."""
    names = list(task.regions)
    given = np.array([[_param(params, f"{n}_{axis}") for axis in Region._fields] for n in names])
    ranges = np.array(list(task.regions.values()))
    side = -1 if task.mirrored and rng.random() < 0.5 else 1
    for attempt in range(ATTEMPTS):
        drawn = rng.uniform(ranges[..., 0], ranges[..., 1]) * (side, 1, 1)
        spots = dict(zip(names, np.where(np.isnan(given), drawn, given), strict=True))
        # Params may put objects closer than a draw would, so long as they don't touch.
        fault = _fault(spots, FINGER_ROOM if attempt < ATTEMPTS / 2 else 0)
        if fault is None:
            return spots
    raise JostleError(f"With the params {params}, {fault}. Change them.")


def add_object(scene: Any, name: str, spot: Array, visible: bool) -> None:
    thing = THINGS[name]
    shapes = [Shape(thing.kind, thing.half_size, thing.color)]
    if name == "pot":
        x, y, z = HANDLE_OFFSET
        shapes += [Shape("box", HANDLE.half_size, HANDLE.color, (end, y, z)) for end in (-x, x)]
    body = physx.PhysxRigidDynamicComponent() if thing.mass else physx.PhysxRigidStaticComponent()
    entity = make_entity(name, body, shapes, FRICTION, 1000, visible)
    if thing.mass:
        body.mass, body.inertia = thing.mass, body.inertia * thing.mass / body.mass
        body.sleep_threshold = 0
    entity.pose = upright([*spot[:2], TABLE_HEIGHT + thing.half_size[2]], spot[2])
    scene.add_entity(entity)


def _param(params: dict[str, Any], name: str) -> float:
    if name not in params:
        return math.nan
    value = params[name]
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise JostleError(f"The param '{name}' must be a number, not {value!r}.")
    if name.endswith("_yaw") and abs(value) > 2 * math.pi + 0.02:
        raise JostleError(f"The param '{name}' is in radians, so {value} is too large.")
    return float(value)


def _radius(name: str) -> float:
    if name == "pot":
        return HANDLE_OFFSET[0] + HANDLE.half_size[0]
    thing = THINGS[name]
    return math.hypot(*thing.half_size[:2]) if thing.kind == "box" else thing.half_size[0]


def _fault(spots: dict[str, Array], room: float) -> str | None:
    for name, spot in spots.items():
        if np.any(np.abs(spot[:2]) + _radius(name) > TABLE_HALF_SIZE[:2]):
            x, y, _ = TABLE_HALF_SIZE
            return f"the {name} isn't on the table, which spans ±{x} m in x and ±{y} m in y"
        for arm, base in BASES.items():
            if math.dist(spot[:2], base[:2]) < _radius(name) + BASE_RADIUS:
                return f"the {name} is inside the {arm} arm's base"
    for one, other in itertools.combinations(spots, 2):
        if math.dist(spots[one][:2], spots[other][:2]) < _radius(one) + _radius(other) + room:
            return f"the {one} and the {other} are too close together"
    return None
