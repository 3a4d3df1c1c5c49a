"""The search for suspects. It never sees the budget, so a larger one only lets it go further."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from jostle.analysis.hunting.ledger import BAD, Ledger
from jostle.analysis.hunting.questions import Asking, Questions, answers, side_by_side
from jostle.analysis.hunting.space import Space
from jostle.analysis.hunting.suspects import Suspect, Suspects
from jostle.analysis.hunting.terms import BATCH, Outcome

_CLEAN_LOOKS = ((8, 0.85), (16, 0.65), (24, 0.5))  # Trials, and the rate that is then enough.
_DEPTHS = (0.5, 1)  # The mild pass comes first, so that a small budget finds what matters most.
_PASSES = 2  # One success may be luck.
_MOST_MISSES = 4
_MOST_BLAME = 3
_LARGEST_COVERED = 3


class Search:
    """Looks for single axes that break the policy, and then for axes that do so together."""

    def __init__(self, space: Space, ledger: Ledger, together: int, against: bool) -> None:
        self._space, self._ledger = space, ledger
        self._together, self._against = together, against
        self._ask = Questions(ledger)
        self._tasks: list[Asking[None]] = []
        self._edges: Counter[int] = Counter()
        """How often each axis has tipped a group over."""
        self._blame: Counter[int] = Counter()
        self._scanned = self._tipped = 0
        self._leads: list[list[int]] = []
        self._largest = len(space.wholes)
        """The size of group above which small harms add up to a failure."""
        self._passed = [0] * len(space.axes)
        """For each axis, a bit for each group that passed with it."""
        self._passes = 0
        self.suspects = Suspects(space, ledger, against)
        self.fails_when_clean = False
        self.missed: set[int] = set()

    def run(self) -> Asking[None]:
        """Ask until nothing is left to learn."""
        self._tasks.append(self._stages())
        return side_by_side(self._tasks)

    def withstood(self, suspects: Sequence[Suspect]) -> list[int]:
        """The axes whose harsh end was passed, and which are in none of these suspects."""
        blamed = {axis for s in suspects for axis in (*s.family, *dict(s.levels))}
        return [a for a in range(len(self._space.axes)) if a not in blamed and self._survived(a)]

    def _stages(self) -> Asking[None]:
        self.fails_when_clean = not (yield from self._succeeds_when_clean(self._ask))
        if self.fails_when_clean:
            return
        if self._against:
            yield from self._succeeds_when_clean(Questions(self._ledger, against=True))
        for depth in _DEPTHS:
            axes = [axis for axis in self._free() if self._space.levels([axis], depth)]
            yield from answers(self._scan(axes[lane::BATCH], depth) for lane in range(BATCH))
        yield from self._settle(self._free())
        if self._together > 1:
            yield from self._combine()

    def _succeeds_when_clean(self, ask: Questions) -> Asking[bool]:
        for trials, enough in _CLEAN_LOOKS:
            record = yield from ask.play((), trials)
            successes = record.results.successes
            if successes >= enough * len(record):
                return True
            if successes <= (1 - enough) * len(record):
                break
        return False

    def _free(self) -> list[int]:
        return self._space.shuffled(a for a in self._space.wholes if self._space.allows([a]))

    def _survived(self, axis: int) -> bool:
        return self._ledger.survived[axis, self._space.top(axis)] >= _PASSES

    def _scan(self, axes: list[int], depth: float) -> Asking[None]:
        """Add axes until the group fails, try the last one alone, and go on from the next."""
        while group := self._space.pack(axes):
            # The more axes have tipped a group so far, the sooner the next is expected.
            chance = (self._tipped + 0.5) / (self._scanned + 10)
            prior = [1.0]
            for _ in group:
                prior[-1:] = [prior[-1] * chance, prior[-1] * (1 - chance)]
            chain = [self._space.levels(group[: n + 1], depth) for n in range(len(group))]
            edge = yield from self._ask.edge(chain, prior, sure=0.8)
            done = group[: edge + 1]
            axes = [axis for axis in axes if axis not in done]
            self._scanned += len(done)
            if edge < len(group):
                self._tipped += 1
                self._edges[group[edge]] += 1
                if not (yield from self._accuse([group[edge]])) and depth == 1:
                    self._leads.append(done)

    def _settle(self, axes: list[int]) -> Asking[None]:
        """Get a verdict on each axis that hasn't yet been in enough successes."""
        axes = [axis for axis in axes if not self._survived(axis)]
        if len(axes) > 1:
            group = self._space.pack(axes, self._scanned // (2 * self._tipped + 1) + 1)
            levels = self._space.levels(group)
            for trials in range(1, _PASSES + 1):
                record = yield from self._ask.play(levels, trials)
                if record.results.successes < trials or all(map(self._survived, group)):
                    break
            yield from answers(self._settle(half) for half in (axes[::2], axes[1::2]))
        elif axes:
            levels = self._space.levels(axes)
            for trials in range(1, _MOST_MISSES + 1):
                record = yield from self._ask.play(levels, trials)
                if self._survived(axes[0]):
                    return
                if record.count(BAD) and (yield from self._accuse(axes)):
                    return
            if record.count([Outcome.MISSED]) > len(record) / 2:
                self.missed.add(axes[0])
                self._space.bar(axes)

    def _combine(self) -> Asking[None]:
        """Try groups that hold no known suspect, until every small set has passed in some."""
        for lead in self._leads:
            if len(lead) > 1 and self._space.allows(lead):
                yield from self._shrink(lead)
        seeds = self._uncovered()
        while packed := [
            self._space.pack([*seed, *self._free()], self._largest) for seed in islice(seeds, BATCH)
        ]:
            # Equal groups would share one trial, and its luck would count several times.
            groups = list({frozenset(group): group for group in packed}.values())
            passed = yield from answers(map(self._passes_once, groups))
            self._largest += all(passed)
            for group, passes in zip(groups, passed, strict=True):
                if not passes and len(group) <= self._largest and self._space.allows(group):
                    yield from self._shrink(group)

    def _passes_once(self, group: list[int]) -> Asking[bool]:
        levels = self._space.levels(group)
        before = self._ask.record(levels).count(BAD)
        record = yield from self._ask.play(levels, len(self._ask.record(levels)) + 1)
        if record.count(BAD) > min(before, len(record) // 2):
            return False
        for axis in group:
            self._passed[axis] |= 1 << self._passes
        self._passes += 1
        return True

    def _uncovered(self) -> Iterator[tuple[int, ...]]:
        """Each small set that, when its turn comes, has passed in too few groups."""
        passed = self._passed
        largest = min(self._together, _LARGEST_COVERED)
        for size in range(2, largest + 1):
            for needed in range(1, _PASSES + 1 + (size == largest)):
                axes = sorted(self._free(), key=lambda axis: -self._edges[axis])
                for place, last in enumerate(axes):
                    for others in combinations(axes[:place], size - 1):
                        common = passed[last] & passed[others[0]] & passed[others[-1]]
                        if common.bit_count() < needed and self._space.allows((*others, last)):
                            yield (*others, last)

    def _shrink(self, group: list[int]) -> Asking[None]:
        """Find the axis that tips a group over, keep it, and repeat among those before it."""
        members: list[int] = []
        rest = sorted(group, key=lambda axis: -self._edges[axis])
        while rest and len(members) < self._together:
            chain = [self._space.levels([*members, *rest[:n]]) for n in range(len(rest) + 1)]
            enough = (1e-9, 0.1, 1)[min(len(members), 2)]
            passes = 0.05 if members else 1
            edge = yield from self._ask.edge(chain, [enough, *[1 / len(rest)] * len(rest), passes])
            if edge == len(chain):
                return
            if edge == 0:
                break
            members.append(rest[edge - 1])
            rest = rest[: edge - 1]
        self._edges.update(members)
        if members and not (yield from self._accuse(members)):
            self._largest = max(self._together, min(self._largest, 2 * len(group) // 3))

    def _accuse(self, members: Sequence[int]) -> Asking[bool]:
        """Make a suspect of these axes, or of fewer, if they fail by themselves."""
        members = yield from self.suspects.smallest(members)
        if members and self._space.allows(members):
            self._space.bar(members)
            self._tasks.insert(-1, self.suspects.take_up(members))
            self._blame.update(members)
            for axis in members:
                # An axis that nearly breaks the policy alone would be in findings without end.
                if self._blame[axis] >= _MOST_BLAME:
                    self._space.bar([axis])
        return bool(members)
