"""Taking an episode's readings, step by step. A reading that fails costs nothing but itself."""

import hashlib
import linecache
import math
import reprlib
import sys
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jostle.episode.readings import (
    ADVANCED_AT,
    COLLISION_FORCE,
    ENDING,
    FAULT,
    MILESTONES,
    MISHAP,
    RETURN,
    ROUGHNESS,
    MeterSettings,
    Readings,
    milestone_key,
)
from jostle.errors import JostleError, describe, options
from jostle.loading import load
from jostle.scenes.scene import Scene, as_success
from jostle.seeding import keeping_global_generators

Function = Callable[[Scene], Any]
TAKES: dict[str, Callable[[list[float]], float]] = {
    "last": lambda values: values[-1],
    "max": max,
    "min": min,
    "mean": lambda values: sum(values) / len(values),
    "sum": sum,
}


class SceneChangedError(JostleError):
    """A measure wrote to the simulator, so the episode is no longer the one that its id names."""


class Measuring:
    """A scene's MeterSettings, with the user's functions loaded."""

    def __init__(self, settings: MeterSettings | None = None) -> None:
        self.settings = settings = settings or MeterSettings()
        known = set(sys.modules)
        self.functions: dict[str, Function] = {}
        for key, measure in settings.measures.items():
            try:
                if measure["python"]:
                    self.functions[key] = load(measure["python"])
            except JostleError as error:
                raise JostleError(f"measure '{measure['name']}': {error}") from error
        for name, planned in settings.files.items():
            path = Path(name)
            if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != planned:
                raise JostleError(f"{name} has changed since the plan was made. Run again.")
        # A policy that imports one of these modules must be seen to read it, and get its own copy.
        sources = {Path(name).resolve() for name in settings.files if name.endswith(".py")}
        for name in set(sys.modules) - known:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if file and Path(file).resolve() in sources:
                del sys.modules[name]
                # Or a traceback or a warning would read it later, as if an episode depended on it.
                linecache.getlines(file)


class Gauge(ABC):
    """What gives some of an episode's readings. If it raises, each of its `keys` has the fault."""

    keys: Sequence[str]

    def after_step(self) -> None:  # noqa: B027 (optional)
        """Note what the step that has just been taken showed."""

    @abstractmethod
    def values(self) -> Sequence[Any]:
        """A reading for each of `keys`."""


class Meter:
    """The readings of one episode. Make it after the reset, and call `after_step` on each step."""

    def __init__(self, scene: Scene, measuring: Measuring, actions: Sequence[bytes]) -> None:
        """`actions` is the list to which the policy's actions are added."""
        settings, watched = measuring.settings, _Watched()
        defaults = _default_milestones(scene)
        self._readings: Readings = {MILESTONES: defaults}
        self._gauges: list[Gauge] = [_Return(scene), _Roughness(actions), watched]
        try:
            watched.begin(scene)
        except Exception as error:
            self._fail(watched, error)
        self._gauges += (
            _Milestone(scene, name)
            for name in dict.fromkeys([*defaults, *settings.milestones])
            if milestone_key(name) not in watched.keys
        )
        staged = [each for each in self._gauges if isinstance(each, _Watched | _Milestone)]
        self._gauges += [_Advance(scene, staged)] if defaults or settings.milestones else []
        self._gauges += (
            _Measure(scene, key, measure, measuring.functions.get(key))
            for key, measure in settings.measures.items()
        )

    def after_step(self) -> None:
        for gauge in self._gauges:
            try:
                gauge.after_step()
            except SceneChangedError:
                raise
            except (Exception, SystemExit) as error:
                self._fail(gauge, error)

    def readings(self, ending: str | None) -> Readings:
        for gauge in self._gauges:
            try:
                self._readings.update(zip(gauge.keys, gauge.values(), strict=True))
            except Exception as error:
                self._fail(gauge, error)
        return self._readings | {ENDING: ending}

    def _fail(self, gauge: Gauge, error: BaseException) -> None:
        if not isinstance(error, JostleError):
            traceback.print_exc()
        self._readings |= {key: {FAULT: describe(error)} for key in gauge.keys}
        self._gauges = [other for other in self._gauges if other is not gauge]


class _Return(Gauge):
    keys = (RETURN,)

    def __init__(self, scene: Scene) -> None:
        self._reward = scene.reward
        self._total: float | None = None

    def after_step(self) -> None:
        if (reward := self._reward()) is not None:
            self._total = (self._total or 0.0) + _number(reward)

    def values(self) -> Sequence[Any]:
        return [None if self._total is None else _number(self._total)]


