"""Showing an edit of the state in robosuite's observation, and changing nothing else in it.

An observation lags the state: positions by a substep, and a sensor that reads another's cache by a
whole step, with zeros on the first. Sampling everything again would take that lag away.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from jostle.scenes.mujoco.simulation import Simulation

SOLVER_NOISE = 1e-6
"""How much an acceleration can change when a contact elsewhere comes or goes."""


def resample(env: Any, simulation: Simulation) -> dict[str, Any]:
    """Bring every sensor up to date, and return the readings with what the sensors cached."""
    simulation.forward()
    # Twice, since some sensors read what a later one cached. No time passes for their clocks.
    for observable in 2 * list(env._observables.values()):
        observable.update(timestep=0, obs_cache=env._obs_cache, force=True)
    return _readings(env)


def lags(env: Any, simulation: Simulation) -> bool:
    """Whether any sensor's reading is out of date. This brings it up to date."""
    shown, fresh = _readings(env), resample(env, simulation)
    return not all(np.array_equal(shown[name], fresh[name]) for name in shown)


@contextmanager
def updating_what_changes(env: Any, simulation: Simulation) -> Iterator[None]:
    """Wrap an edit, after which only the sensors that it affects have new readings."""
    shown, before = _readings(env), resample(env, simulation)
    yield
    after = resample(env, simulation)
    for name, reading in shown.items():
        lagged = not np.array_equal(reading, before[name])
        if lagged and np.allclose(before[name], after[name], rtol=0, atol=SOLVER_NOISE):
            env._obs_cache[name] = reading
            if name in env._observables:
                env._observables[name]._current_observed_value = reading[()]


def _readings(env: Any) -> dict[str, Any]:
    sampled = {name: each.obs for name, each in env._observables.items() if each.is_active()}
    return {name: np.array(value) for name, value in (env._obs_cache | sampled).items()}
