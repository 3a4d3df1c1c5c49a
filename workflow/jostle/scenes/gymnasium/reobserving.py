"""Observing again between two steps, which Gymnasium has no method for."""

from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

from jostle.scenes.gymnasium.dm_control import current_observation, physics_of
from jostle.scenes.gymnasium.spaces import as_fields

Fields = dict[str, Any]


def wrappers(env: Any) -> Iterator[Any]:
    """The environment's wrappers, from the outermost inwards."""
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env


def recompute(env: Any) -> Fields:
    """The current observation, from dm_control or `_get_obs`, and the ObservationWrappers."""
    observation = current_observation(env) if physics_of(env) else env.unwrapped._get_obs()
    for wrapper in reversed(list(wrappers(env))):
        if isinstance(wrapper, gymnasium.ObservationWrapper):
            observation = wrapper.observation(observation)
    return as_fields(observation)


def patched(fields: Fields, before: Fields, after: Fields) -> Fields:
    """`fields`, updated only where an edit changed them, so that stacked history is kept."""
    return {
        name: np.where(before[name] == after[name], value, after[name]).astype(value.dtype)
        if isinstance(value, np.ndarray)
        else value
        for name, value in fields.items()
    }


def can_recompute(env: Any, seed: int, params: Any, action: Any) -> bool:
    """Whether `recompute` gives what `reset` and `step` return. This uses the environment up."""
    try:
        first = _numbers(as_fields(env.reset(seed=seed, options=params)[0]))
        if not np.allclose(_numbers(recompute(env)), first):
            return False
        env.reset(seed=seed, options=params)
        second = _numbers(as_fields(env.step(action)[0]))
        # One match is enough, since some values may be history. A delay or a running mean has none.
        moved = second != first
        return bool(np.isclose(_numbers(recompute(env)), second, rtol=1e-6, atol=0)[moved].any())
    except (AttributeError, TypeError, ValueError):
        return False


def _numbers(fields: Fields) -> Any:
    arrays = [fields[name] for name in sorted(fields) if isinstance(fields[name], np.ndarray)]
    return np.concatenate([array.ravel() for array in arrays])
