"""The layout of a robosuite task's table."""

from collections.abc import Callable, Sequence
from typing import Any

import mujoco
import numpy as np

from jostle.scenes.layout import Layout, Prop
from jostle.scenes.mujoco.bodies import free_pose
from jostle.scenes.mujoco.props import PROP_PREFIX, with_props
from jostle.scenes.mujoco.simulation import Simulation
from jostle.scenes.robosuite.objects import PARKED_ABOVE
from jostle.scenes.scene import Array

TABLE = "table_collision"
ROOM_AROUND_FIXTURES = 0.07


def has_table(model: Any) -> bool:
    return bool(mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_GEOM, TABLE) >= 0)


def around(boxes: Any) -> Array:
    """The smallest box that holds all the boxes."""
    return np.array([np.min(boxes, axis=(0, 1)), np.max(boxes, axis=(0, 1))])


def with_room(box: Array) -> Array:
    """A fixture's box, and the room that a hand needs around it."""
    return np.array([box[0] - ROOM_AROUND_FIXTURES, box[1] + ROOM_AROUND_FIXTURES])


class RobosuiteLayout(Layout):
    """A robosuite task's table. `reattach` is called after props replace the model and data."""

    def __init__(self, env: Any, simulation: Simulation, reattach: Callable[[], None]) -> None:
        self._env, self._simulation, self._reattach = env, simulation, reattach
        self._props: list[Prop] = []
        self._without_props: tuple[Any, Any] | None = None

    def restore(self) -> None:
        if self._without_props:
            self._move_to(*self._without_props)
        self._props, self._without_props = [], None

    def table(self) -> Array:
        return np.array(self._boxes()[self._simulation.model.geom(TABLE).id])

    def objects(self) -> list[str]:
        return [name for name in self._loose() if name not in self.props()]

    def bounds(self, name: str) -> Array:
        return around(self._boxes()[self._solid() & self._parts_of([name])])

    def pose(self, name: str) -> Array:
        free, rotation = self._loose()[name], np.zeros(9)
        mujoco.mju_quat2Mat(rotation, free[3:] / np.linalg.norm(free[3:]))
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = rotation.reshape(3, 3), free[:3]
        return pose

    def set_pose(self, name: str, pose: Array) -> None:
        free = self._loose()[name]
        with self._simulation.editing():
            free[:3] = pose[:3, 3]
            mujoco.mju_mat2Quat(free[3:], pose[:3, :3].ravel())

    def obstacles(self) -> list[Array]:
        return self._above_table(~self._parts_of(list(self._loose())))

    def reserved(self) -> list[Array]:
        """Boxes around the fixtures, such as a peg or a door."""
        robots = [robot.robot_model.root_body for robot in self._env.robots]
        return list(map(with_room, self._above_table(~self._parts_of([*self._loose(), *robots]))))

    def props(self) -> list[str]:
        return [f"{PROP_PREFIX}{index}" for index in range(len(self._props))]

    def add_props(self, props: Sequence[Prop]) -> None:
        simulation = self._simulation
        self._props += props
        self._without_props = self._without_props or (simulation.model, simulation.data)
        xml = self._env.model.get_xml()
        model, data = with_props(xml, self._props, simulation.model, simulation.data)
        friction, forces = simulation.friction.factors[:-1].copy(), model.actuator_forcerange.copy()
        with simulation.editing():
            # The new model carries this episode's edits on, and the old one is left without them.
            simulation.restore()
            self._move_to(model, data)
            model.actuator_forcerange[:] = forces
            for geom in np.flatnonzero(friction != 1):
                simulation.friction.scale(geom, friction[geom])

    def _move_to(self, model: Any, data: Any) -> None:
        sim = self._env.sim
        sim.model = type(sim.model)(model)
        sim.data._model, sim.data._data = sim.model, data
        self._reattach()

    def _loose(self) -> dict[str, Array]:
        """Views of the poses of the solid free bodies."""
        model, data = self._simulation.model, self._simulation.data
        solid = set(model.body_rootid[model.geom_bodyid[self._solid()]])
        return {
            name: pose
            for name, body in self._simulation.names("body").items()
            if body in solid
            and (pose := free_pose(model, data, body)) is not None
            and pose[2] < PARKED_ABOVE
        }

    def _solid(self) -> Any:
        model = self._simulation.model
        collides = (model.geom_contype | model.geom_conaffinity) != 0
        return collides & (model.geom_type != mujoco.mjtGeom.mjGEOM_PLANE)

    def _parts_of(self, bodies: list[str]) -> Any:
        """For each geom, whether it is in the tree of one of the bodies."""
        model = self._simulation.model
        roots = [model.body_rootid[self._simulation.index("body", body)] for body in bodies]
        return np.isin(model.body_rootid[model.geom_bodyid], roots)

    def _above_table(self, geoms: Any) -> list[Array]:
        boxes = self._boxes()
        return list(boxes[geoms & self._solid() & (boxes[:, 1, 2] > self.table()[1, 2] + 1e-6)])

    def _boxes(self, data: Any = None) -> Array:
        """The bounding box of each geom: as it stands now, or in `data`."""
        model, data = self._simulation.model, data or self._simulation.scratch()
        axes = data.geom_xmat.reshape(-1, 3, 3)
        centres = data.geom_xpos + np.einsum("gij,gj->gi", axes, model.geom_aabb[:, :3])
        halves = np.einsum("gij,gj->gi", abs(axes), model.geom_aabb[:, 3:])
        return np.stack([centres - halves, centres + halves], axis=1)
