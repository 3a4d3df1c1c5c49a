"""The outcomes that a hunt has seen on the search's starts."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from jostle.analysis.hunting.terms import Count, Levels, Outcome, Trial

BAD = (Outcome.FAILURE, Outcome.CRASH, Outcome.ERROR)
"""What the search tracks down. An error has a cause too, which must be found to be avoided."""


@dataclass(eq=False)
class Record:
    """One policy's outcomes under one set of levels, by start."""

    levels: Levels
    against: bool
    outcomes: dict[int, Outcome] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.outcomes)

    def count(self, kinds: Collection[Outcome]) -> int:
        """How many of its outcomes are of these kinds."""
        return sum(outcome in kinds for outcome in self.outcomes.values())

    @property
    def results(self) -> Count:
        """Its successes among the trials that succeeded or failed."""
        successes = self.count([Outcome.SUCCESS])
        return Count(successes + self.count([Outcome.FAILURE]), successes)

    @property
    def trouble(self) -> Outcome:
        """The commonest way in which its trials went badly."""
        return max(BAD, key=lambda kind: self.count([kind]))


class Ledger:
    """Every record of a search, and the starts that are left to each."""

    def __init__(self, starts: int | None) -> None:
        self._starts = starts
        self._records: dict[tuple[Levels, bool], Record] = {}
        self._turn = 0
        self.survived: Counter[tuple[int, int]] = Counter()
        """The hunted policy's successes with each (axis, rung) among the perturbations."""

    def record(self, levels: Levels, against: bool = False) -> Record:
        """The record of these levels, which is empty if they are untried."""
        return self._records.setdefault((levels, against), Record(levels, against))

    def is_open(self, record: Record) -> bool:
        """Whether a start is left for it."""
        return self._starts is None or len(record) < self._starts

    def assign(self, wishes: list[Record], most: int) -> list[Trial]:
        """Trials for the first wishes. Starts take turns, so that no hard one misleads for long."""
        trials: list[Trial] = []
        given: dict[Record, set[int]] = defaultdict(set)
        for record in wishes:
            if len(trials) == most:
                break
            if len(record) + len(given[record]) == self._starts:
                continue
            while (start := self._next_start()) in record.outcomes or start in given[record]:
                pass
            given[record].add(start)
            trials.append(Trial(record.levels, start, against=record.against))
        return trials

    def add(self, trial: Trial, outcome: Outcome) -> None:
        """Enter a trial's outcome."""
        self.record(trial.levels, trial.against).outcomes[trial.start] = outcome
        if outcome is Outcome.SUCCESS and not trial.against:
            self.survived.update(trial.levels)

    def _next_start(self) -> int:
        self._turn += 1
        return (self._turn - 1) % (self._starts or self._turn)
