"""Moving, pushing and changing the bodies of a MuJoCo model."""

import itertools
from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np

from jostle.errors import JostleError
from jostle.scenes.mobility import mobility_traits
from jostle.scenes.mujoco.contacts import acting_friction
from jostle.scenes.mujoco.simulation import Simulation
from jostle.scenes.physics import Bodies
from jostle.scenes.scene import Array, Offers

# mj_setConst also recomputes camera offsets, welds and the model's extent, which must stay.
FOLLOW_FROM_MASS = (
    "actuator_acc0",
    "body_invweight0",
    "body_subtreemass",
    "dof_M0",
    "dof_invweight0",
    "tendon_invweight0",
)


def is_dynamic(model: Any, body: int) -> bool:
    return bool(model.body_dofnum[model.body_weldid[body]])


def is_anchored(model: Any, data: Any, body: int) -> bool:
    """Whether an active `weld` constraint ties a body to the world, and not to a mocap body."""
    for weld in np.flatnonzero((model.eq_type == mujoco.mjtEq.mjEQ_WELD) & data.eq_active):
        ends = np.array([model.eq_obj1id[weld], model.eq_obj2id[weld]])
        if hasattr(model, "eq_objtype") and model.eq_objtype[weld] == mujoco.mjtObj.mjOBJ_SITE:
            ends = model.site_bodyid[ends]
        tied = set(model.body_weldid[ends]) == {0, model.body_weldid[body]}
        if tied and (model.body_mocapid[model.body_rootid[ends]] < 0).all():
            return True
    return False


def free_pose(model: Any, data: Any, body: int) -> Array | None:
    """A view of the position and quaternion of a body that has a free joint."""
    joint = model.body_jntadr[body]
    if joint < 0 or model.jnt_type[joint] != mujoco.mjtJoint.mjJNT_FREE:
        return None
    pose: Array = data.qpos[model.jnt_qposadr[joint] :][:7]
    return pose


