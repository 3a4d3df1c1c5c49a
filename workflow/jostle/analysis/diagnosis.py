"""The method of a diagnosis: a hunt in reverse, for the repairs under which a policy succeeds.

A variant of the policy is `Levels`: for each slot that is repaired, the option that it takes.
"""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from math import fsum

from jostle.analysis.hunting.confirmation import fisher_p
from jostle.analysis.hunting.terms import Count, Levels, Trial, pool_sizes

BATCH = 8
ALPHA = Fraction(1, 100)
"""The most chance that repairs which don't help are confirmed."""
GOOD = 0.9
"""The rate of success from which nothing better is looked for."""

_FEWEST_STARTS, _MOST_STARTS = 10, 100
_COST = 0.04  # What a repair must add to the score to be worth having.
_SLIGHT = 0.1  # A loss of success that doesn't show a repair to be needed.
_FIRST_LOOK, _MOST_LOOKS = 4, 3


@dataclass(frozen=True)
class Played:
    """How a trial went."""

    success: bool
    progress: float = 0.0
    trajectory: str | None = None
    """A digest, which is equal for two trials only if all the same things happened."""

    @property
    def score(self) -> float:
        return 1.0 if self.success else self.progress / 2


@dataclass(frozen=True)
class Verdict:
    """What a diagnosis found."""

    before: Count
    """The results without repairs: on reserved starts, if any repairs were tested there."""
    best: Levels
    """The variant that did best in the search. It is empty if none beat the policy as it is."""
    after: Count | None
    """Its results on reserved starts, unless it succeeded no more often in the search."""
    confirmed: bool
    tried: dict[Levels, Count]
    """Each variant's results in the search."""
    idle: tuple[Levels, ...]
    """The moves that changed nothing in any episode."""


Batches = Generator[list[Trial], Sequence[Played], None]


