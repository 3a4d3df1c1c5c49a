"""Putting perturbed fields back into an observation, and making room for them in its space."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from jostle.effects.effect import ObservationTransform
from jostle.effects.history import Recall
from jostle.study.perturbations import Checked


def from_fields(fields: Mapping[str, Any], like: Any, name: str | None = None) -> Any:
    """The inverse of `as_fields`: an observation with the structure and the types of `like`."""
    if isinstance(like, np.ndarray | str):
        return fields[name or "states"]
    if isinstance(like, Mapping):
        return {key: from_fields(fields, part, _path(name, key)) for key, part in like.items()}
    if isinstance(like, tuple) and not all(map(np.isscalar, like)):
        name = name or "states"
        return tuple(from_fields(fields, part, _path(name, key)) for key, part in enumerate(like))
    value = np.asarray(fields[name or "states"])
    if isinstance(like, tuple):
        return tuple(type(part)(item) for part, item in zip(like, value, strict=True))
    return value[()] if isinstance(like, np.generic) else value.tolist()


def _path(name: str | None, key: Any) -> str:
    return f"{name}.{key}" if name else str(key)


def widened(space: Any, checked: Iterable[Checked]) -> Any:
    """The space, with each Box's bounds moved as far as these perturbations can take its values.

    Clipping the values instead would give other episodes than a study does.
    """
    unbounded: set[str] = set()
    zeroed: set[str] = set()
    for item in checked:
        if not issubclass(item.fixed.effect, ObservationTransform):
            continue
        if not issubclass(item.fixed.effect, Recall):
            unbounded.update(item.fixed.target)
        elif any(args.get("fill") == "zeros" for args in item.possible_args()):
            zeroed.update(item.fixed.target)

    def widen(space: Any, name: str | None) -> Any:
        if isinstance(space, spaces.Dict):
            return spaces.Dict([(key, widen(space[key], _path(name, key))) for key in space])
        name = name or "states"
        if isinstance(space, spaces.Tuple):
            return spaces.Tuple(widen(part, _path(name, key)) for key, part in enumerate(space))
        if not isinstance(space, spaces.Box) or name not in unbounded | zeroed:
            return space
        dtype: Any = space.dtype
        if name not in unbounded or dtype.kind == "b":
            low, high = np.minimum(space.low, dtype.type(0)), np.maximum(space.high, dtype.type(0))
            return spaces.Box(low, high, dtype=dtype)
        if dtype.kind == "f":
            return spaces.Box(-np.inf, np.inf, space.shape, dtype)
        return spaces.Box(np.iinfo(dtype).min, np.iinfo(dtype).max, space.shape, dtype)

    return widen(space, None) if unbounded or zeroed else space
