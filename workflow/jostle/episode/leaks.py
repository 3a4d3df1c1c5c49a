"""Keeping a worker's scene as good as new, so that no episode depends on an earlier one.

Bundled benchmarks restore themselves. A Gymnasium environment or a user's backend may not, so
before each episode it is put through a short trial, and compared with a newly built one.
"""

import random
import sys
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from jostle.episode.perturbation import Perturbation
from jostle.episode.probe import Params, start_digest
from jostle.episode.schedule import changes_the_world
from jostle.errors import describe
from jostle.hashing import digest
from jostle.loading import is_users_class
from jostle.scenes.backends import BACKENDS, build_scene, open_scene
from jostle.scenes.scene import Scene, SceneSettings
from jostle.seeding import seed_global_generators

TRIAL_STEPS = 2
TRIAL_ACTION = 0.25
"""Added to the idle action, since a change to an actuator doesn't show at rest."""
MOST_VALUES_READ = 10_000
MOST_BYTES_OF_AN_ARRAY = 1 << 20
SCALARS = (int, float, str, bytes, np.generic)
CARRIED_IN_DATA = ("xfrc_applied", "qfrc_applied", "eq_active")


class Fingerprint(NamedTuple):
    """What a scene showed in a trial."""

    behaviour: list[str]
    """Digests of its states, or the errors in their place, and of its MuJoCo models."""
    attributes: int
    """A checksum of its Python attributes. One of them may act only later in an episode."""


class SceneKeeper:
    """Owns a scene, and builds it anew whenever an earlier episode may have left a trace."""

    def __init__(self, backend: str, task: str, settings: SceneSettings) -> None:
        seed_global_generators(0)
        self.scene = open_scene(backend, task, settings)
        self.is_foreign = backend == "gymnasium" or backend not in BACKENDS
        """Whether the scene runs code that Jostle's own tests don't cover."""
        self._is_spoiled = False
        """Whether it has met a world effect that no part of it can undo."""
        self._is_gymnasium = backend == "gymnasium"
        self._is_unused = True
        self._leaks = False
        self._reference: tuple[Params, Fingerprint] | None = None

    def fresh(self, params: Params, perturbations: Sequence[Perturbation] = ()) -> Scene:
        """The scene, as good as new, for an episode with these params and perturbations."""
        if not self._is_unused and (self._is_spoiled or not self._is_as_new(params)):
            self.rebuild()
        self._is_unused = False
        self._is_spoiled = any(changes_the_world(p) and not p.effect.needs for p in perturbations)
        return self.scene

    def rebuild(self) -> None:
        """Build from the class that is loaded, which a policy's `path` may since have shadowed."""
        scene: Any = self.scene
        seed_global_generators(0)
        if self._is_gymnasium:
            scene.make_anew()
        else:
            scene.close()
            self.scene = build_scene(type(scene), scene.task, scene.settings)

    def _is_as_new(self, params: Params) -> bool:
        if not self.is_foreign or (self._is_gymnasium and self.scene.settings.seed_option):
            return True
        if self._leaks:
            return False
        if self._reference and self._reference[0].keys() == params.keys():
            self._leaks = self.fingerprint(self._reference[0]) != self._reference[1]
            return not self._leaks
        used = self.fingerprint(params)
        self.rebuild()
        new = self.fingerprint(params)
        if used is None or new is None:
            return False
        self._reference, self._leaks = (params, new), used != new
        return not self._leaks

    def fingerprint(self, params: Params) -> Fingerprint | None:
        """Reset and step the scene in a fixed way. None if it can't be reset with these params."""
        scene = self.scene
        try:
            behaviour = [start_digest(scene, params)]
        except (Exception, SystemExit):  # The episode itself will meet this, and record it.
            return None
        simulation = getattr(scene, "simulation", None)
        roots = [getattr(simulation, name, None) for name in ("model", "data")]
        attributes = 0
        for value in _reachable([*roots, vars(scene)["env"] if self._is_gymnasium else scene]):
            if arrays := _mujoco_arrays(value):
                behaviour.append(str(zlib.crc32(b"".join(array.tobytes() for array in arrays))))
            else:
                attributes = zlib.crc32(_content(value), attributes)
        try:
            action = np.asarray(scene.idle_action()) + TRIAL_ACTION
            for _ in range(TRIAL_STEPS):
                _, ended = scene.step(action.copy())
                behaviour.append(digest(scene.state()))
                if ended:
                    break
        except (Exception, SystemExit) as error:
            behaviour.append(describe(error))
        return Fingerprint(behaviour, attributes)


def _reachable(roots: list[Any]) -> Iterator[Any]:
    """The values inside environments, users' objects and containers, the shallowest first."""
    gymnasium = sys.modules.get("gymnasium")
    opened = (SimpleNamespace, gymnasium.Env) if gymnasium else SimpleNamespace
    pending, seen, room = deque(roots), set(), MOST_VALUES_READ
    while pending:
        value = pending.popleft()
        if not (value is None or isinstance(value, SCALARS)):
            if id(value) in seen:
                continue
            seen.add(id(value))
        yield value
        parts: Any = ()
        if isinstance(value, dict):
            parts = value.values()
        elif isinstance(value, list | tuple | deque):
            parts = value
        elif type(value).__name__ == "PassiveEnvChecker":  # It notes what it has checked once.
            parts = [value.env]
        elif isinstance(value, opened) or is_users_class(type(value)):
            parts = getattr(value, "__dict__", {}).values()
        if len(parts) <= room:
            pending.extend(parts)
            room -= len(parts)


def _content(value: Any) -> bytes:
    """The value's own data. An object has none, so a viewer that opens late is no difference."""
    if isinstance(value, np.ndarray):
        is_read = value.nbytes <= MOST_BYTES_OF_AN_ARRAY and not value.dtype.hasobject
        return value.tobytes() if is_read else b""
    if isinstance(value, np.random.Generator):
        value = str(value.bit_generator.state)
    elif isinstance(value, np.random.RandomState):
        value = np.append(*value.get_state()[1:3]).tobytes()  # type: ignore[index]
    elif type(value) is random.Random:
        value = hash(value.getstate()[1])
    elif isinstance(value, list | set | deque):
        value = len(value)
    return repr(value).encode() if isinstance(value, SCALARS) else b""


def _mujoco_arrays(value: Any) -> list[Any]:
    """The arrays of a MuJoCo model or data that an episode can leave changed."""
    mujoco = sys.modules.get("mujoco")
    if mujoco and isinstance(value, mujoco.MjData):
        return [getattr(value, name) for name in CARRIED_IN_DATA]
    if not (mujoco and isinstance(value, mujoco.MjModel)):
        return []
    from jostle.scenes.mujoco.snapshot import OPTIONS, editable_arrays

    options = [np.asarray(getattr(value.opt, name)) for name in OPTIONS]
    return [*editable_arrays(value).values(), *options]
