"""Friction that is scaled contact by contact.

MuJoCo gives a contact the larger of its two geoms' coefficients, so lowering one geom's does
nothing against a rougher one. Here each contact is scaled after MuJoCo has found it, whichever
rule gave it its friction, and the constraints are made again from the scaled values.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import mujoco
import numpy as np

Result = TypeVar("Result")


class ContactFriction:
    def __init__(self, model: Any, data: Any) -> None:
        self._model, self._data = model, data
        # The spare last entry is for a flex, which has the geom id -1 in a contact.
        self.factors = np.ones(model.ngeom + 1)
        self._scaled = False

    def scale(self, geoms: Any, factor: float) -> None:
        self.factors[geoms] *= factor
        self._scaled = bool((self.factors != 1).any())

    def clear(self) -> None:
        self.factors[:] = 1
        self._scaled = False

    def during(self, simulate: Callable[..., Result], *args: Any) -> Result:
        """Call `simulate` with the contacts scaled.

        MuJoCo has one control callback per process, so ours is installed for this call only.
        """
        if not self._scaled:
            return simulate(*args)
        theirs = mujoco.get_mjcb_control()

        def callback(model: Any, data: Any) -> None:
            if data is self._data:
                self._scale_contacts()
            if theirs:
                theirs(model, data)

        mujoco.set_mjcb_control(callback)
        try:
            return simulate(*args)
        finally:
            mujoco.set_mjcb_control(theirs)

    def _scale_contacts(self) -> None:
        model, data = self._model, self._data
        contacts = data.contact
        factors = self.factors[contacts.geom1] * self.factors[contacts.geom2]
        if (factors == 1).all():
            return
        friction = contacts.friction
        np.maximum(friction * factors[:, None], mujoco.mjMINMU, out=friction)
        has_islands = data.nisland > 0
        mujoco.mj_makeConstraint(model, data)
        if has_islands:
            mujoco.mj_island(model, data)
        mujoco.mj_projectConstraint(model, data)
        mujoco.mj_referenceConstraint(model, data)
