"""A plan against the store: what is reused, and what is left to simulate."""

from dataclasses import dataclass, field
from typing import NamedTuple

from jostle.analysis.phrases import listed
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
    unmeasured: list[Episode] = field(default_factory=list)
    """The reused episodes that have to be replayed, since they lack a measure."""
    lacking: list[str] = field(default_factory=list)
    """The names of the measures that they lack."""

    @property
    def setups(self) -> list[Setup]:
        """The setups that have something left to simulate, some of them more than once."""
        chosen = [setup for each in self.open_choosers for setup in each.chooser.own_plan().setups]
        return [*(episode.setup for episode in self.missing), *chosen]

    @property
    def to_simulate(self) -> int:
        return len(self.missing) + sum(each.left for each in self.open_choosers)

    def describe(self, to_simulate: int) -> str:
        """The text that says how many episodes a run simulates, reuses and replays."""
        # Once it has its measures, a chooser may find the rest of its episodes in the store.
        limit = "Up to " * any(
            c.chooser.may_stop_early or bool(self.unmeasured) for c in self.open_choosers
        )
        reused = len(self.reused)
        text = f"{limit}{counted(to_simulate, 'episode')} to simulate, and {reused:,} to reuse."
        if self.unmeasured:
            replayed = counted(len(self.unmeasured), "stored episode")
            text += f"\n{replayed} to replay, with no policy, to fill in {listed(self.lacking)}."
        return text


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
    lacking = [
        (episode, names) for episode in reused.values() if (names := outcomes.lacks(episode))
    ]
    return Tally(
        list(reused.values()),
        taken,
        missing,
        open_choosers,
        attempts,
        unmeasured=[episode for episode, _ in lacking],
        lacking=sorted({name for _, names in lacking for name in names}),
    )