class _Roughness(Gauge):
    keys = (ROUGHNESS,)

    def __init__(self, actions: Sequence[bytes]) -> None:
        self._actions = actions

    def values(self) -> Sequence[Any]:
        if len(self._actions) < 3:
            return [None]
        rows = np.frombuffer(b"".join(self._actions), "<f8").reshape(len(self._actions), -1)
        with np.errstate(all="ignore"):
            return [_number(np.square(np.diff(rows, n=2, axis=0)).mean())]


class _Watched(Gauge):
    """The readings of the backend's own Watch."""

    keys: Sequence[str] = (COLLISION_FORCE, MISHAP)

    def begin(self, scene: Scene) -> None:
        self._watch = scene.watch()
        self._milestones = list(self._watch.reached())
        self.keys = [*self.keys, *map(milestone_key, self._milestones)]

    def after_step(self) -> None:
        self._watch.after_step()

    def count_reached(self) -> int:
        return sum(map(bool, self._watch.reached().values()))

    def values(self) -> Sequence[Any]:
        force, mishap = self._watch.collision_force(), self._watch.mishap()
        reached = self._watch.reached()
        flags = (bool(reached[name]) for name in self._milestones)
        return [None if force is None else _number(force), mishap and str(mishap), *flags]


class _Milestone(Gauge):
    """Whether an event, or a key of `info`, was ever true."""

    def __init__(self, scene: Scene, name: str) -> None:
        self.keys = [milestone_key(name)]
        self._scene, self._name, self._is_reached = scene, name, False

    def after_step(self) -> None:
        self._is_reached = self._is_reached or self._is_true()

    def count_reached(self) -> int:
        return int(self._is_reached)

    def _is_true(self) -> bool:
        scene, name = self._scene, self._name
        if name in scene.events:
            return bool(scene.happened(name))
        if name not in (info := scene.info()):
            known = {*_default_milestones(scene), *scene.events, *map(str, info)}
            raise JostleError(
                f"'{name}' is no event of the scene, nor in its `info` on every step. "
                f"{options(name, known)}"
            )
        try:
            return as_success(info[name], name)
        except JostleError:
            value = reprlib.repr(info[name])
            raise JostleError(f"the milestone '{name}' is {value}, not true or false") from None

    def values(self) -> Sequence[Any]:
        return [self._is_reached]


class _Advance(Gauge):
    """When the last milestone was reached."""

    keys = (ADVANCED_AT,)

    def __init__(self, scene: Scene, staged: Sequence[_Watched | _Milestone]) -> None:
        self._limit, self._staged = scene.max_steps, staged
        self._steps = self._reached = self._at = 0

    def after_step(self) -> None:
        self._steps += 1
        if (reached := sum(each.count_reached() for each in self._staged)) > self._reached:
            self._reached, self._at = reached, self._steps

    def values(self) -> Sequence[Any]:
        return [round(self._at / self._limit, 2)]


class _Measure(Gauge):
    """One of the scene's own measures. A step on which it has no value is left out."""

    def __init__(
        self, scene: Scene, key: str, measure: Mapping[str, Any], function: Function | None
    ) -> None:
        self.keys = [key]
        self._scene, self._measure, self._function = scene, measure, function
        self._seen: list[float] = []

    def after_step(self) -> None:
        if self._function:
            value = self._call(self._function)
        else:
            value = self._scene.info().get(self._measure["info"])
        if value is not None:
            self._seen.append(_number(value))

    def _call(self, function: Function) -> Any:
        """Call the user's function, which must leave the episode as it would be without it."""
        before = self._scene.state().tobytes()
        try:
            with keeping_global_generators():
                return function(self._scene)
        finally:
            if self._scene.state().tobytes() != before:
                raise SceneChangedError(
                    f"the measure '{self._measure['name']}' changed the simulator's state. It may "
                    "only read it."
                )

    def values(self) -> Sequence[Any]:
        if self._seen:
            return [_number(TAKES[self._measure["take"]](self._seen))]
        if self._function:
            raise JostleError("it was None on every step")
        key, known = self._measure["info"], map(str, self._scene.info())
        raise JostleError(f"the scene's `info` has no '{key}'. {options(key, known)}")


def _default_milestones(scene: Scene) -> list[str]:
    """A backend that was written before milestones may use the attribute for something else."""
    names: Any = scene.milestones
    is_names = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
    return list(names) if is_names else []


def _number(value: Any) -> float:
    if not isinstance(value, float):
        # A tensor may be on a GPU.
        array = np.asarray(value.tolist() if hasattr(value, "tolist") else value)
        if array.size != 1 or array.dtype.kind not in "biuf":
            raise JostleError(f"it must be one number, and was a {type(value).__name__}")
        value = array.item()
    if not math.isfinite(value):
        raise JostleError("it was NaN" if math.isnan(value) else "it was infinite")
    return float(value)
