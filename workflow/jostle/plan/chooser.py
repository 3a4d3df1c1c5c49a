"""The protocol for choosing episodes from the outcomes of earlier ones."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from jostle.plan.measures import Purpose
from jostle.plan.outcomes import Outcomes
from jostle.plan.plan import Cell, Episode, Plan


@dataclass(frozen=True)
class Chooser(ABC):
    """Decides which episodes of some cells are run, a batch at a time.

    Its choices depend on outcomes alone, never on cores or time. So the planner can follow it
    through the store, and one job goes on from the first batch that the store lacks.
    """

    plan: Plan
    cells: list[Cell]
    """The cells that it takes episodes from, whose scenes share `conda` and `resources`."""
    policies: list[str]
    may_stop_early: ClassVar[bool] = False
    """Whether it may take fewer episodes than its budget."""
    goes_by: ClassVar[Purpose] = "judged_by"
    """The measures that its choices depend on. Its job fills them in where episodes lack them."""
    tries: ClassVar[int] = 1
    """How often one job plays an episode while it is `unsettled`."""

    @property
    @abstractmethod
    def name(self) -> str:
        """What `jostle plan` calls it, as in "search 'grip' of 'state'"."""

    @property
    @abstractmethod
    def budget(self) -> int:
        """The most episodes that it may take."""

    @property
    def batch_size(self) -> int:
        """The most episodes in one batch, and so the most workers that it can keep busy."""
        return 1

    @abstractmethod
    def batches(self, outcomes: Outcomes) -> Iterator[list[Episode]]:
        """Yield each batch. When it is resumed, `outcomes` has that batch's episodes.

        It must not read the outcome of an episode that it hasn't yielded.
        """

    def live_batches(self, outcomes: Outcomes) -> Iterator[list[Episode]]:
        """`batches`, for its job. This may also tell the user what has been found so far."""
        return self.batches(outcomes)

    def unsettled(self, batch: list[Episode], outcomes: Outcomes) -> list[Episode]:
        """The episodes of a batch that have to be played, or played again."""
        return [episode for episode in batch if not outcomes.is_valid(episode)]

    def is_known(self, batch: list[Episode], outcomes: Outcomes) -> bool:
        """Whether the store has all that the next choice needs of this batch."""
        lacks = any(outcomes.lacks(episode, self.goes_by) for episode in batch)
        return not (lacks or self.unsettled(batch, outcomes))

    def follow(self, outcomes: Outcomes) -> tuple[list[Episode], bool]:
        """The episodes up to the first batch that isn't all known, and whether that was all."""
        taken: list[Episode] = []
        for batch in self.batches(outcomes):
            taken += batch
            if not self.is_known(batch, outcomes):
                return taken, False
        return taken, True

    def own_plan(self) -> Plan:
        """The part of the plan that its job needs, which has no other chooser."""
        scenarios = [self.plan.scenarios[id] for cell in self.cells for id, *_ in cell.scenarios]
        tasks = {
            (cell.scene, self.plan.scenarios[seeds.scenario].task)
            for cell in self.cells
            for seeds in cell.scenarios
        }
        setups = [
            setup
            for setup in self.plan.setups
            if (setup.scene, setup.task) in tasks and setup.policy in self.policies
        ]
        return self.plan.only(setups, scenarios, self.cells)
