"""Where a monotone curve falls to half of the clean rate."""

import math
from dataclasses import dataclass

import numpy as np

from jostle.analysis.inference.estimate import Array, Z

# The clean rates that the likelihood is maximised over, as standard errors from the observed one.
_CLEAN_OFFSETS = np.linspace(-4, 4, 81)
_ONE_IN_A_THOUSAND = 3.09


@dataclass(frozen=True)
class BreakingPoint:
    """Either a level with its interval, or the reason for none and perhaps a one-sided bound."""

    level: float | None = None
    interval: tuple[float | None, float | None] = (None, None)
    reason: str | None = None
    harm: str | None = None
    """Whether harm grows as the level `rises` or `falls`."""


def find_breaking_point(
    levels: Array, successes: Array, episodes: Array, clean_successes: int, clean_episodes: int
) -> BreakingPoint:
    """`levels` rise, and each has at least one episode."""
    if not clean_episodes:
        return BreakingPoint(reason="There is no valid clean episode, so no rate to take half of.")
    if not clean_successes:
        return BreakingPoint(reason="The policy never succeeds when clean.")
    if len(levels) < 2:
        return BreakingPoint(reason="Fewer than two levels have a valid episode.")
    rising = _gap_likelihoods(successes, episodes, clean_successes, clean_episodes)
    falling = _gap_likelihoods(successes[::-1], episodes[::-1], clean_successes, clean_episodes)
    best = max(rising.max(), falling.max())
    saturated = _likelihood(successes, episodes, successes / episodes).sum()
    saturated += _likelihood(clean_successes, clean_episodes, clean_successes / clean_episodes)
    if 2 * (saturated - best) > _chi_squared_limit(len(levels)):
        return BreakingPoint(
            reason="Success both falls and rises along the sweep. Sweep each side on its own."
        )

    harm_rises = bool(rising.max() >= falling.max())
    order = slice(None, None, 1 if harm_rises else -1)
    half = clean_successes / clean_episodes / 2
    level = _crossing(levels[order], successes[order], episodes[order], half)
    # Gap g lies below levels[g]; the first and the last are outside the sweep.
    up, down = (2 * (best - gaps) <= Z**2 for gaps in (rising, falling[::-1]))
    surviving = np.flatnonzero(up | down)
    ends = [None, *levels.tolist(), None]
    interval = ends[surviving[0]], ends[surviving[-1] + 1]
    harm = ("rises" if harm_rises else "falls") if up.any() != down.any() else None
    if level is not None and None not in interval:
        return BreakingPoint(level, interval, None, harm)
    if level is not None:
        reason = "Success may fall to half only outside the sweep. Widen it, or add episodes."
    elif successes.sum() / episodes.sum() > half:
        reason = "Success doesn't fall to half of the clean rate within the sweep."
    else:
        reason = "Success is at or below half of the clean rate at every level. Add milder ones."
    return BreakingPoint(None, interval, reason, harm)


def _crossing(levels: Array, successes: Array, episodes: Array, half: float) -> float | None:
    """Interpolate the isotonic fit, with levels from mild to severe."""
    blocks: list[tuple[int, int, int]] = []
    for index in range(len(levels)):
        _pool(blocks, int(successes[index]), int(episodes[index]))
    rates = np.repeat([won / played for won, played, _ in blocks], [size for *_, size in blocks])
    if rates[0] <= half or rates[-1] > half:
        return None
    after = int(np.argmax(rates <= half))
    share = (rates[after - 1] - half) / (rates[after - 1] - rates[after])
    return float(levels[after - 1] + share * (levels[after] - levels[after - 1]))


def _gap_likelihoods(
    successes: Array, episodes: Array, clean_successes: int, clean_episodes: int
) -> Array:
    """For each g, the best falling curve with only its first g levels above half of clean."""
    observed = clean_successes / clean_episodes
    error = math.sqrt((observed * (1 - observed) + 1 / clean_episodes) / clean_episodes)
    clean = np.clip(observed + error * _CLEAN_OFFSETS, 1e-9, 1)
    above = _prefix_likelihoods(successes, episodes, clean / 2)
    # Read backwards, failures fall too, and stay above one minus half.
    below = _prefix_likelihoods((episodes - successes)[::-1], episodes[::-1], 1 - clean / 2)[::-1]
    total = above + below + _likelihood(clean_successes, clean_episodes, clean)
    return np.asarray(total.max(axis=1))


def _prefix_likelihoods(successes: Array, episodes: Array, floors: Array) -> Array:
    """For each prefix and each floor, the likelihood of the best falling curve above that floor."""
    blocks: list[tuple[int, int, int]] = []
    totals = np.zeros((len(successes) + 1, len(floors)))
    for index in range(len(successes)):
        won, played, size = _pool(blocks, int(successes[index]), int(episodes[index]))
        last = _likelihood(won, played, np.maximum(won / played, floors))
        totals[index + 1] = totals[index + 1 - size] + last
    return totals


def _pool(blocks: list[tuple[int, int, int]], won: int, played: int) -> tuple[int, int, int]:
    """Append a level, and pool it with the blocks before it until the rates never rise."""
    size = 1
    while blocks and blocks[-1][0] * played < won * blocks[-1][1]:
        before = blocks.pop()
        won, played, size = won + before[0], played + before[1], size + before[2]
    blocks.append((won, played, size))
    return blocks[-1]


def _likelihood(won: Array | int, played: Array | int, rate: Array | float) -> Array:
    rate = np.clip(rate, 1e-12, 1 - 1e-12)
    return np.asarray(won * np.log(rate) + (played - won) * np.log1p(-rate))


def _chi_squared_limit(levels: int) -> float:
    """The deviance that a monotone curve exceeds once in 1,000, by Wilson and Hilferty's rule."""
    # With a few episodes to a level, each adds up to 1.4 to the deviance and not 1.
    spread = 2 / (9 * levels)
    return 1.4 * levels * (1 - spread + _ONE_IN_A_THOUSAND * math.sqrt(spread)) ** 3
