"""Testing suspects on reserved starts, which the search never saw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import comb

from jostle.analysis.hunting.terms import Count, Levels, Outcome, Trial, Weakness

ALPHA = Fraction(1, 20)
"""The most chance that a hunt confirms anything false."""
_LOOKS = (10, 20, 30)
_HOPELESS = 0.7  # The share of the clean rate above which a claim gets no further look.

_Arm = tuple[Levels, bool]
"""Levels, and whether the other policy plays them."""
_CLEAN: _Arm = ((), False)
_OTHER_CLEAN: _Arm = ((), True)


def fisher_p(worse: Count, better: Count) -> Fraction:
    """The one-sided p-value of Fisher's exact test that `worse` has the lower rate."""
    successes = worse.successes + better.successes
    ways = sum(
        comb(worse.episodes, won) * comb(better.episodes, successes - won)
        for won in range(worse.successes + 1)
    )
    return Fraction(ways, comb(worse.episodes + better.episodes, successes))


@dataclass(frozen=True)
class Claim:
    """That some levels halve success, and that each of them is needed."""

    levels: Levels
    crash: bool
    against: bool

    @property
    def own(self) -> _Arm:
        """The hunted policy under the levels."""
        return self.levels, False

    @property
    def without(self) -> list[_Arm]:
        """The same with each member left out."""
        return [(tuple(m for m in self.levels if m != left), False) for left in self.levels]

    @property
    def controls(self) -> list[_Arm]:
        """Everything that must do significantly better than `own`."""
        other = [(self.levels, True)] if self.against else []
        return list(dict.fromkeys([_CLEAN, *self.without, *other]))


