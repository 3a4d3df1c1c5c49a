"""The layout of a LIBERO task: on a table, on a desk, or on the floor."""

from collections.abc import Callable

import mujoco
import numpy as np

from jostle.scenes.libero.objective import joints, owner
from jostle.scenes.mujoco.materials import role_of
from jostle.scenes.mujoco.props import VISIBLE_GROUP
from jostle.scenes.robosuite.layout import RobosuiteLayout, around, with_room
from jostle.scenes.scene import Array

CAMERA = "agentview"
ON_THE_FLOOR = np.array([[-0.5, -0.6, 0], [0.5, 0.6, 0]])
"""The patch of floor that stands in for a table. It is as large as the kitchen's."""
POSES_ALONG_A_JOINT = 5


class LiberoLayout(RobosuiteLayout):
    def table(self) -> Array:
        """The largest of the solid pieces that the table is made of."""
        model, boxes = self._simulation.model, self._boxes()
        pieces = [boxes[g] for g in np.flatnonzero(self._solid()) if role_of(model, g) == "table"]
        top = max(pieces, key=lambda box: np.ptp(box, axis=0)[:2].prod(), default=ON_THE_FLOOR)
        return np.array(top)

    def handled(self) -> list[str]:
        """The objects that the goal names. The others are LIBERO's own distractors."""
        owners = (owner(self._env, name) for names in self._goals() for name in names)
        named = {each.root_body for each in owners if each}
        return [name for name in self.objects() if name in named]

    def reserved(self) -> list[Array]:
        """The goal's places on the table, and the room that its drawers, doors and knobs need."""
        boxes = []
        for names in self._goals():
            if (place := owner(self._env, names[-1])) is None:
                boxes.append(self._standing_in(*names))
            elif place.root_body not in self.objects():
                boxes += (with_room(self._swept(joint)) for joint in joints(self._env, names[-1]))
        return boxes

    def view(self) -> Callable[[Array], bool]:
        """A point must be within a square picture, with nothing in front of it.

        The camera is the model's own, so neither a scene's `cameras` nor their moves matter.
        """
        model, data = self._simulation.model, self._simulation.scratch()
        mujoco.mj_camlight(model, data)
        camera = data.camera(CAMERA)
        eye, axes = camera.xpos.copy(), camera.xmat.reshape(3, 3).copy()
        slope = np.tan(np.radians(model.camera(CAMERA).fovy[0]) / 2)
        groups, hit = np.eye(6, dtype=np.uint8)[VISIBLE_GROUP], np.zeros(1, np.int32)

        def shows(point: Array) -> bool:
            right, up, back = (point - eye) @ axes
            if max(abs(right), abs(up)) > -slope * back:
                return False
            share = mujoco.mj_ray(model, data, eye, point - eye, groups, 1, -1, hit)
            return not 0 <= share < 1

        return shows

    def _goals(self) -> list[list[str]]:
        """The names that each of the goal's predicates takes."""
        return [names for _, *names in self._env.parsed_problem["goal_state"]]

    def _standing_in(self, item: str, region: str) -> Array:
        """The box that an object can fill while its centre is in a region of the table."""
        centre = self._simulation.scratch().site(region).xpos
        size = np.ptp(self.bounds(owner(self._env, item).root_body), axis=0)
        reach = self._simulation.model.site(region).size + size / 2
        return np.array([centre - reach, centre + reach])

    def _swept(self, joint: str) -> Array:
        """The box of all that a drawer, a door or a knob passes through."""
        model = self._simulation.model
        moving = model.joint(joint)
        geoms, boxes = self._solid() & (model.geom_bodyid == moving.bodyid), []
        low, high = moving.range
        for position in np.linspace(low, high, POSES_ALONG_A_JOINT):
            data = self._simulation.scratch()
            data.qpos[moving.qposadr] = position
            mujoco.mj_kinematics(model, data)
            boxes += list(self._boxes(data)[geoms])
        return around(boxes)
