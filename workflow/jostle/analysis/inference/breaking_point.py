"""The level at which a monotone curve falls to half of the clean rate, and its interval.

SciPy is imported where it is used, so that a comparison without a sweep needn't wait for it.
"""

import math
from dataclasses import dataclass

import numpy as np

from jostle.analysis.inference.estimate import Array, Z
from jostle.analysis.inference.shared_starts import UnitCounts

# The clean rates that the likelihood is maximised over, as standard errors from the observed one.
_CLEAN_OFFSETS = np.linspace(-4, 4, 81)
_NOT_MONOTONE_P = 0.001
# With a few episodes to a level, each level adds up to this much to the deviance, and not 1.
_DEVIANCE_PER_LEVEL = 1.4


@dataclass(frozen=True)
class BreakingPoint:
    """Either a level with its interval, or the reason for none and perhaps a one-sided bound."""

    level: float | None = None
    interval: tuple[float | None, float | None] = (None, None)
    reason: str | None = None
    harm: str | None = None
    """Whether harm grows as the level `rises` or `falls`."""
    gap: tuple[float, float] | None = None
    """The neighbouring levels between which `level` was interpolated."""


def find_breaking_point(
    levels: Array,
    successes: Array,
    episodes: Array,
    clean_successes: int,
    clean_episodes: int,
    units: UnitCounts | None = None,
) -> BreakingPoint:
    """Locate the breaking point of a curve whose `levels` rise, each with at least one episode.

    Without `units`, all episodes count as independent.
    """
    from scipy import special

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
    if 2 * (saturated - best) > _DEVIANCE_PER_LEVEL * special.chdtri(len(levels), _NOT_MONOTONE_P):
        return BreakingPoint(
            reason="Success both falls and rises along the sweep. Sweep each side on its own."
        )

    harm_rises = bool(rising.max() >= falling.max())
    order = slice(None, None, 1 if harm_rises else -1)
    half = clean_successes / clean_episodes / 2
    rates = _falling_fit(successes[order], episodes[order])
    # Gap g lies below levels[g]; the first and the last are outside the sweep.
    up, down = (2 * (best - gaps) <= Z**2 for gaps in (rising, falling[::-1]))
    surviving = np.flatnonzero(up | down)
    first, last = int(surviving[0]), int(surviving[-1])
    was_inside = first > 0 and last < len(levels)
    if units is not None and units.differ(rates[order]):
        for sign, gaps in ((1, np.flatnonzero(up)), (-1, np.flatnonzero(down))):
            if len(gaps):
                wide = units.widened(int(gaps[0]), int(gaps[-1]), sign)
                first, last = min(first, wide[0]), max(last, wide[1])
    ends = [None, *levels.tolist(), None]
    interval = ends[first], ends[last + 1]
    harm = ("rises" if harm_rises else "falls") if up.any() != down.any() else None
    crosses = rates[0] > half >= rates[-1]
    if crosses:
        after = int(np.argmax(rates <= half))
        mild, severe = levels[order][after - 1 : after + 1].tolist()
        gap = min(mild, severe), max(mild, severe)
        if None not in interval:
            share = float((rates[after - 1] - half) / (rates[after - 1] - rates[after]))
            return BreakingPoint(mild + share * (severe - mild), interval, None, harm, gap)
        more = "scenarios or seeds, since those run differ widely" if was_inside else "episodes"
        reason = (
            f"Success falls to half between {gap[0]:g} and {gap[1]:g} in these episodes, too "
            f"uncertainly to give a breaking point. Widen the sweep, or add {more}."
        )
    elif successes.sum() / episodes.sum() > half:
        reason = "Success doesn't fall to half of the clean rate within the sweep."
    else:
        reason = "Success is at or below half of the clean rate at every level. Add milder ones."
    return BreakingPoint(None, interval, reason, harm)


def difference_interval(
    baseline: BreakingPoint, other: BreakingPoint, correlation: float = 0.0
) -> tuple[float, float]:
    """The 95% interval for one located breaking point minus another.

    No number of episodes says where in its gap a point lies, so the two gaps add up in full. What
    each interval has beyond its gap is chance, and adds as in Zou and Donner's MOVER.
    `correlation` is that of the two policies' success over their shared units.
    """
    their_low, their_high, their_gap = _reaches(baseline)
    low, high, gap = _reaches(other)
    # A breaking point is a median of the units', and medians correlate less than their values.
    shared = 2 / math.pi * math.asin(min(max(correlation, 0.0), 1.0))

    def combined(one: float, another: float) -> float:
        return math.sqrt(max(one**2 + another**2 - 2 * shared * one * another, 0.0))

    return (
        gap[0] - their_gap[1] - combined(low, their_high),
        gap[1] - their_gap[0] + combined(high, their_low),
    )


def _reaches(point: BreakingPoint) -> tuple[float, float, tuple[float, float]]:
    """How far a located point's interval reaches below and above its gap, and the gap."""
    (low, high), gap = point.interval, point.gap
    if low is None or high is None or gap is None:
        raise ValueError("the breaking point was not located")
    return max(gap[0] - low, 0.0), max(high - gap[1], 0.0), gap


def _falling_fit(successes: Array, episodes: Array) -> Array:
    """The isotonic fit of the rates, with levels from mild to severe."""
    blocks: list[tuple[int, int, int]] = []
    for index in range(len(successes)):
        _pool(blocks, int(successes[index]), int(episodes[index]))
    return np.repeat([won / played for won, played, _ in blocks], [size for *_, size in blocks])


def _gap_likelihoods(
    successes: Array, episodes: Array, clean_successes: int, clean_episodes: int
) -> Array:
    """For each g, the log-likelihood of the best falling curve with g levels above half."""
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
    """Append a level, and pool it with the blocks before it until the rates never rise.

    SciPy's isotonic regression would have to start again for each prefix.
    """
    size = 1
    while blocks and blocks[-1][0] * played < won * blocks[-1][1]:
        before = blocks.pop()
        won, played, size = won + before[0], played + before[1], size + before[2]
    blocks.append((won, played, size))
    return blocks[-1]


def _likelihood(won: Array | int, played: Array | int, rate: Array | float) -> Array:
    rate = np.clip(rate, 1e-12, 1 - 1e-12)
    return np.asarray(won * np.log(rate) + (played - won) * np.log1p(-rate))
