"""What hunts and diagnoses share: they make their scenarios as they go, from trials."""

from abc import abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from jostle.analysis.hunting.terms import Levels, Trial
from jostle.plan.chooser import Chooser
from jostle.plan.outcomes import Outcomes
from jostle.plan.plan import Episode, Scenario

Result = TypeVar("Result")


@dataclass(frozen=True)
class Exploration(Chooser):
    """A chooser with two cells, the clean one and the changed one, which list only the bases."""

    may_stop_early = True
    tries = 2

    @abstractmethod
    def scenario(self, base: Scenario, levels: Levels) -> Scenario: ...

    def episode(self, trial: Trial) -> Episode:
        """The trial's episode. Starts take the bases in turn, shifted so that each pool has all."""
        bases = self.cells[0].scenarios
        seed, place = divmod(trial.seed, len(bases))
        base = bases[(place + seed) % len(bases)].scenario
        setup = self.plan.setups_of(self.cells[0], base)[self.policies[trial.against]]
        if (key := (base, trial.levels)) not in self._scenarios:
            self._scenarios[key] = self.scenario(self.plan.scenarios[base], trial.levels)
        return Episode.of(self.cells[bool(trial.levels)], self._scenarios[key], seed, setup)

    @cached_property
    def _scenarios(self) -> dict[tuple[str, Levels], Scenario]:
        return {}

    def unsettled(self, batch: list[Episode], outcomes: Outcomes) -> list[Episode]:
        """A change may cause errors, so one that has happened twice is a result.

        A clean episode's is only if the policy is seen to work: something else may be at fault.
        """
        working = {each.setup.policy for each in batch if outcomes.is_valid(each)}

        def is_settled(episode: Episode) -> bool:
            is_repeated = (row := outcomes.get(episode)) is not None and row.attempt >= self.tries
            is_changed = episode.scenario.id != episode.scenario.base
            return is_repeated and (is_changed or episode.setup.policy in working)

        return [each for each in super().unsettled(batch, outcomes) if not is_settled(each)]

    def drive(
        self,
        asking: Generator[list[Trial], Sequence[Result], None],
        result: Callable[[Trial, Episode, Outcomes], Result],
        outcomes: Outcomes,
    ) -> Iterator[list[Episode]]:
        """Unlike a search it stops at an unsettled error, which would change all that follows."""
        with suppress(StopIteration):
            trials = next(asking)
            while True:
                yield (batch := list(map(self.episode, trials)))
                if not self.is_known(batch, outcomes):
                    return
                trials = asking.send(
                    [result(*p, outcomes) for p in zip(trials, batch, strict=True)]
                )

    def stopped_at(self, last: list[Episode], outcomes: Outcomes) -> list[Episode]:
        """The episodes of its last batch that it can't get past."""
        return [] if self.is_known(last, outcomes) else self.unsettled(last, outcomes) or last
