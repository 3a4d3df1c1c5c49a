"""A whole hunt: the search, then `all_at_once`, then confirmation, within one budget."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace

from jostle.analysis.hunting.confirmation import Claim, Confirmation, cost
from jostle.analysis.hunting.ledger import Ledger
from jostle.analysis.hunting.questions import Asking, Questions
from jostle.analysis.hunting.search import Search
from jostle.analysis.hunting.space import Space
from jostle.analysis.hunting.suspects import Suspect
from jostle.analysis.hunting.terms import (
    BATCH,
    Axis,
    Findings,
    Outcome,
    Trial,
    Weakness,
    pool_sizes,
)

__all__ = ["BATCH", "Hunt"]

Batches = Generator[list[Trial], Sequence[Outcome], None]

_MOST_RESERVED = 0.45  # The share of the budget that is kept for confirmation, at most.
_ALL_AT_ONCE_COST, _ALL_AT_ONCE_FROM = 16, 160
_DEPTHS = [step / 10 for step in range(1, 11)]


class Hunt:
    """Looks for the smallest sets of axes that halve a policy's success.

    It takes at most `episodes` trials of each policy. `starts` is how many the scene has.
    """

    searching = Search
    """The way in which it comes by suspects, which the benchmark's baselines replace."""

    def __init__(
        self,
        axes: Sequence[Axis],
        episodes: int,
        together: int = 3,
        against: bool = False,
        starts: int | None = None,
    ) -> None:
        searched, reserved = (None, None) if starts is None else pool_sizes(starts)
        self._reserved: int | None = reserved
        self._episodes, self._against = episodes, against
        self._left = {False: episodes, True: episodes}
        self._space, self._ledger = Space(axes), Ledger(searched)
        self._search = self.searching(self._space, self._ledger, together, against)
        self._confirmation = Confirmation([], self._left)
        self._all_at_once: float | None = None
        self._all_at_once_measured = False

    def batches(self) -> Batches:
        """Yield each batch of trials, to be sent their outcomes in the same order."""
        yield from self._serve(self._search.run(), self._kept_from_search)
        if self._search.fails_when_clean:
            return
        yield from self._serve(self._measure_all_at_once(), self._kept_for_confirmation)
        self._confirmation = Confirmation(self._claims(), self._left, self._reserved)
        for trials in self._confirmation.batches():
            yield from self._play(trials, self._confirmation.add)

    def findings(self) -> Findings:
        """What it knows from the outcomes that it has been sent."""
        claims = self._claims()
        shared = [claim.levels for claim in claims if self._confirmation.is_shared(claim)]
        sized = {suspect.levels for suspect in self._search.suspects.found if suspect.sized}
        weaknesses = [
            replace(
                self._confirmation.weakness(claim, self._example(claim)),
                sized=claim.levels in sized,
            )
            for claim in claims
            if claim.levels not in shared
        ]
        padded = {w.levels for w in weaknesses if any(_pads(w, other) for other in weaknesses)}
        weaknesses = [each for each in weaknesses if each.levels not in padded]
        suspects = [each for each in self._search.suspects.found if each.levels not in padded]
        weaknesses.sort(key=lambda w: (not w.confirmed, self._space.harshness(w.levels)))
        left_out = dict.fromkeys(self._search.missed, Outcome.MISSED)
        for suspect in suspects:
            if len(suspect.levels) == 1 and self._trouble(suspect) is Outcome.ERROR:
                left_out[suspect.levels[0][0]] = Outcome.ERROR
        withstood = self._search.withstood(suspects)
        settled = {*withstood, *left_out, *(axis for s in suspects for axis in s.family)}
        clean = self._confirmation.clean
        return Findings(
            episodes=self._episodes - self._left[False],
            clean=clean if clean.episodes else self._ledger.record(()).results,
            fails_when_clean=self._search.fails_when_clean,
            weaknesses=tuple(weaknesses),
            withstood=tuple(withstood),
            unresolved=tuple(axis for axis in self._space.wholes if axis not in settled),
            left_out=tuple(sorted(left_out.items())),
            shared=(*(suspect.levels for suspect in suspects if suspect.shared), *shared),
            all_at_once=self._all_at_once,
            all_at_once_measured=self._all_at_once_measured,
        )

    def _serve(self, asking: Asking[None], kept: Callable[[], float]) -> Batches:
        """Grant wishes until there are none, or until only `kept` episodes are left."""
        for wishes in asking:
            trials = self._ledger.assign(wishes, BATCH)
            if min(self._left.values()) - len(trials) < kept():
                return
            yield from self._play(trials, self._ledger.add)

    def _play(self, trials: list[Trial], add: Callable[[Trial, Outcome], None]) -> Batches:
        outcomes = yield trials
        for trial, outcome in zip(trials, outcomes, strict=True):
            self._left[trial.against] -= 1
            add(trial, outcome)

    def _kept_for_confirmation(self) -> float:
        return min(cost(self._claims()), _MOST_RESERVED * self._episodes)

    def _kept_from_search(self) -> float:
        spare = min(max(self._episodes - _ALL_AT_ONCE_FROM, 0) / 2, _ALL_AT_ONCE_COST)
        return self._kept_for_confirmation() + spare

    def _measure_all_at_once(self) -> Asking[None]:
        withstood = set(self._search.withstood(self._search.suspects.found))
        # An order of its own keeps this choice among rivals the same under every budget.
        order = Space(self._space.axes).shuffled(self._space.wholes)
        if group := self._space.pack(axis for axis in order if axis in withstood):
            chain = [self._space.levels(group, depth) for depth in _DEPTHS]
            prior = [1.0 if levels else 0.0 for levels in chain] + [3.0]
            edge = yield from Questions(self._ledger).edge(chain, prior, sure=0.8, most=12)
            self._all_at_once = edge / len(chain) if edge < len(chain) else None
            self._all_at_once_measured = True

    def _claims(self) -> list[Claim]:
        """What is worth confirming: the mildest first, but one of each family before its kin."""
        suspects = sorted(
            (
                suspect
                for suspect in self._search.suspects.found
                if not suspect.shared and self._trouble(suspect) is not Outcome.ERROR
            ),
            key=lambda suspect: self._space.harshness(suspect.levels),
        )
        first = {suspect.family: suspect for suspect in reversed(suspects)}
        suspects.sort(key=lambda suspect: first[suspect.family] is not suspect)
        claims = (
            Claim(
                self._search.suspects.best_levels(suspect),
                self._trouble(suspect) is Outcome.CRASH,
                self._against,
            )
            for suspect in suspects
        )
        return list(dict.fromkeys(claims))

    def _trouble(self, suspect: Suspect) -> Outcome:
        return self._ledger.record(suspect.levels).trouble

    def _example(self, claim: Claim) -> Trial | None:
        record = self._ledger.record(claim.levels)
        starts = (start for start, outcome in record.outcomes.items() if outcome is record.trouble)
        return next((Trial(claim.levels, start) for start in starts), None)


def _pads(weakness: Weakness, other: Weakness) -> bool:
    """Whether a weakness only adds members or harshness to a confirmed one, and so is no news."""
    rungs = dict(weakness.levels)
    return (
        other.confirmed
        and other is not weakness
        and other.crash >= weakness.crash
        and all(rungs.get(axis, -1) >= rung for axis, rung in other.levels)
    )
