"""Choosing the level of each next episode so that it says most about the breaking point.

A Bayesian rule in the manner of QUEST+. Its curves only place episodes: the estimate that users
read comes from `curves`, which assumes no shape.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from jostle.analysis.inference.estimate import Array

# The candidate curves, on a ladder that runs from 0 to 1. Floors are shares of the top.
_CROSSINGS = (np.arange(-3, 35) + 0.5) / 32
_WIDTHS = (0.004, 0.02, 0.05, 0.12)
_TOPS = (0.5, 0.7, 0.87, 0.98)
_FLOORS = (0.02, 0.25)

_CONFIRM_FROM, _CONFIRM_EVERY = 12, 3
_CLEAR_EVIDENCE = 3.0  # a log-likelihood ratio


def next_rung(rungs: int, outcomes: Sequence[tuple[int, bool]]) -> int:
    """The rung for the next episode, given each earlier valid episode's rung and success."""
    chances, log_success, log_failure = _curves(rungs)
    successes, failures = np.zeros(rungs), np.zeros(rungs)
    for rung, success in outcomes:
        (successes if success else failures)[rung] += 1
    logs = (log_success * successes + log_failure * failures).sum(axis=2)
    posterior = np.exp(logs - logs.max())
    posterior /= posterior.sum()
    if len(outcomes) >= _CONFIRM_FROM and len(outcomes) % _CONFIRM_EVERY == 0:
        # `curves` gives no estimate until it sees success on both sides of half, and the
        # episodes near the crossing show neither.
        half = (
            float(posterior.reshape(len(_CROSSINGS), len(_TOPS), -1).sum(axis=(0, 2)) @ _TOPS) / 2
        )
        if not _shown_above(failures[::-1], successes[::-1], 1 - half):
            return rungs - 1
        if not _shown_above(successes, failures, half):
            return 0
    # The joint chance of each crossing and each outcome, were the episode played at each rung.
    succeeds = (posterior[:, :, None] * chances).sum(axis=1)
    fails = posterior.sum(axis=1)[:, None] - succeeds
    # Rounding keeps ties from being broken by a machine's last bits.
    return int(np.argmin(np.round(_entropy(succeeds) + _entropy(fails), 9)))


def _shown_above(hits: Array, misses: Array, rate: float) -> bool:
    """Whether some run of rungs, starting from the first, clearly hits more often than `rate`."""
    hits, misses = hits.cumsum() + 1e-9, misses.cumsum() + 1e-9
    seen = hits / (hits + misses)
    evidence = hits * np.log(seen / rate) + misses * np.log((1 - seen) / (1 - rate))
    return bool(((seen > rate) & (evidence > _CLEAR_EVIDENCE)).any())


def _entropy(joint: Array) -> Array:
    """The crossing's entropy after an outcome, times that outcome's chance."""
    joint = np.maximum(joint, 1e-300)
    return np.asarray(-(joint * np.log(joint / joint.sum(axis=0))).sum(axis=0))


@lru_cache(maxsize=8)
def _curves(rungs: int) -> tuple[Array, Array, Array]:
    """The chance of success by crossing, shape and rung, and the logs of it and its complement."""
    crossing, top, width, floor, place = np.meshgrid(
        _CROSSINGS, _TOPS, _WIDTHS, _FLOORS, np.linspace(0, 1, rungs), indexing="ij"
    )
    # The shift puts half of the top at the crossing, whatever the floor.
    odds = np.exp((place - crossing) / width) / (1 - 2 * floor)
    chances = (top * (floor + (1 - floor) / (1 + odds))).reshape(len(_CROSSINGS), -1, rungs)
    return chances, np.log(chances), np.log1p(-chances)
