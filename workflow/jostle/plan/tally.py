"""A plan against the store: what is reused, and what is left to simulate."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from jostle.plan.plan import Episode, Plan
from jostle.plan.search import searched_episodes
from jostle.store.store import Stored


class OpenSearch(NamedTuple):
    set: str
    scene: str
    policy: str
    episodes: int
    """At most how many are left."""


@dataclass(frozen=True)
class Tally:
    reused: int
    missing: list[Episode]
    """Each once, and without the searches'."""
    searches: list[OpenSearch]
    attempts: dict[str, int]
    """How often each missing episode has ended in an error."""
    tasks: set[tuple[str, str]]
    """The scenes and tasks that have something left to simulate."""

    @property
    def policies(self) -> set[str]:
        """Those that have something left to simulate."""
        return {each.setup.policy for each in self.missing} | {s.policy for s in self.searches}

    @property
    def to_simulate(self) -> int:
        return len(self.missing) + sum(search.episodes for search in self.searches)


def tally(plan: Plan, stored: Mapping[str, Stored]) -> Tally:
    valid = {id: row for id, row in stored.items() if row.status != "error"}
    planned: dict[str, Episode] = {}
    for episode in plan.fixed_episodes():
        planned.setdefault(episode.id, episode)
    missing = [episode for id, episode in planned.items() if id not in valid]
    reused = planned.keys() & valid.keys()

    left: Counter[tuple[str, str, str]] = Counter()
    ladders = set()
    for episode in searched_episodes(plan, valid):
        cell = episode.cell
        job = (cell.set, cell.scene, episode.setup.policy)
        if (job, cell.search) not in ladders:
            ladders.add((job, cell.search))
            left[job] += cell.search_episodes or 0
        if episode.id in valid:
            reused.add(episode.id)
            left[job] -= 1
    searches = [OpenSearch(*job, count) for job, count in left.items() if count]
    searched = {search.set for search in searches}
    tasks = {(episode.setup.scene, episode.setup.task) for episode in missing} | {
        (cell.scene, plan.scenarios[scenario].task)
        for cell in plan.cells
        if cell.set in searched
        for scenario, _, _ in cell.scenarios
    }
    return Tally(
        reused=len(reused),
        missing=missing,
        searches=searches,
        tasks=tasks,
        attempts={e.id: stored[e.id].attempt for e in missing if e.id in stored},
    )
