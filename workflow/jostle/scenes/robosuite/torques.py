"""The torque law of robosuite's operational-space controller, compiled, for versions 1.4 and 1.5.

It is robosuite's to the last bit, since a mesh contact turns a difference there into one of 1e-7
within a step. So each product has the library, the shapes, the memory order and the place in the
sum that it has in robosuite, whose own compiled functions do the heavy algebra.
"""

import ctypes
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import mujoco
import numba
import numpy as np
from llvmlite.binding import add_symbol
from robosuite.utils import control_utils as law

from jostle.scenes.scene import Array

ROW_MAJOR, COLUMN_MAJOR, AS_IT_IS = 101, 102, 111  # CBLAS's constants.


def _link_numpys_blas() -> bool:
    """Give compiled code the routine behind NumPy's `dot`. Numba's, from SciPy, differs."""
    library = ctypes.CDLL(getattr(np, "core")._multiarray_umath.__file__)  # noqa: B009 (untyped)
    for name in ("cblas_dgemv64_", "scipy_cblas_dgemv64_", "cblas_dgemv"):
        if hasattr(library, name):
            add_symbol("numpy_dgemv", ctypes.cast(library[name], ctypes.c_void_p).value)
            return True
    return False


CAN_COMPILE = hasattr(law.opspace_matrices, "py_func") and _link_numpys_blas()
_int, _real, _reals = numba.int64, numba.float64, numba.types.CPointer(numba.float64)
_dgemv = numba.types.ExternalFunction(
    "numpy_dgemv", numba.void(*4 * [_int], _real, _reals, _int, _reals, _int, _real, _reals, _int)
)


def _cached(function: Any) -> Any:
    """Compile once for each Numba and robosuite, since several interpreters share this folder."""
    function.__qualname__ += f"-{numba.__version__}-{zlib.crc32(Path(law.__file__).read_bytes())}"
    compiled = numba.njit(function)
    with suppress(RuntimeError):  # No folder can be written, so each worker compiles for itself.
        compiled.enable_caching()
    return compiled


@numba.njit  # type: ignore[untyped-decorator]
def _dot(matrix: Array, vector: Array, product: Array) -> None:
    """Write a product into zeros, by the call that NumPy makes."""
    rows, columns = matrix.shape
    order, stride = (ROW_MAJOR, columns) if matrix.flags.c_contiguous else (COLUMN_MAJOR, rows)
    a, x, y = matrix.ctypes, vector.ctypes, product.ctypes
    _dgemv(order, AS_IT_IS, rows, columns, 1.0, a, stride, x, 1, 0.0, y, 1)


@_cached
def _drive(
    first_dof: int,
    actuators: Array,
    uncoupled: bool,
    # From MuJoCo.
    qpos: Array,
    qvel: Array,
    bias: Array,
    position: Array,
    rotation: Array,
    all_jacobian: Array,
    all_inertia: Array,
    limits: Array,
    ctrl: Array,
    # The step's aim.
    goal: Array,
    gains: Array,
    posture: Array,
    # Room for the arm's parts of the matrices.
    inertia: Array,
    jacobian: Array,
    linear: Array,
    angular: Array,
) -> None:
    dofs = len(qpos)
    for column in range(dofs):
        for row in range(dofs):
            inertia[row, column] = all_inertia[first_dof + row, first_dof + column]
        for row in range(3):
            dof = first_dof + column
            jacobian[row, column] = linear[row, column] = all_jacobian[row, dof]
            jacobian[row + 3, column] = angular[row, column] = all_jacobian[row + 3, dof]
    room = np.zeros(18 + dofs)
    twist, wanted, wrench, torques = room[:6], room[6:12], room[12:18], room[18:]
    _dot(all_jacobian[:3], qvel, twist[:3])
    _dot(all_jacobian[3:], qvel, twist[3:])
    turn = law.orientation_error(goal[1:], rotation)
    for axis in range(6):
        error = goal[0, axis] - position[axis] if axis < 3 else turn[axis - 3]
        wanted[axis] = error * gains[0, axis] - twist[axis] * gains[1, axis]
    both, to_force, to_torque, null_space = law.opspace_matrices(inertia, jacobian, linear, angular)
    if uncoupled:
        _dot(to_force, wanted[:3], wrench[:3])
        _dot(to_torque, wanted[3:], wrench[3:])
    else:
        _dot(both, wanted, wrench)
    _dot(jacobian.T, wrench, torques)
    speeds = qvel[first_dof : first_dof + dofs]
    to_posture = law.nullspace_torques(inertia, null_space, posture, qpos, speeds)
    for joint in range(dofs):
        actuator = actuators[joint]
        torque = torques[joint] + bias[first_dof + joint] + to_posture[joint]
        ctrl[actuator] = np.minimum(np.maximum(torque, limits[actuator, 0]), limits[actuator, 1])


def has_plain_joints(controller: Any) -> bool:
    """Whether the arm's joints are neighbours, and its goals aren't interpolated."""
    return (
        controller.interpolator_pos is None
        and controller.interpolator_ori is None
        and all(np.diff(controller.qpos_index) == 1)
        and all(np.diff(controller.qvel_index) == 1)
    )


class Arm:
    """One arm's torque law, on views of MuJoCo's arrays. `site` names the hand's site."""

    def __init__(self, controller: Any, site: str, actuators: list[int]) -> None:
        self.controller, self.actuators = controller, np.array(actuators)
        model, data = controller.sim.model._model, controller.sim.data._data
        site_id, joints = model.site(site).id, controller.qpos_index
        self.position = data.site_xpos[site_id]
        self.rotation = data.site_xmat[site_id].reshape(3, 3)
        self._goal, self._gains = np.zeros((4, 3)), np.zeros((2, 6))
        self._posture = np.zeros(len(joints))
        jacobian, inertia = np.zeros((6, model.nv)), np.zeros((model.nv, model.nv))
        self._for_jacobian = model, data, jacobian[:3], jacobian[3:], site_id
        self._for_inertia = model, inertia, data.qM
        matrices = controller.mass_matrix, controller.J_full, controller.J_pos, controller.J_ori
        self._for_law = (
            *(int(controller.qvel_index[0]), self.actuators, bool(controller.uncoupling)),
            *(data.qpos[joints[0] : joints[-1] + 1], data.qvel, data.qfrc_bias),
            *(self.position, self.rotation, jacobian, inertia, model.actuator_ctrlrange, data.ctrl),
            *(self._goal, self._gains, self._posture),
            *map(np.zeros_like, matrices),
        )

    def aim(self, position: Array, rotation: Array) -> None:
        """Take a goal in the world's frame, and the controller's present gains and posture."""
        self._goal[0], self._goal[1:] = position, rotation
        self._gains[0], self._gains[1] = self.controller.kp, self.controller.kd
        self._posture[:] = self.controller.initial_joint

    def drive(self) -> None:
        """Set the actuators' controls, after `mj_step1`."""
        mujoco.mj_jacSite(*self._for_jacobian)
        mujoco.mj_fullM(*self._for_inertia)
        _drive(*self._for_law)
