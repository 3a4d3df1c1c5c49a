"""The questions that a search puts to noisy outcomes, each asked until its answer is clear.

A question is a generator. It yields the records that it wishes another trial of, the most useful
first. When it is resumed, any of them may have been played, so it reads the records again.

Only sums, products and quotients decide anything, since every machine rounds those alike.
"""

from bisect import bisect_left
from collections.abc import Collection, Generator, Iterable, Sequence
from itertools import accumulate, zip_longest
from math import fsum
from typing import TypeVar

from jostle.analysis.hunting.ledger import BAD, Ledger, Record
from jostle.analysis.hunting.terms import Levels, Outcome

T = TypeVar("T")
Asking = Generator[list[Record], None, T]

_BEST_RATE = 0.92  # However good the clean rate looks, a harmless group may fail now and then.
_BROKEN = 0.15  # The success that is expected under a weakness, as a share of the clean rate.
_MOSTLY_WELL = 0.7  # The share at which levels were clearly sized too mildly.
_BORDERLINE = 0.55  # The share at which confirmation would be a toss-up.
_QUANTILES = (0.5, 0.25, 0.75, 0.5)
_MOST_REPEATS = 12
_WIDTHS = (0.01, 0.15, 0.3)  # Of an edge, as shares of its range.
_SIZING_TRIALS = 18
_SIZED = 0.9  # The belief that must lie on a few neighbouring middles.
_RUN = 8  # The failures in a row that earn a milder rung.


def side_by_side(tasks: list[Asking[None]]) -> Asking[None]:
    """Run tasks at once, the earlier ones first. The list may grow meanwhile."""
    while tasks:
        wishes: dict[Asking[None], list[Record]] = {}
        while waiting := [task for task in tasks if task not in wishes]:
            for task in waiting:
                try:
                    wishes[task] = next(task)
                except StopIteration:
                    tasks.remove(task)
        if tasks:
            turns = zip_longest(*(wishes[task] for task in tasks))
            yield [record for turn in turns for record in turn if record is not None]


def answers(questions: Iterable[Asking[T]]) -> Asking[list[T]]:
    """Ask several questions at once."""
    found: dict[int, T] = {}

    def ask(place: int, question: Asking[T]) -> Asking[None]:
        found[place] = yield from question

    yield from side_by_side([ask(*each) for each in enumerate(questions)])
    return [found[place] for place in sorted(found)]


