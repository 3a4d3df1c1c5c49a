"""From a few axes that seem to fail together to a smallest set, at its mildest levels."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from jostle.analysis.hunting.ledger import Ledger
from jostle.analysis.hunting.questions import Asking, Questions, answers
from jostle.analysis.hunting.space import Space
from jostle.analysis.hunting.terms import Levels, Outcome

_NEARLY_ALL = 0.85  # The share of the harsh ends' harm that the reported levels should do.


@dataclass(eq=False)
class Suspect:
    """A weakness as the search sees it, before any reserved start has been played."""

    levels: Levels
    family: frozenset[int]
    """The axes that were implicated, before any group among them was split."""
    shared: bool = False
    """Whether it breaks the other policy too."""
    sized: bool = False
    """Whether the search for its mildest levels has ended."""


class Suspects:
    """The suspects of a search, and the work of sizing them."""

    def __init__(self, space: Space, ledger: Ledger, against: bool) -> None:
        self._space, self._ledger, self._against = space, ledger, against
        self._ask = Questions(ledger)
        self.found: list[Suspect] = []

    def smallest(self, members: Sequence[int]) -> Asking[list[int]]:
        """Those of these axes that are needed to fail at their harsh ends; none if they pass."""
        if not (yield from self._ask.fails(self._space.levels(members))):
            return []
        if len(members) > 1:
            fewer = [[axis for axis in members if axis != left] for left in members]
            failing = yield from answers(self._ask.fails(self._space.levels(f)) for f in fewer)
            if any(failing):
                return (yield from self.smallest(fewer[failing.index(True)]))
        return list(members)

    def take_up(self, members: Sequence[int]) -> Asking[None]:
        """List a smallest set at once, and return the task that splits and sizes it."""
        suspect = Suspect(self._space.levels(members), frozenset(members))
        self.found.append(suspect)
        return self._work_out(suspect)

    def best_levels(self, suspect: Suspect) -> Levels:
        """Its levels or, while it is being sized, the mildest that have only failed, and twice."""
        if suspect.sized:
            return suspect.levels
        ladders = (self._ladder(axis, suspect.levels) for axis, _ in suspect.levels)
        records = (self._ask.record(levels) for ladder in ladders for levels in ladder)
        failing = [r.levels for r in records if r.count([Outcome.FAILURE]) == len(r) > 1]
        return min(failing, key=self._space.harshness, default=suspect.levels)

    def _work_out(self, suspect: Suspect) -> Asking[None]:
        members = [axis for axis, _ in suspect.levels]
        for whole in members:
            others = [axis for axis in members if axis != whole]
            split = [
                self._space.levels([*others, part])
                for part in self._space.axes[whole].parts
                if not self._space.clash(part, others)
            ]
            failing = yield from answers(map(self._ask.fails, split))
            if any(failing):
                parts = [
                    Suspect(levels, suspect.family)
                    for levels, fails in zip(split, failing, strict=True)
                    if fails
                ]
                self.found.remove(suspect)
                self.found += parts
                for part in parts:
                    yield from self._work_out(part)
                return
        harsh = suspect.levels
        yield from self._size(suspect, self._ask)
        if self._crashes(harsh) and not self._crashes(suspect.levels):
            crash = Suspect(harsh, suspect.family)
            self.found.append(crash)
            yield from self._size(crash, Questions(self._ledger, bad=[Outcome.CRASH]))

    def _crashes(self, levels: Levels) -> bool:
        return self._ask.record(levels).trouble is Outcome.CRASH

    def _size(self, suspect: Suspect, ask: Questions) -> Asking[None]:
        """Find each member's edge with the others harsh, and check them together."""
        harsh = suspect.levels
        harms = yield from answers(ask.harms(self._ladder(axis, harsh)) for axis, _ in harsh)
        levels = tuple(zip(dict(harsh), _likely_rungs(harms), strict=True))
        if (yield from ask.fails_mostly(levels)):
            for axis, rung in levels:
                milder = _with(levels, axis, rung - 1)
                if rung and not ask.record(_with(harsh, axis, rung - 1)).results.successes:
                    levels = milder if (yield from ask.always_fails(milder)) else levels
        else:  # Harms add up, so that an edge lies further out when the others are mild.
            while levels != harsh and not (yield from ask.fails_clearly(levels)):
                levels = tuple((a, min(rung + 1, self._space.top(a))) for a, rung in levels)
        suspect.levels, suspect.sized = levels, True
        if self._against:
            other = Questions(self._ledger, against=True)
            suspect.shared = yield from other.fails(suspect.levels)

    def _ladder(self, axis: int, harsh: Levels) -> list[Levels]:
        return [_with(harsh, axis, rung) for rung in range(self._space.axes[axis].rungs)]


def _with(levels: Levels, axis: int, rung: int) -> Levels:
    return tuple((dict(levels) | {axis: rung}).items())


def _likely_rungs(harms: list[list[float]]) -> list[int]:
    """Each member's rung, such that together they should do nearly all of their harm."""
    rungs = [0] * len(harms)
    while prod(each := [h[rung] for h, rung in zip(harms, rungs, strict=True)]) < _NEARLY_ALL:
        rungs[each.index(min(each))] += 1
    return rungs
