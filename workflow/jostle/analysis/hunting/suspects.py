"""From a few axes that seem to fail together to a smallest set, at its mildest levels."""

from collections.abc import Sequence
from dataclasses import dataclass

from jostle.analysis.hunting.ledger import Ledger
from jostle.analysis.hunting.questions import Asking, Questions, answers
from jostle.analysis.hunting.space import Space
from jostle.analysis.hunting.terms import Levels, Outcome

_STEPS = 8  # A level is wanted to within one such part of its range.


@dataclass(eq=False)
class Suspect:
    """A weakness as the search sees it, before any reserved start has been played."""

    levels: Levels
    family: frozenset[int]
    """The axes that were implicated, before any group among them was split."""
    shared: bool = False
    """Whether it breaks the other policy too."""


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
        """Find each member's edge with the others harsh, then raise all until it clearly fails."""
        harsh = suspect.levels
        edges = yield from answers(self._edge_of(axis, harsh, ask) for axis, _ in harsh)
        for step in range(_STEPS + 1):
            levels = tuple(
                (axis, min(edge + step * (top + 1) // _STEPS, top))
                for (axis, top), edge in zip(harsh, edges, strict=True)
            )
            if levels == harsh or (yield from ask.fails_clearly(levels)):
                suspect.levels = levels
                break
        if self._against:
            other = Questions(self._ledger, against=True)
            suspect.shared = yield from other.fails(suspect.levels)

    def _edge_of(self, axis: int, harsh: Levels, ask: Questions) -> Asking[int]:
        top = self._space.top(axis)
        if not top:
            return 0
        chain = [tuple((dict(harsh) | {axis: rung}).items()) for rung in range(top)]
        return (yield from ask.edge(chain, [1] * (top + 1), 0.8, slack=(top + 1) // _STEPS))
