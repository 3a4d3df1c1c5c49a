"""Reaching the dm_control environment inside a Gymnasium one, as shimmy and gym-aloha hold it."""

import sys
from typing import Any


def physics_of(env: Any) -> Any:
    """The environment's `Physics`, or None if it isn't built on dm_control."""
    engine = sys.modules.get("dm_control.mujoco.engine")
    physics = engine and getattr(_layers(env)[-1], "__dict__", {}).get("_physics")
    return physics if engine and isinstance(physics, engine.Physics) else None


def current_observation(env: Any) -> Any:
    """What the unwrapped environment would observe now. A composer's task has no way to tell."""
    from dm_control.rl.control import flatten_observation
    from dm_env import restart

    outer, *between, inner = _layers(env)
    observation = inner.task.get_observation(inner.physics)
    step = restart(flatten_observation(observation) if inner._flat_observation else observation)
    for wrapper in reversed(between):
        if "_add_pixel_observation" in dir(type(wrapper)):
            step = wrapper._add_pixel_observation(step)
    return getattr(outer, "_format_raw_obs", dict)(step.observation)


def _layers(env: Any) -> list[Any]:
    """The unwrapped environment, and each that lies inside it."""
    layers = [env.unwrapped]
    while (inner := getattr(layers[-1], "__dict__", {}).get("_env")) is not None:
        layers.append(inner)
    return layers
