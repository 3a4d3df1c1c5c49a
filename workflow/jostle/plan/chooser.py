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

    def follow(self, outcomes: Outcomes) -> tuple[list[Episode], bool]:
        """The episodes up to the first batch that isn't all known, and whether that was all."""
        taken: list[Episode] = []
        for batch in self.batches(outcomes):
            taken += batch
            if not all(outcomes.is_valid(e) and not outcomes.lacks(e, self.goes_by) for e in batch):
                return taken, False
        return taken, True

    def own_plan(self) -> Plan:
        """The part of the plan that its job needs, which has no other chooser."""
        scenarios = [seeds.scenario for cell in self.cells for seeds in cell.scenarios]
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
