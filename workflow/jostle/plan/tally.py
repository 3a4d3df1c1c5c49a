"""A plan against the store: what is reused, and what is left to simulate."""

from dataclasses import dataclass, field
from typing import NamedTuple

from jostle.errors import counted
from jostle.plan.chooser import Chooser
from jostle.plan.choosers import choosers
from jostle.plan.outcomes import Outcomes
from jostle.plan.plan import Episode, Plan, Setup


class OpenChooser(NamedTuple):
    """A chooser that has reached an episode which the store lacks."""

    chooser: Chooser
    number: int
    """Its place among the plan's choosers."""
    left: int
    """The most episodes that it may still simulate."""


@dataclass(frozen=True)
class Tally:
    reused: list[Episode]
    """The plan's episodes that the store has, each once."""
    taken: list[list[Episode]]
    """For each chooser, the episodes that it takes as far as the store lets it go."""
    missing: list[Episode] = field(default_factory=list)
    """The fixed episodes that have to be simulated, each once."""
    open_choosers: list[OpenChooser] = field(default_factory=list)
    attempts: dict[str, int] = field(default_factory=dict)
    """How often each missing episode has ended in an error."""

    @property
    def setups(self) -> list[Setup]:
        """The setups that have something left to simulate, some of them more than once."""
        chosen = [setup for each in self.open_choosers for setup in each.chooser.own_plan().setups]
        return [*(episode.setup for episode in self.missing), *chosen]

    @property
    def to_simulate(self) -> int:
        return len(self.missing) + sum(each.left for each in self.open_choosers)

    def describe(self, to_simulate: int) -> str:
        """The sentence that says how many episodes a run simulates, and how many it reuses."""
        limit = "Up to " * any(each.chooser.may_stop_early for each in self.open_choosers)
        reused = len(self.reused)
        return f"{limit}{counted(to_simulate, 'episode')} to simulate, and {reused:,} to reuse."


def tally(plan: Plan, outcomes: Outcomes) -> Tally:
    planned: dict[tuple[str, str | None], Episode] = {}
    for episode in plan.fixed_episodes():
        planned.setdefault(outcomes.key(episode), episode)
    reused = {key: episode for key, episode in planned.items() if outcomes.is_valid(episode)}
    missing = [episode for key, episode in planned.items() if key not in reused]

    taken, open_choosers = [], []
    for number, chooser in enumerate(choosers(plan)):
        episodes, is_done = chooser.follow(outcomes)
        found = {outcomes.key(each): each for each in episodes if outcomes.is_valid(each)}
        taken.append(episodes)
        reused |= found
        if not is_done:
            open_choosers.append(OpenChooser(chooser, number, chooser.budget - len(found)))
    attempts = {episode.id: row.attempt for episode in missing if (row := outcomes.get(episode))}
    return Tally(list(reused.values()), taken, missing, open_choosers, attempts)
