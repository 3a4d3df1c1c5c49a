"""Packing the missing episodes into jobs."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from jostle.hashing import content_hash
from jostle.plan.plan import Episode, Plan, Setup
from jostle.plan.tally import OpenSearch, Tally
from jostle.plan.timings import Timing, read_timing
from jostle.store.layout import Results

MOST_EPISODES = 5_000
"""A supervisor keeps its shard's rows in memory."""
GUESS = Timing(start_s=1, episode_s=1)
CLIENTS_PER_SERVER_JOB = 4
"""A worker that waits for a server leaves its core idle, so a job runs several."""
USABLE_RUNTIME = 0.7
"""Of a job's time limit, since the next node may be slower than the last."""


class Cluster(NamedTuple):
    runtime: int | None = None
    """The minutes that a job gets if the study doesn't say."""
    overhead_s: float = 30
    """To submit a job, and for Snakemake to start in it."""


@dataclass(frozen=True)
class Shard:
    """A job's work order: all that it reads."""

    plan: Plan
    """Only the part that this job needs. It has cells only if the job is a search."""
    count: int
    episodes: list[tuple[str, str, int, int]] = field(default_factory=list)
    """Each one's id, scenario, seed, and earlier attempts."""

    @cached_property
    def id(self) -> str:
        setups = [setup.digest for setup in self.plan.setups]
        searched = [(cell.set, cell.scenarios) for cell in self.plan.cells]
        return content_hash([setups, searched, [episode[0] for episode in self.episodes]])

    @property
    def scene_keys(self) -> dict[str, Any]:
        return dict(self.plan.config["scenes"][self.plan.setups[0].scene])

    @property
    def policy_keys(self) -> dict[str, Any]:
        return dict(self.plan.config["policies"][self.plan.setups[0].policy])

    @property
    def resources(self) -> dict[str, Any]:
        return dict(self.scene_keys["resources"] | self.policy_keys["resources"])

    @property
    def workers(self) -> int:
        keys = self.policy_keys
        if keys["python"] or self.plan.cells:
            return 1
        cap = keys["workers"] or CLIENTS_PER_SERVER_JOB
        # The most that divides the cap, so that whole jobs can reach it.
        return min(self.count, max(n for n in range(1, CLIENTS_PER_SERVER_JOB + 1) if cap % n == 0))

    def to_json(self) -> dict[str, Any]:
        return {**self.plan.to_json(), "count": self.count, "episodes": self.episodes}

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Shard":
        return cls(Plan.from_json(content), content["count"], content["episodes"])


def pack(
    plan: Plan, tally: Tally, results: Results, slots: int, cluster: Cluster | None = None
) -> list[Shard]:
    """`slots` is how many jobs can run at once."""
    groups: dict[tuple[str, str, str], list[Episode]] = defaultdict(list)
    for episode in tally.missing:
        groups[episode.setup.scene, episode.setup.task, episode.setup.policy].append(episode)
    timings = [read_timing(group[0].setup, results) for group in groups.values()]
    total_s = sum(
        len(g) * (t or GUESS).episode_s for g, t in zip(groups.values(), timings, strict=True)
    )
    shards = [_search_shard(plan, search) for search in tally.searches]
    for group, timing in zip(groups.values(), timings, strict=True):
        whole = Shard(plan.only([group[0].setup], [], []), len(group))
        at_once = min(slots, (whole.policy_keys["workers"] or math.inf) / whole.workers)
        if size := plan.config["shard_episodes"]:
            pieces = math.ceil(len(group) / size)
        elif timing is None and len(groups) < 2 * slots:
            # Any one of the few setups may turn out to be the slow one.
            pieces = math.ceil(at_once)
        else:
            start_s, episode_s = timing or GUESS
            start_s += cluster.overhead_s if cluster and timing else 0
            share_s = max(total_s / slots / (2 if len(groups) > 1 else 1), 2 * start_s)
            pieces = math.ceil(min(at_once, len(group) * episode_s / share_s))
        if cluster and timing and not size:
            pieces = max(pieces, _pieces_that_fit(whole, timing, cluster))
        pieces = max(pieces, math.ceil(len(group) / MOST_EPISODES))
        shards += _deal(plan, group, min(pieces, len(group)), tally.attempts)
    return list({shard.id: shard for shard in shards}.values())


def _pieces_that_fit(whole: Shard, timing: Timing, cluster: Cluster) -> int:
    """A shard that turns out too long all the same is queued again, and goes on."""
    if not (minutes := whole.resources.get("runtime", cluster.runtime)):
        return 1
    usable_s = 60 * minutes * USABLE_RUNTIME - cluster.overhead_s - timing.start_s
    return math.ceil(whole.count / max(int(usable_s / timing.episode_s), 1))


def _deal(plan: Plan, group: list[Episode], pieces: int, tried: dict[str, int]) -> Iterator[Shard]:
    """In turn, so that the harsh levels, whose episodes are long, are spread evenly."""
    for piece in range(pieces):
        episodes = group[piece::pieces]
        part = plan.only([group[0].setup], (episode.scenario for episode in episodes), cells=[])
        listed = [(e.id, e.scenario, e.seed, tried.get(e.id, 0)) for e in episodes]
        yield Shard(part, len(listed), listed)


def _search_shard(plan: Plan, search: OpenSearch) -> Shard:
    cells = [cell for cell in plan.cells if cell.set == search.set and cell.search is not None]
    scenarios = [scenario for cell in cells for scenario, _, _ in cell.scenarios]
    tasks = {plan.scenarios[scenario].task for scenario in scenarios}
    setups: list[Setup] = [
        setup
        for setup in plan.setups
        if (setup.scene, setup.policy) == (search.scene, search.policy) and setup.task in tasks
    ]
    return Shard(plan.only(setups, scenarios, cells), search.episodes)