class Questions:
    """Questions about one policy, whose outcomes of the kinds in `bad` count as failures."""

    def __init__(
        self, ledger: Ledger, against: bool = False, bad: Collection[Outcome] = BAD
    ) -> None:
        self._ledger, self._against, self._bad = ledger, against, bad

    def record(self, levels: Levels) -> Record:
        """The policy's outcomes under these levels."""
        return self._ledger.record(levels, self._against)

    def play(self, levels: Levels, trials: int) -> Asking[Record]:
        """Bring a record up to so many trials, if the starts allow it."""
        record = self.record(levels)
        while len(record) < trials and self._ledger.is_open(record):
            yield [record] * (trials - len(record))
        return record

    def fails(self, levels: Levels) -> Asking[bool]:
        """Whether success under these levels is nearer to nothing than to the clean rate."""
        return self._weigh(levels, 1, for_it=100, against_it=20)

    def fails_mostly(self, levels: Levels) -> Asking[bool]:
        """Whether levels that are expected to fail do. It takes much to say that they don't."""
        return self._weigh(levels, _MOSTLY_WELL, for_it=10, against_it=30)

    def fails_clearly(self, levels: Levels) -> Asking[bool]:
        """Whether success is so far below half of the clean rate that fresh starts will agree."""
        return self._weigh(levels, _BORDERLINE, for_it=8, against_it=8)

    def always_fails(self, levels: Levels) -> Asking[bool]:
        """Whether a run of trials under these levels has no success."""
        for trials in range(1, _RUN + 1):
            record = yield from self.play(levels, trials)
            if record.count(self._bad) < len(record):
                return False
        return True

    def edge(
        self,
        chain: Sequence[Levels],
        prior: Sequence[float],
        sure: float = 0.9,
        most: float | None = None,
    ) -> Asking[int]:
        """The first place that fails in a chain of ever harsher levels, or its length if none does.

        This is bisection that survives wrong answers: each trial goes to the median of what is
        believed. `prior` weighs each answer. It ends when one answer holds `sure` of the
        belief, or after `most` trials, since a gradual edge never gets there.
        """
        records = [self.record(levels) for levels in chain]
        rate = self._clean_rate()
        most = most or (2.5 * len(chain).bit_length() + 4) / (rate * rate)
        most += sum(map(len, records))
        while True:
            belief, odds = [prior[0]], 1.0
            for record, weight in zip(records, prior[1:], strict=True):
                if record.outcomes:
                    odds /= self._odds(record, _BROKEN * rate, rate)
                belief.append(weight * odds)
            below = list(accumulate(belief))
            places = [_nearest(below[:-1], share * below[-1]) for share in _QUANTILES]
            wishes = [records[place] for place in places if self._ledger.is_open(records[place])]
            if max(belief) >= sure * below[-1] or sum(map(len, records)) >= most or not wishes:
                return bisect_left(below, below[-1] / 2)
            yield wishes

    def harms(self, ladder: Sequence[Levels]) -> Asking[list[float]]:
        """The share that each rung does of the harm of the last, which is known to fail.

        Success is taken to fall along a ramp, whose middle and width are both unknown. Trials go
        where the middle is believed to be.
        """
        if len(ladder) == 1:
            return [1.0]
        records, rate = [self.record(levels) for levels in ladder], self._clean_rate()
        rungs = range(len(ladder))
        middles = [half / 2 - 0.75 for half in range(2 * len(ladder))]
        ramps = [
            [min(max(0.5 + (rung - middle) / (width * len(ladder)), 0), 1) for rung in rungs]
            for middle in middles
            for width in _WIDTHS
        ]
        most = sum(map(len, records)) + _SIZING_TRIALS / (rate * rate)
        window = 2 * max(1, len(ladder) // 10) + (len(ladder) > 5)  # In half rungs.
        while True:
            belief = [1.0] * len(ramps)
            for rung, record in enumerate(records):
                for place, ramp in enumerate(ramps if record.outcomes else ()):
                    chance = rate * (1 - (1 - _BROKEN) * ramp[rung])
                    belief[place] *= self._odds(record, chance, rate)
            below = list(accumulate(belief))[len(_WIDTHS) - 1 :: len(_WIDTHS)]
            runs = [high - low for low, high in zip([0, *below], below[window - 1 :], strict=False)]
            aims = (middles[bisect_left(below, share * below[-1])] for share in (0.3, 0.7, 0.5))
            tried = (records[min(max(round(aim), 0), len(ladder) - 2)] for aim in aims)
            wishes = list(filter(self._ledger.is_open, tried))
            if max(runs) >= _SIZED * below[-1] or sum(map(len, records)) >= most or not wishes:
                break
            yield wishes
        weighed = list(zip(belief, ramps, strict=True))
        harms = (fsum(weight * ramp[rung] for weight, ramp in weighed) for rung in rungs[:-1])
        return [*(harm / below[-1] for harm in harms), 1.0]

    def _weigh(
        self, levels: Levels, share: float, for_it: float, against_it: float
    ) -> Asking[bool]:
        """Wald's sequential test of a broken policy against one with `share` of the clean rate."""
        record, rate = self.record(levels), self._clean_rate()
        while True:
            odds = self._odds(record, _BROKEN * rate, share * rate)
            if not 1 / against_it < odds < for_it:
                return odds > 1
            if len(record) >= _MOST_REPEATS or not self._ledger.is_open(record):
                return odds > 1
            yield [record, record]

    def _odds(self, record: Record, low: float, high: float) -> float:
        """How much likelier a record is at a low rate of success than at a high one."""
        odds = 1.0
        for outcome in record.outcomes.values():
            odds *= (1 - low) / (1 - high) if outcome in self._bad else low / high
        return odds

    def _clean_rate(self) -> float:
        clean = self.record(()).results
        return min((clean.successes + 0.8) / (clean.episodes + 1), _BEST_RATE)


def _nearest(rising: list[float], value: float) -> int:
    place = min(bisect_left(rising, value), len(rising) - 1)
    return place - 1 if place and value - rising[place - 1] < rising[place] - value else place
