"""The MuJoCo model and data of a scene, shared by all of its parts."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, TypeVar

import mujoco

from jostle.errors import JostleError, options
from jostle.scenes.mujoco.friction import ContactFriction
from jostle.scenes.mujoco.snapshot import Snapshot, editable_arrays
from jostle.scenes.scene import Array

Result = TypeVar("Result")

if mujoco.mj_version() < 321:  # The first with `mjtTextureRole`.
    raise JostleError(
        f"Jostle needs MuJoCo 3.2.1 or later, and the scene's Python has "
        f"{mujoco.mj_versionString()}. Upgrade it with `pip install 'mujoco>=3.2.1'`."
    )

# Warnings after which MuJoCo silently resets the state, or drops contacts or constraints.
FAULTS = {
    mujoco.mjtWarning.mjWARN_BADQPOS: "a position became huge or NaN",
    mujoco.mjtWarning.mjWARN_BADQVEL: "a velocity became huge or NaN",
    mujoco.mjtWarning.mjWARN_BADQACC: "an acceleration became huge or NaN",
    mujoco.mjtWarning.mjWARN_BADCTRL: "a control became huge or NaN",
    mujoco.mjtWarning.mjWARN_CONTACTFULL: "it ran out of room for contacts",
    mujoco.mjtWarning.mjWARN_CNSTRFULL: "it ran out of room for constraints",
}
COUNTS = {"actuator": "nu", "body": "nbody", "joint": "njnt", "camera": "ncam"}

# MuJoCo's own handler writes MUJOCO_LOG.TXT into the current folder.
mujoco.set_mju_user_warning(logging.getLogger("mujoco").warning)


class Simulation:
    """A scene's current MuJoCo model and data. Parts hold this, since a reset may replace both.

    `reobserving` wraps each edit of the state, so that the scene can bring its observation up
    to date.
    """

    model: Any = None
    data: Any = None

    def __init__(
        self,
        actuator_limits: dict[str, float],
        reobserving: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self._actuator_limits = actuator_limits
        self._reobserving = reobserving
        self.wrenches: dict[str, Array] = {}
        """The wrenches that effects have set in this episode, by body."""

    def attach(self, model: Any, data: Any) -> None:
        """Adopt the environment's model and data, after the scene is built and after each reset."""
        if model is not self.model or data is not self.data:
            self.model, self.data = model, data
            # Only a viewer shows these marks. Each substep would clear two for every mesh's face.
            model.vis.global_.bvactive = False
            self.friction = ContactFriction(model, data)
            self._names: dict[str, dict[str, int]] = {}
            self._scratch: Any = None
            self._arrays = editable_arrays(model)
            self._remembered: tuple[Snapshot, Array, Array] | None = None
            self._warnings = data.warning.number
            self._no_warnings = bytes(self._warnings.nbytes)
            state = (data.qpos, data.qvel, data.act, data.mocap_pos, data.mocap_quat)
            self.state_views = [array.reshape(-1) for array in state if array.size]
        for actuator, limit in self._actuator_limits.items():
            index = self.index("actuator", actuator)
            model.actuator_forcerange[index] = (-limit, limit)
            model.actuator_forcelimited[index] = True
        self._warnings[:] = 0
        self.wrenches = {}

    def names(self, kind: str) -> dict[str, int]:
        """Indices by name, for a kind in COUNTS. An unnamed element's name is its index."""
        if kind not in self._names:
            count, element = getattr(self.model, COUNTS[kind]), getattr(self.model, kind)
            self._names[kind] = {element(i).name or str(i): i for i in range(count)}
        return self._names[kind]

    def index(self, kind: str, name: str) -> int:
        names = self.names(kind)
        if name not in names:
            raise JostleError(f"The scene has no {kind} '{name}'. {options(name, names)}")
        return names[name]

    def disables(self, feature: str) -> bool:
        """Whether the model's options switch off a feature, such as "CONTACT"."""
        flag = getattr(mujoco.mjtDisableBit, f"mjDSBL_{feature}", 0)
        return bool(self.model.opt.disableflags & int(flag))

    def advance(self, step: Callable[[Any], Result], action: Any) -> Result:
        """Run the environment's `step` under scaled friction, and raise if it became unstable."""
        result = self.friction.during(step, action)
        if self._warnings.tobytes() != self._no_warnings:
            for warning, cause in FAULTS.items():
                if self._warnings[int(warning)]:
                    raise JostleError(
                        f"MuJoCo's simulation is unstable: {cause} ({warning.name}). "
                        "If a perturbation caused this, make it milder."
                    )
        for body, wrench in self.wrenches.items():
            if wrench[self.data.xfrc_applied[self.index("body", body)] != wrench].any():
                raise JostleError(
                    f"The environment's step overwrites `xfrc_applied` of '{body}', so a force "
                    "that is set there doesn't act. Use push_body."
                )
        return result

    def scratch(self) -> Any:
        """A spare MjData for measurements, with up-to-date body positions.

        The live data's positions lag one substep behind `qpos`. Policies are trained on that lag,
        so a measurement must not refresh them.
        """
        if self._scratch is None:
            self._scratch = mujoco.MjData(self.model)
        for name in ("qpos", "qvel", "mocap_pos", "mocap_quat"):
            getattr(self._scratch, name)[:] = getattr(self.data, name)
        mujoco.mj_kinematics(self.model, self._scratch)
        mujoco.mj_comPos(self.model, self._scratch)
        return self._scratch

    @contextmanager
    def editing(self) -> Iterator[None]:
        """A context for editing positions or velocities, so that the next observation shows it."""
        with self._reobserving():
            yield
            self.forward()

    def forward(self) -> None:
        """Bring what MuJoCo derives from the state up to date. The next step stays the same."""
        warm_start = self.data.qacc_warmstart.copy()
        self.friction.during(mujoco.mj_forward, self.model, self.data)
        self.data.qacc_warmstart[:] = warm_start

    def snapshot(self) -> Snapshot:
        return Snapshot(self.model, self._arrays)

    def remember(self) -> None:
        if self._remembered is None:
            forces = self.data.xfrc_applied.copy(), self.data.qfrc_applied.copy()
            self._remembered = self.snapshot(), *forces

    def restore(self) -> None:
        if self._remembered is not None:
            snapshot, self.data.xfrc_applied[:], self.data.qfrc_applied[:] = self._remembered
            snapshot.restore()
            self._remembered = None
        self.friction.clear()
