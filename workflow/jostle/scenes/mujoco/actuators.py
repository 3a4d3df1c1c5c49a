"""The limits of a MuJoCo model's actuators.

Three limits act in a row: `ctrlrange` on the control, `forcerange` on the actuator's force, and
the `actuatorfrcrange` of its joint or tendon on that force times the gear. Each can hide another.
"""

from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np

from jostle.scenes.mujoco.simulation import Simulation
from jostle.scenes.physics import NO_CAP, Actuators
from jostle.scenes.scene import Array, Offers

LIMITED_TRANSMISSIONS = {
    int(mujoco.mjtTrn.mjTRN_JOINT): "jnt",
    int(mujoco.mjtTrn.mjTRN_JOINTINPARENT): "jnt",
    int(mujoco.mjtTrn.mjTRN_TENDON): "tendon",
}
"""The prefix of the model's arrays that hold each transmission's `actuatorfrcrange`."""
OVERSHOOT = 0.5
"""How far a joint is taken to pass its soft limits at most, as a share of its range."""


class MujocoActuators(Actuators):
    """MuJoCo's actuators. `commanded` has the control ranges that a controller keeps within."""

    def __init__(self, simulation: Simulation, commanded: Mapping[str, Array] = {}) -> None:
        self.simulation = simulation
        self._commanded = commanded

    def offers(self) -> Offers:
        return {
            "actuator": {name: self._traits(name) for name in self.simulation.names("actuator")}
        }

    def remember(self) -> None:
        self.simulation.remember()

    def restore(self) -> None:
        self.simulation.restore()

    def force_range(self, actuator: str) -> Array:
        return np.array(self._actuator(actuator).forcerange)

    def scale_force_range(self, actuator: str, factor: float) -> None:
        self._actuator(actuator).forcerange[:] *= factor

    def force_cap(self, actuator: str) -> Array:
        own = self._actuator(actuator)
        return np.array(np.clip(self._demanded(own), *self._transmitted(own)))

    def control_range(self, actuator: str) -> Array:
        return np.array(self._actuator(actuator).ctrlrange)

    def scale_control_range(self, actuator: str, factor: float) -> None:
        self._actuator(actuator).ctrlrange[:] *= factor

    def control_cap(self, actuator: str) -> Array:
        own = self._actuator(actuator)
        cap = self._transmitted(own)
        if own.forcelimited[0]:
            cap = np.clip(own.forcerange, *cap)
        if _is_motor(own):
            cap = np.sort(cap / own.gainprm[0])
        elif cap.any():
            cap = NO_CAP
        return np.array(np.clip(self._commanded.get(actuator, NO_CAP), *cap))

    def _actuator(self, name: str) -> Any:
        return self.simulation.model.actuator(self.simulation.index("actuator", name))

    def _traits(self, name: str) -> dict[str, Any]:
        own = self._actuator(name)
        traits = self.cap_traits(name) | {
            "force_limit": bool(own.forcelimited[0] and own.forcerange.any()),
            "control_limit": bool(self._clamps_control(own) and own.ctrlrange.any()),
        }
        return traits | {"position": True} if _is_position_servo(own) else traits

    def _clamps_control(self, own: Any) -> bool:
        is_off = self.simulation.disables("CLAMPCTRL")
        return bool(own.ctrllimited[0]) and not is_off

    def _demanded(self, own: Any) -> Array:
        """The range of the force that an actuator can ask for, within its control range."""
        if not (_has_fixed_gain(own) and self._clamps_control(own)):
            return NO_CAP
        forces = np.sort(own.ctrlrange * own.gainprm[0])
        if _is_motor(own):
            return forces
        model, (offset, stiffness, damping) = self.simulation.model, own.biasprm[:3]
        on_joint = LIMITED_TRANSMISSIONS.get(own.trntype[0]) == "jnt"
        if damping or not (
            _is_position_servo(own) and on_joint and model.jnt_limited[own.trnid[0]]
        ):
            return NO_CAP
        ends = model.jnt_range[own.trnid[0]]
        reach = ends + OVERSHOOT * np.ptp(ends) * np.array([-1, 1])
        return np.array(forces + offset + np.sort(stiffness * own.gear[0] * reach))

    def _transmitted(self, own: Any) -> Array:
        """The range of an actuator's force that its joint or tendon lets through."""
        model = self.simulation.model
        group_is_off = own.group[0] >= 0 and model.opt.disableactuator >> int(own.group[0]) & 1
        if group_is_off or self.simulation.disables("ACTUATION") or not own.gear.any():
            return np.zeros(2)
        kind, target = LIMITED_TRANSMISSIONS.get(own.trntype[0]), own.trnid[0]
        # Tendons have had the limit since MuJoCo 3.3.1.
        limited = getattr(model, f"{kind}_actfrclimited", None)
        if limited is None or not limited[target]:
            return NO_CAP
        kinds = np.array([LIMITED_TRANSMISSIONS.get(each) for each in model.actuator_trntype])
        if np.sum((kinds == kind) & (model.actuator_trnid[:, 0] == target)) > 1:
            return NO_CAP  # The limit is on their sum, so one can exceed it against another.
        limit = getattr(model, f"{kind}_actfrcrange")[target]
        # A joint's limit comes after the gear, and a tendon's before it.
        return np.sort(limit / own.gear[0] if kind == "jnt" else limit)


def _has_fixed_gain(own: Any) -> bool:
    """Whether an actuator's force has a term that is a fixed multiple of its control."""
    is_direct = own.dyntype[0] == mujoco.mjtDyn.mjDYN_NONE
    return bool(is_direct and own.gaintype[0] == mujoco.mjtGain.mjGAIN_FIXED and own.gainprm[0])


def _is_motor(own: Any) -> bool:
    return _has_fixed_gain(own) and own.biastype[0] == mujoco.mjtBias.mjBIAS_NONE


def _is_position_servo(own: Any) -> bool:
    """Whether an actuator's control is a position to go to. An integrator's is a speed."""
    return bool(
        own.biastype[0] == mujoco.mjtBias.mjBIAS_AFFINE
        and own.biasprm[1]
        and own.dyntype[0] != mujoco.mjtDyn.mjDYN_INTEGRATOR
    )