class Diagnosis:
    """Searches for the best variant, shrinks it, and confirms it, in at most `episodes` trials.

    `moves` are the repairs that may be added in one step, the likeliest first. `starts` is how
    many the scene has.
    """

    def __init__(self, moves: Sequence[Levels], episodes: int, starts: int | None = None) -> None:
        self._moves, self._episodes, self._left = moves, episodes, episodes
        searched, self._reserved = pool_sizes(starts or 10 * episodes)
        self._starts = min(max(episodes // 15, _FEWEST_STARTS), _MOST_STARTS, searched)
        self._played: dict[Levels, dict[int, Played]] = defaultdict(dict)
        self._fresh: dict[Levels, dict[int, Played]] = defaultdict(dict)
        self._turn = 0
        self._best: Levels = ()

    def batches(self) -> Batches:
        """Yield each batch of trials, to be sent how they went in the same order."""
        yield from self._play([Trial((), start) for start in range(self._starts)])
        # A policy that often succeeds as it is has less to gain, which takes more starts to show.
        is_weak = self._rate(()) < 0.4
        enough = self._starts // 2 if is_weak else self._starts
        fresh = min(self._starts if is_weak else max(self._episodes // 6, 10), self._reserved)
        while self._rate(self._best) < GOOD:
            spare = self._left - 2 * fresh - enough * len(self._best) // 2
            if not (trials := list(islice(self._wishes(enough), max(min(BATCH, spare), 0)))):
                break
            yield from self._play(trials)
            known = (variant for variant, each in self._played.items() if len(each) >= enough)
            self._best = max(known, key=self._worth)
        if self._rate(self._best) > self._rate(()):
            yield from self._shrink(enough, kept=2 * fresh)
            both = ((), self._best)
            yield from self._play([Trial(v, start, True) for start in range(fresh) for v in both])

    def verdict(self) -> Verdict:
        """What it knows from the trials that it has been sent."""
        before = _count(self._fresh.get(()) or self._played[()])
        after = _count(self._fresh[self._best]) if self._fresh else None
        return Verdict(
            before,
            self._best,
            after,
            confirmed=after is not None and fisher_p(before, after) <= ALPHA,
            tried={variant: _count(each) for variant, each in self._played.items() if variant},
            idle=tuple(m for m in self._moves if m in self._played and self._is_idle(m)),
        )

    def _play(self, trials: list[Trial]) -> Batches:
        results = yield trials
        self._left -= len(trials)
        for trial, played in zip(trials, results, strict=True):
            (self._fresh if trial.fresh else self._played)[trial.levels][trial.start] = played

    def _wishes(self, enough: int) -> Iterator[Trial]:
        """The next trials: of each move, of what may beat the best, and then of what is new."""
        if untried := [move for move in self._moves if move not in self._played]:
            for move in untried:
                yield from self._more(move, 2)
            return
        unsure = [variant for variant, each in self._played.items() if len(each) < enough]
        hopeful = sorted(filter(self._may_be_best, unsure), key=self._worth, reverse=True)
        for variant in hopeful:
            count = len(self._played[variant])
            yield from self._more(variant, min(count, enough - count))
        for variant in self._frontier():
            yield from self._more(variant, 1)
        for variant in sorted(unsure, key=lambda variant: len(self._played[variant])):
            if variant not in hopeful and len(self._played[variant]) < _MOST_LOOKS:
                yield from self._more(variant, 1)

    def _more(self, variant: Levels, count: int) -> list[Trial]:
        """Further trials. The first are on starts that the best variant fails, taken in turn."""
        done, best = self._played.get(variant, {}), self._played[self._best]
        free = [start for start in range(self._starts) if start not in done]
        failed = [start for start in free if start in best and not best[start].success]
        starts = failed if len(failed) >= count and not done else free
        turned = (starts * 2)[self._turn % len(starts) :][:count]
        self._turn += count
        return [Trial(variant, start) for start in turned]

    def _frontier(self) -> list[Levels]:
        """The untried variants that add one move to another, or to a variant that has gained.

        Where no single move gains anything, this goes through all pairs of them. A variant that
        has gained is also tried without each of its repairs, one of which may spoil a later stage.
        """
        gains = {variant: self._gain(variant) for variant in self._played}
        idle = set(filter(self._is_idle, self._moves))
        promise: dict[Levels, float] = {}
        for parent in (v for v, gain in gains.items() if gain > _COST or v in self._moves):
            for move in self._moves:
                child = tuple(sorted((dict(parent) | dict(move)).items()))
                if child not in self._played:
                    # An idle move may matter once the policy gets further, and hardly before.
                    cost = _COST * (len(child) + len({parent, move} & idle) / 2)
                    worth = gains[parent] + gains[move] / 2 - cost
                    promise[child] = max(promise.get(child, worth), worth)
        for parent in (v for v, gain in gains.items() if gain > _COST and len(v) > 1):
            for repair in parent:
                if (child := tuple(each for each in parent if each != repair)) not in self._played:
                    promise[child] = max(promise.get(child, 0), gains[parent] - _COST * len(child))
        return sorted(promise, key=promise.__getitem__, reverse=True)

    def _shrink(self, enough: int, kept: int) -> Batches:
        """Leave out each repair without which the best variant does about as well."""
        rate, unrepaired = self._rate(self._best), self._rate(())
        for repair in self._best:
            fewer = tuple(each for each in self._best if each != repair)
            for count, share in ((_FIRST_LOOK, 0.5), (enough, 1)) if fewer else ():
                lacking = count - len(self._played.get(fewer, ()))
                if lacking > self._left - kept:
                    break
                if lacking > 0:
                    yield from self._play(self._more(fewer, lacking))
                if self._rate(fewer) < share * max(rate - _SLIGHT, (rate + unrepaired) / 2) - 1e-9:
                    break
                if share == 1:
                    self._best = fewer

    def _may_be_best(self, variant: Levels) -> bool:
        benefit_of_doubt = 0.6 * self._rate(self._best) / len(self._played[variant])
        return self._worth(variant) + benefit_of_doubt > self._worth(self._best)

    def _is_idle(self, variant: Levels) -> bool:
        return all(
            each.trajectory is not None and each == self._played[()][start]
            for start, each in self._played[variant].items()
        )

    def _gain(self, variant: Levels) -> float:
        """Its score above the policy's own, discounted while it has few trials."""
        count = len(self._played[variant])
        gain = 0 if self._is_idle(variant) else self._score(variant) - self._score(())
        return gain * count / (count + 2)

    def _worth(self, variant: Levels) -> float:
        return self._score(variant) - _COST * len(variant)

    def _score(self, variant: Levels) -> float:
        played = self._played[variant]
        return fsum(each.score for each in played.values()) / len(played)

    def _rate(self, variant: Levels) -> float:
        count = _count(self._played[variant])
        return count.successes / count.episodes


def _count(played: dict[int, Played]) -> Count:
    return Count(len(played), sum(each.success for each in played.values()))
