"""A plan against the store: what is reused, and what is left to simulate."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from jostle.errors import counted
from jostle.plan.chooser import Chooser
from jostle.plan.choosers import choosers
from jostle.plan.plan import Episode, Plan, Setup
from jostle.store.store import Stored


class OpenChooser(NamedTuple):
    """A chooser that has reached an episode which the store lacks."""

    chooser: Chooser
    number: int
    """Its place among the plan's choosers."""
    left: int
    """The most episodes that it may still simulate."""


@dataclass(frozen=True)
class Tally:
    reused: int
    """How many of the plan's episodes the store has."""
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
        return (
            f"{limit}{counted(to_simulate, 'episode')} to simulate, and {self.reused:,} to reuse."
        )


def tally(plan: Plan, stored: Mapping[str, Stored]) -> Tally:
    valid = {id: row for id, row in stored.items() if row.status != "error"}
    planned: dict[str, Episode] = {}
    for episode in plan.fixed_episodes():
        planned.setdefault(episode.id, episode)
    missing = [episode for id, episode in planned.items() if id not in valid]
    reused = planned.keys() & valid.keys()

    taken, open_choosers = [], []
    for number, chooser in enumerate(choosers(plan)):
        episodes, is_done = chooser.follow(valid)
        found = {episode.id for episode in episodes if episode.id in valid}
        taken.append(episodes)
        reused |= found
        if not is_done:
            open_choosers.append(OpenChooser(chooser, number, chooser.budget - len(found)))
    attempts = {e.id: stored[e.id].attempt for e in missing if e.id in stored}
    return Tally(len(reused), taken, missing, open_choosers, attempts)
