"""Where the time of episodes goes. It sizes jobs and estimates runs, and decides no result."""

import time
from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Pace:
    """Counts and seconds, summed over some episodes."""

    episodes: int = 0
    reset_s: float = 0
    """The time that an episode takes once, whatever its length."""
    steps: int = 0
    step_s: float = 0
    calls: int = 0
    call_s: float = 0
    """The time in the policy's calls, which includes rendering the pictures that it reads."""
    actions: int = 0
    """The steps that the calls provided for, even beyond an episode's end."""
    cut_short: int = 0
    """How many of the episodes the step limit ended."""
    cut_steps: int = 0
    """The steps of those episodes."""
    starts: int = 0
    """How many times a worker loaded the scene and the policy."""
    start_s: float = 0

    def __add__(self, other: "Pace") -> "Pace":
        return Pace(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def episode_s(self, steps: float) -> float:
        """The seconds that an episode of this many steps takes."""
        each_step_s = self.step_s / self.steps + self.call_s / self.actions
        return self.reset_s / self.episodes + steps * each_step_s

    def expected_steps(self, limit: int) -> float:
        """An episode's mean length, if those that the step limit ended would reach this one."""
        ended_steps = self.steps - self.cut_steps
        return min((ended_steps + self.cut_short * limit) / self.episodes, limit)


class Stopwatch:
    """Times one episode's reset, calls and steps."""

    def __init__(self) -> None:
        self.resets: list[float] = []
        self.calls: list[float] = []
        self.steps: list[float] = []
        self.actions = 0
        self._last = time.perf_counter()

    def lap(self, laps: list[float]) -> None:
        """Add the time since the last lap to one of the three lists."""
        last, self._last = self._last, time.perf_counter()
        laps.append(self._last - last)

    def pace(self, max_steps: int, is_first: bool) -> Pace:
        """The episode's pace. `is_first` says that it was the first since the policy was opened.

        What the first call and the first step took beyond the others isn't scaled with the
        episode's length. In a first episode, where code gets compiled, it counts as starting.
        """
        slow_call_s, slow_step_s = _excess_of_first(self.calls), _excess_of_first(self.steps)
        once_s, is_cut = slow_call_s + slow_step_s, len(self.steps) == max_steps
        return Pace(
            episodes=1,
            reset_s=sum(self.resets) + (0 if is_first else once_s),
            steps=len(self.steps),
            step_s=sum(self.steps) - slow_step_s,
            calls=len(self.calls),
            call_s=sum(self.calls) - slow_call_s,
            actions=self.actions,
            cut_short=int(is_cut),
            cut_steps=max_steps * is_cut,
            start_s=once_s if is_first else 0,
        )


def _excess_of_first(laps: list[float]) -> float:
    return max(laps[0] - sum(laps[1:]) / len(laps[1:]), 0) if len(laps) > 1 else 0