class MujocoBodies(Bodies):
    """MuJoCo's bodies and joints. `pinned_by` returns why no body can be moved, or None."""

    def __init__(
        self, simulation: Simulation, pinned_by: Callable[[], str | None] = lambda: None
    ) -> None:
        self.simulation = simulation
        self._pinned_by = pinned_by

    @property
    def model(self) -> Any:
        return self.simulation.model

    def offers(self) -> Offers:
        bodies, joints = self.simulation.names("body"), self.simulation.names("joint")
        return {
            "body": {name: self._traits(name, body) for name, body in bodies.items()},
            "joint": {name: {"damped": self._is_damped(name)} for name in joints},
        }

    def remember(self) -> None:
        self.simulation.remember()

    def restore(self) -> None:
        self.simulation.restore()

    def axes(self, body: str) -> Array:
        return self._freedom(self._index(body))[2]

    def parent(self, body: str) -> str | None:
        index = self._index(body)
        names = list(self.simulation.names("body"))
        return names[self.model.body_parentid[index]] if index else None

    def jacobian(self, body: str) -> Array:
        return self._jacobian(self.simulation.scratch(), body)

    def position(self, body: str) -> Array:
        return np.array(self.simulation.scratch().xpos[self._index(body)])

    def move(self, body: str, delta: Array) -> None:
        if not delta.any():
            return
        coordinates, indices, axes = self._freedom(self._index(body))
        amounts = np.linalg.lstsq(axes.T, delta, rcond=None)[0]
        if not np.allclose(amounts @ axes, delta, atol=1e-9):
            raise JostleError(f"'{body}' has no joints that let it move by {delta.tolist()}.")
        with self.simulation.editing():
            coordinates[indices] += amounts

    def velocity(self, body: str) -> Array:
        scratch = self.simulation.scratch()
        return np.array(self._jacobian(scratch, body)[:3] @ scratch.qvel)

    def push(self, body: str, impulse: Array) -> None:
        if not impulse.any():
            return
        scratch = self.simulation.scratch()
        mujoco.mj_fwdPosition(self.model, scratch)
        change = np.zeros((1, self.model.nv))
        at_joints = impulse[None] @ self._jacobian(scratch, body)[:3]
        mujoco.mj_solveM(self.model, scratch, change, at_joints)
        with self.simulation.editing():
            self.simulation.data.qvel += change[0]

    def wrench(self, body: str) -> Array:
        return np.array(self.simulation.data.xfrc_applied[self._index(body)])

    def set_wrench(self, body: str, wrench: Array) -> None:
        self.simulation.data.xfrc_applied[self._index(body)] = wrench
        self.simulation.wrenches[body] = self.wrench(body)

    def mass(self, body: str) -> float:
        return float(self.model.body_mass[self._index(body)])

    def scale_mass(self, body: str, factor: float) -> None:
        if factor == 1:
            return
        self.model.body_mass[self._index(body)] *= factor
        self.model.body_inertia[self._index(body)] *= factor
        snapshot = self.simulation.snapshot()
        mujoco.mj_setConst(self.model, self.simulation.scratch())
        snapshot.restore(but=FOLLOW_FROM_MASS)

    def friction(self, body: str) -> Array:
        geoms = self._surfaces(self._index(body))
        acting = [acting_friction(self.simulation, geom) for geom in geoms]
        return np.array(acting * self.simulation.friction.factors[geoms])

    def scale_friction(self, body: str, factor: float) -> None:
        self.simulation.friction.scale(self._surfaces(self._index(body)), factor)

    def damping(self, body_or_joint: str) -> Array:
        return np.array(self.model.dof_damping[self._dofs(body_or_joint)])

    def scale_damping(self, body_or_joint: str, factor: float) -> None:
        self.model.dof_damping[self._dofs(body_or_joint)] *= factor

    def _index(self, body: str) -> int:
        return self.simulation.index("body", body)

    def _traits(self, name: str, body: int) -> dict[str, Any]:
        axes = self._freedom(body)[2]
        if not np.allclose(axes @ axes.T, np.eye(len(axes))):
            axes = np.linalg.svd(axes)[2][: np.linalg.matrix_rank(axes)]
        surfaces, rubs = self._surfaces(body), bool(self.friction(name).any())
        traits = mobility_traits(self.jacobian(name)) | {
            "axes": axes.tolist(),
            "dynamic": is_dynamic(self.model, body),
            "collides": bool(len(surfaces)),
            "frictionless": not rubs,
            "borrows_friction": rubs and not self.model.geom_friction[surfaces, 0].any(),
            "damped": self._is_damped(name),
        }
        if traits["dynamic"] and is_anchored(self.model, self.simulation.data, body):
            return traits | {"axes": [], "dynamic": False, "pinned_by": "it is welded to the world"}
        if len(axes) and (reason := self._pinned_by()):
            return traits | {"axes": [], "pinned_by": reason}
        if is_dynamic(self.model, self.model.body_parentid[body]):
            root = list(self.simulation.names("body"))[self.model.body_rootid[body]]
            return traits | {"pinned_by": f"it is a part of '{root}'"}
        return traits

    def _is_damped(self, body_or_joint: str) -> bool:
        # MuJoCo 3.3.6 split the flag PASSIVE into SPRING and DAMPER.
        is_off = self.simulation.disables("DAMPER") or self.simulation.disables("PASSIVE")
        return bool(self.damping(body_or_joint).any()) and not is_off

    def _freedom(self, body: int) -> tuple[Array, list[int], Array]:
        """How to translate a body: the array to edit, the indices in it, and each one's axis."""
        model, data = self.model, self.simulation.data
        if model.body_mocapid[body] >= 0:
            return data.mocap_pos[model.body_mocapid[body]], [0, 1, 2], np.eye(3)
        if (pose := free_pose(model, data, body)) is not None:
            return pose, [0, 1, 2], np.eye(3)
        # A slide that comes after a hinge, or rides on another body, has no fixed direction.
        joints = np.flatnonzero(model.jnt_bodyid == body)
        is_slide = model.jnt_type == mujoco.mjtJoint.mjJNT_SLIDE
        slides = list(itertools.takewhile(is_slide.__getitem__, joints))
        if not slides or is_dynamic(model, model.body_parentid[body]):
            return data.qpos, [], np.zeros((0, 3))
        return data.qpos, list(model.jnt_qposadr[slides]), self.simulation.scratch().xaxis[slides]

    def _jacobian(self, scratch: Any, body: str) -> Array:
        jacobian = np.zeros((6, self.model.nv))
        mujoco.mj_jacBodyCom(self.model, scratch, jacobian[:3], jacobian[3:], self._index(body))
        return jacobian

    def _surfaces(self, body: int) -> Any:
        model = self.model
        collides = (model.geom_contype | model.geom_conaffinity) != 0
        collides[model.pair_geom1] = collides[model.pair_geom2] = True
        return np.flatnonzero(collides & (model.geom_bodyid == body))

    def _dofs(self, name: str) -> Any:
        """A mask of a joint's or a body's degrees of freedom.

        A name that both have means the joint, but a bare index means the body.
        """
        joint = mujoco.mj_name2id(self.model, mujoco.mjtObj.mjOBJ_JOINT, name)
        if joint < 0 and name in self.simulation.names("body"):
            return self.model.dof_bodyid == self._index(name)
        return self.model.dof_jntid == self.simulation.index("joint", name)