def cost(claims: Sequence[Claim]) -> int:
    """The hunted policy's episodes that confirming would take, with room for some second looks."""
    arms = {arm for claim in claims for arm in (claim.own, *claim.controls) if not arm[1]}
    return _LOOKS[0] * (len(arms) + 2 * len(arms) // 3)


class Confirmation:
    """Tests as many of the first claims as the budget allows.

    The claims are fixed before any reserved start is played, and share `ALPHA` equally among
    themselves and their looks. A claim must beat all of its controls, so they need no shares.
    """

    def __init__(
        self, claims: Sequence[Claim], left: dict[bool, int], starts: int | None = None
    ) -> None:
        """`left` has the episodes that the hunted policy (False) and the other may still play."""
        self._left = dict(left)
        most = min(_LOOKS[-1] if starts is None else starts, _LOOKS[-1])
        self._looks = sorted({min(look, most) for look in _LOOKS})
        self._outcomes: dict[_Arm, list[Outcome]] = {}
        self._claims: list[Claim] = []
        for claim in claims:
            arms = [arm for each in (*self._claims, claim) for arm in self._arms(each)]
            if most and self._affords(self._lacking(arms, self._looks[0])):
                self._claims.append(claim)

    def batches(self) -> Iterator[list[Trial]]:
        """Yield each look's trials, whose outcomes must be added before it is resumed."""
        for look in self._looks:
            for claim in self._claims:
                if look == self._looks[0] or self._is_open(claim):
                    yield from self._fill(self._arms(claim, look), look)
        for claim in self._claims:  # What is left over makes the reported rates more precise.
            if self._confirms(claim):
                yield from self._fill([_CLEAN, claim.own], self._looks[:2][-1])

    def add(self, trial: Trial, outcome: Outcome) -> None:
        """Enter a trial's outcome."""
        self._outcomes.setdefault((trial.levels, trial.against), []).append(outcome)
        self._left[trial.against] -= 1

    @property
    def clean(self) -> Count:
        """The hunted policy's results with no perturbation."""
        return self._count(_CLEAN)

    def is_shared(self, claim: Claim) -> bool:
        """Whether the other policy's success is halved too."""
        other = (claim.levels, True)
        return other in self._outcomes and self._halves(other, _OTHER_CLEAN, crash=True)

    def weakness(self, claim: Claim, example: Trial | None) -> Weakness:
        """What is known of a claim. `example` stands in if no reserved start has failed."""
        outcomes = self._outcomes.get(claim.own, []) if claim in self._claims else []
        trials = [
            (Trial(claim.levels, start, fresh=True), outcome)
            for start, outcome in enumerate(outcomes)
            if outcome is Outcome.SUCCESS or outcome in _failures(claim.crash)
        ]
        telling = Outcome.CRASH if claim.crash else Outcome.FAILURE
        return Weakness(
            levels=claim.levels,
            confirmed=bool(outcomes) and self._confirms(claim),
            crash=claim.crash,
            fresh=Count(len(trials), outcomes.count(Outcome.SUCCESS)),
            trials=tuple(trial for trial, _ in trials),
            example=next((trial for trial, outcome in trials if outcome is telling), example),
            without=tuple(self._count(arm, claim.crash) for arm in claim.without if outcomes),
            other=self._count((claim.levels, True), True) if claim.against and outcomes else None,
        )

    def _arms(self, claim: Claim, look: int | None = None) -> list[_Arm]:
        """The arms that a claim needs. At a look, those that it has already beaten are spared."""
        controls = [c for c in claim.controls if look is None or not self._beats(claim, c)]
        return [_CLEAN, claim.own, *controls, *[_OTHER_CLEAN] * claim.against]

    def _lacking(self, arms: list[_Arm], look: int) -> list[Trial]:
        return [
            Trial(levels, start, fresh=True, against=against)
            for levels, against in dict.fromkeys(arms)
            for start in range(len(self._outcomes.get((levels, against), [])), look)
        ]

    def _affords(self, trials: list[Trial]) -> bool:
        return all(sum(t.against == who for t in trials) <= n for who, n in self._left.items())

    def _fill(self, arms: list[_Arm], look: int) -> Iterator[list[Trial]]:
        if (trials := self._lacking(arms, look)) and self._affords(trials):
            yield trials

    def _count(self, arm: _Arm, crash: bool = False, look: int | None = None) -> Count:
        outcomes = self._outcomes.get(arm, [])[:look]
        successes = outcomes.count(Outcome.SUCCESS)
        return Count(successes + sum(map(outcomes.count, _failures(crash))), successes)

    def _halves(self, arm: _Arm, clean: _Arm, crash: bool, share: float = 0.5) -> bool:
        ours, theirs = self._count(arm, crash), self._count(clean, crash)
        return ours.successes * theirs.episodes <= share * theirs.successes * ours.episodes

    def _beats(self, claim: Claim, control: _Arm) -> bool:
        """Whether the control did significantly better at any look."""
        level = ALPHA / (len(self._claims) * len(self._looks))
        played = min(len(self._outcomes.get(arm, [])) for arm in (claim.own, control))
        for look in (look for look in self._looks if look <= played):
            # A late perturbation misses the quick successes. Dropping those would invent harm.
            own = self._count(claim.own, claim.crash, look)
            unharmed = Count(look, look - own.episodes + own.successes)
            if fisher_p(unharmed, self._count(control, True, look)) <= level:
                return True
        return False

    def _confirms(self, claim: Claim) -> bool:
        return (
            self._halves(claim.own, _CLEAN, claim.crash)
            and all(self._beats(claim, control) for control in claim.controls)
            and not self.is_shared(claim)
        )

    def _is_open(self, claim: Claim) -> bool:
        """Whether another look could still confirm it."""
        return (
            not self._confirms(claim)
            and not self.is_shared(claim)
            and self._halves(claim.own, _CLEAN, claim.crash, _HOPELESS)
        )


def _failures(crash: bool) -> tuple[Outcome, ...]:
    return (Outcome.FAILURE, Outcome.CRASH) if crash else (Outcome.FAILURE,)
