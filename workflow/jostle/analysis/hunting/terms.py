"""What a hunt is given, what it asks for, and what it finds."""

from dataclasses import dataclass
from enum import Enum

Levels = tuple[tuple[int, int], ...]
"""Perturbations that are applied together, as sorted (axis, rung) pairs. Clean is empty."""

BATCH = 4
"""The trials in a batch of the search. Confirmation's batches are larger."""

# Of every five seeds, the first two are the search's and the rest are reserved.
_SEARCHED, _RESERVED = 2, 3


@dataclass(frozen=True)
class Axis:
    """One perturbation with a ladder of levels, from the mildest at rung 0 to the harshest."""

    rungs: int
    parts: tuple[int, ...] = ()
    """The axes that this group splits into. They are tried only once the group is implicated."""
    rivals: tuple[int, ...] = ()
    """The axes that can't be applied with this one. Naming a pair on one side is enough."""


@dataclass(frozen=True)
class Trial:
    """One episode that a hunt asks for. It never asks for the same one twice."""

    levels: Levels
    start: int
    """The start's number within the search's pool, or within the reserved pool if `fresh`."""
    fresh: bool = False
    against: bool = False
    """Whether the other policy plays it."""

    @property
    def seed(self) -> int:
        """The start's number among all of the scene's starts, of which the pools share none."""
        first, width = (_SEARCHED, _RESERVED) if self.fresh else (0, _SEARCHED)
        block, place = divmod(self.start, width)
        return block * (_SEARCHED + _RESERVED) + first + place


def pool_sizes(starts: int) -> tuple[int, int]:
    """How many of a scene's starts are the search's, and how many are reserved."""
    blocks, rest = divmod(starts, _SEARCHED + _RESERVED)
    searched = blocks * _SEARCHED + min(rest, _SEARCHED)
    return searched, starts - searched


class Outcome(Enum):
    """How a trial ended."""

    SUCCESS = "success"
    FAILURE = "failure"
    MISSED = "missed"
    """A perturbation didn't take effect, so the episode is no failure."""
    CRASH = "crash"
    """The policy raised an exception or gave an invalid action."""
    ERROR = "error"
    """Anything else went wrong, so the episode is no failure."""


@dataclass(frozen=True)
class Count:
    """Successes among the trials that gave a result."""

    episodes: int = 0
    successes: int = 0


@dataclass(frozen=True)
class Weakness:
    """A smallest set of perturbations that halves success, at the mildest levels found to do so."""

    levels: Levels
    confirmed: bool
    crash: bool
    """Whether the policy crashes under it. Crashes then count as its failures."""
    fresh: Count
    """Its results on reserved starts, which alone give its rate. Empty until it is tested there."""
    trials: tuple[Trial, ...]
    """The trials that `fresh` counts."""
    example: Trial | None
    """A trial that failed under exactly these levels, on a reserved start if there is one."""
    without: tuple[Count, ...] = ()
    """For each of `levels`, the results on reserved starts with that member left out."""
    other: Count | None = None
    """The other policy's results under it on reserved starts, in a hunt against one."""
    sized: bool = True
    """False if the budget ended before the search for its mildest levels did."""


@dataclass(frozen=True)
class Findings:
    """What a hunt knows so far."""

    episodes: int
    """The trials that the hunted policy has played."""
    clean: Count
    fails_when_clean: bool
    """Whether the policy mostly fails with no perturbation, so that there is nothing to find."""
    weaknesses: tuple[Weakness, ...]
    """Mildest first, with the confirmed before the others."""
    withstood: tuple[int, ...]
    """The axes whose harsh end the policy passed, and which are in no weakness."""
    unresolved: tuple[int, ...]
    """The axes that the budget didn't settle."""
    left_out: tuple[tuple[int, Outcome], ...]
    """The axes that couldn't be tried, each with what it gave: `MISSED` or `ERROR`."""
    shared: tuple[Levels, ...]
    """What breaks the other policy too, in a hunt against one."""
    all_at_once: float | None
    """How far along their ranges the axes in no weakness can go together before success halves.

    It is None if success never does, or if the hunt hasn't measured it.
    """
    all_at_once_measured: bool = False
