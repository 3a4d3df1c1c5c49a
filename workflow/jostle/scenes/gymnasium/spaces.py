"""Conversions between Gymnasium's spaces and Jostle's fields and actions."""

import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from jostle.errors import JostleError
from jostle.scenes.scene import Array


def as_fields(observation: Any, name: str | None = None) -> dict[str, Any]:
    """Copies of an observation's parts. A nested one is named by its path, joined with dots."""
    if isinstance(observation, np.ndarray):
        return {name or "states": observation.copy()}
    if isinstance(observation, Mapping):
        parts = {f"{name}.{key}" if name else str(key): part for key, part in observation.items()}
    elif isinstance(observation, tuple) and not all(map(np.isscalar, observation)):
        parts = {f"{name or 'states'}.{index}": part for index, part in enumerate(observation)}
    else:
        is_text = isinstance(observation, str)
        return {name or "states": observation if is_text else np.array(observation)}
    return {
        field: value
        for path, part in parts.items()
        for field, value in as_fields(part, path).items()
    }


def pictures(space: Any) -> list[str]:
    """The fields of an observation space that are RGB pictures: height × width × 3 bytes."""
    return sorted(
        name
        for name, part in _leaves(space)
        if isinstance(part, spaces.Box) and part.dtype == np.uint8 and part.shape[2:] == (3,)
    )


def _leaves(space: Any, name: str | None = None) -> Iterator[tuple[str, Any]]:
    """The parts of a space, under the names that `as_fields` gives their values."""
    if isinstance(space, spaces.Dict):
        for key, part in space.items():
            yield from _leaves(part, f"{name}.{key}" if name else str(key))
    elif isinstance(space, spaces.Tuple):
        for index, part in enumerate(space):
            yield from _leaves(part, f"{name or 'states'}.{index}")
    else:
        yield name or "states", space


def digested(fields: dict[str, Any], has_state: bool) -> list[str]:
    """The fields that digests cover. Pictures count only where there is nothing else."""
    numeric = [name for name in sorted(fields) if np.asarray(fields[name]).dtype.kind in "fiub"]
    plain = [name for name in numeric if fields[name].dtype != np.uint8 or fields[name].ndim < 2]
    return plain if plain or has_state else numeric


def action_caster(space: Any) -> Callable[[Array], Any]:
    """A function from a flat float64 action to a member of the space's type."""
    kinds = spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary
    if not isinstance(space, kinds):
        raise JostleError(
            f"The environment's action space is a {type(space).__name__}. Wrap the environment so "
            "that it is a Box, Discrete, MultiDiscrete or MultiBinary."
        )
    dtype, shape = np.dtype(space.dtype), space.shape or ()
    if dtype.kind == "f" and len(shape) == 1:
        return operator.methodcaller("astype", dtype)
    if dtype.kind == "f":
        return lambda action: action.astype(dtype).reshape(shape)

    def whole(action: Array) -> Any:
        rounded = np.rint(action).reshape(shape)
        cast = rounded.astype(dtype)
        if (cast != rounded).any() or not space.contains(cast):
            raise JostleError(f"The action {action.tolist()} is outside the space {space}.")
        return int(cast) if isinstance(space, spaces.Discrete) else cast

    return whole


def zero_action(space: Any) -> Array:
    """The action nearest to zero."""
    return np.ravel(np.clip(0, *_bounds(space))).astype(np.float64)


def is_centred(space: Any) -> bool:
    """Whether every value of an action has a range that is symmetric about zero."""
    low, high = (np.asarray(bound, dtype=float) for bound in _bounds(space))
    return bool(np.allclose(low, -high))


def widths(space: Any) -> Array:
    """The width of each action value's range, or 0 where it takes whole numbers only."""
    low, high = (np.ravel(bound).astype(np.float64) for bound in _bounds(space))
    return high - low if np.dtype(space.dtype).kind == "f" else np.zeros(len(low))


def _bounds(space: Any) -> tuple[Any, Any]:
    if isinstance(space, spaces.Box):
        return space.low, space.high
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(space.shape), np.ones(space.shape)
    count = space.n if isinstance(space, spaces.Discrete) else space.nvec
    return space.start, space.start + count - 1
