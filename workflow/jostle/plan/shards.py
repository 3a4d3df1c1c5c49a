"""Packing the missing episodes into jobs."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from jostle.hashing import content_hash
from jostle.plan.chooser import Chooser
from jostle.plan.choosers import choosers
from jostle.plan.plan import Episode, Plan, PlannedScene, Setup
from jostle.plan.servers import serves_each_task
from jostle.plan.tally import Tally
from jostle.plan.timings import Timing, read_timing
from jostle.store.layout import FORMAT, Results
from jostle.study.config import PolicyConfig
from jostle.study.resources import Resources, of_one_job

MOST_EPISODES = 5_000
"""A supervisor keeps its shard's rows in memory."""
FEWEST_REPLAYS = 20
"""The fewest replays that are worth opening a scene once more for."""
FEW_EPISODES = 25
"""So few aren't split further once every core has a job, since each job has to start."""
GUESS = Timing(start_s=1, episode_s=1, longest_s=1)
"""The stand-in by which a setup that hasn't been timed is weighed against the others."""
CLIENTS_PER_SERVER_JOB = 4
"""A worker that waits for a server leaves its core idle, so a job runs several."""
USABLE_RUNTIME = 0.7
"""The share of a job's time limit to fill, since the next node may be slower than the last."""


class Cluster(NamedTuple):
    """What packing needs to know about a Slurm cluster."""

    runtime: int | None = None
    """The minutes that a job gets if the study doesn't say."""
    overhead_s: float = 30
    """The seconds that it takes to submit a job, and for Snakemake to start in it."""


@dataclass(frozen=True)
class Shard:
    """The order of one job that simulates: one policy's episodes on a scene, or one chooser."""

    plan: Plan
    """The part of the plan that this job needs."""
    count: int
    """The most episodes that it simulates."""
    episodes: list[Episode] = field(default_factory=list)
    attempts: dict[str, int] = field(default_factory=dict)
    """How often each of `episodes` has ended in an error, if it has."""
    chooser_number: int | None = None
    """The place of its chooser among those of the whole plan."""
    repeats: list[tuple[str, str]] = field(default_factory=list)
    """The scenes and policies whose first episode it plays twice."""
    replays: bool = False
    """Whether its episodes are stored ones that lack a measure. It then needs no policy."""

    @cached_property
    def id(self) -> str:
        setups = [setup.digest for setup in self.plan.setups]
        paths = [keys.path for keys in self.policies.values()]  # Two checkouts can share ids.
        episodes = [each.id for each in self.episodes]
        return content_hash([setups, paths, self.chooser_number, episodes, self.replays])

    @cached_property
    def chooser(self) -> Chooser | None:
        return None if self.chooser_number is None else choosers(self.plan)[0]

    @property
    def scene_keys(self) -> PlannedScene:
        return self.plan.scene_keys(self.plan.setups[0])

    @property
    def policies(self) -> dict[str, PolicyConfig]:
        return {setup.policy: self.plan.policy_keys(setup) for setup in self.plan.setups}

    def threads(self, slots: int, cluster: Cluster | None) -> int:
        """The cores to ask for. On a cluster, a chooser gets several only through `workers`."""
        if not self.chooser:
            return 1
        caps = [keys.workers for keys in self.policies.values() if keys.workers]
        return min(self.chooser.batch_size, *caps, max(caps, default=1) if cluster else slots)

    def workers(self, threads: int) -> int:
        """How many episodes it plays at once, in a job with this many threads."""
        caps = [keys.workers for keys in self.policies.values() if keys.workers]
        if self.chooser:
            return min([threads, self.chooser.batch_size, *caps])
        if self.replays or not self.plan.policy_keys(self.plan.setups[0]).url:
            return 1
        cap = min(caps, default=CLIENTS_PER_SERVER_JOB)
        # The most that divides the cap, so that whole jobs can reach it.
        return min(self.count, max(n for n in range(1, CLIENTS_PER_SERVER_JOB + 1) if cap % n == 0))

    def resources(self, threads: int = 1) -> Resources:
        if self.replays:
            return dict(self.scene_keys.resources)
        own = {name: keys.resources for name, keys in self.policies.items()}
        return of_one_job(self.scene_keys.resources, own, threads)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            **{name: getattr(self, name) for name in self.__dataclass_fields__},
            "plan": self.plan.to_json(),
            "episodes": [episode.entry for episode in self.episodes],
        }

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Shard":
        plan = Plan.from_json(content["plan"])
        episodes = plan.look_up(content["episodes"])
        repeats = [(scene, policy) for scene, policy in content["repeats"]]
        return cls(
            plan,
            content["count"],
            episodes,
            content["attempts"],
            content["chooser_number"],
            repeats,
            content["replays"],
        )


def pack(
    plan: Plan, tally: Tally, results: Results, slots: int, cluster: Cluster | None = None
) -> list[Shard]:
    """The shards for all that is left to simulate. `slots` is how many jobs can run at once."""
    groups: dict[tuple[str, str, str], list[Episode]] = defaultdict(list)
    for episode in tally.missing:
        groups[_group_of(plan, episode.setup)].append(episode)
    timings = [_timing_of(plan, group, results) for group in groups.values()]
    total_s = sum(
        len(g) * (t or GUESS).episode_s for g, t in zip(groups.values(), timings, strict=True)
    )
    shards = [
        Shard(each.chooser.own_plan(), each.left, chooser_number=each.number)
        for each in tally.open_choosers
    ]
    for group, timing in zip(groups.values(), timings, strict=True):
        whole = Shard(plan.only([group[0].setup], [], []), len(group))
        at_once = min(
            slots, (plan.policy_keys(group[0].setup).workers or math.inf) / whole.workers(1)
        )
        if size := plan.config.shard_episodes:
            pieces = math.ceil(len(group) / size)
        elif timing is None and len(groups) >= slots and len(group) <= FEW_EPISODES:
            pieces = 1
        elif timing is None and len(groups) < 2 * slots:
            # Any one of the few setups may turn out to be the slow one.
            pieces = math.ceil(at_once)
        else:
            start_s, episode_s, _ = timing or GUESS
            start_s += cluster.overhead_s if cluster and timing else 0
            share_s = max(total_s / slots / (2 if len(groups) > 1 else 1), 2 * start_s)
            pieces = math.ceil(min(at_once, len(group) * episode_s / share_s))
        if cluster and timing and not size:
            pieces = max(pieces, _pieces_that_fit(whole, timing, cluster))
        pieces = max(pieces, math.ceil(len(group) / MOST_EPISODES))
        shards += _deal(plan, group, min(pieces, len(group)), tally.attempts)
    return list({shard.id: shard for shard in shards}.values())


def pack_replays(plan: Plan, tally: Tally, slots: int) -> list[Shard]:
    """The shards that fill in measures. A chooser with a job does that for its own episodes."""
    theirs = {episode.id for each in tally.open_choosers for episode in tally.taken[each.number]}
    groups: dict[tuple[str, str, str], list[Episode]] = defaultdict(list)
    for episode in tally.unmeasured:
        if episode.id not in theirs:
            groups[episode.setup.names].append(episode)
    share = max(math.ceil(len(tally.unmeasured) / slots), FEWEST_REPLAYS)
    size = min(plan.config.shard_episodes or share, MOST_EPISODES)
    return [
        replace(shard, replays=True)
        for group in groups.values()
        for shard in _deal(plan, group, math.ceil(len(group) / size), {})
    ]


def _group_of(plan: Plan, setup: Setup) -> tuple[str, str, str]:
    """The key of the setups that may share a job. A server is slow to start, so its tasks do."""
    keys = plan.policy_keys(setup)
    shares_a_server = keys.serve and not serves_each_task(keys)
    return setup.scene, "" if shares_a_server else setup.task, setup.policy


def _setups(episodes: list[Episode]) -> list[Setup]:
    return list({episode.setup.task: episode.setup for episode in episodes}.values())


def _timing_of(plan: Plan, group: list[Episode], results: Results) -> Timing | None:
    """The timing of a job that has a part of each of a group's tasks, if all have been timed."""
    counts = Counter(episode.setup.task for episode in group)
    start_s = episode_s = longest_s = 0.0
    for setup in _setups(group):
        if not (timing := read_timing(plan, setup, results)):
            return None
        start_s += timing.start_s
        episode_s += timing.episode_s * counts[setup.task] / len(group)
        longest_s += timing.longest_s * counts[setup.task] / len(group)
    return Timing(start_s, episode_s, longest_s)


def _pieces_that_fit(whole: Shard, timing: Timing, cluster: Cluster) -> int:
    """How many jobs it takes to stay within the time limit. One that doesn't is queued again."""
    if not (minutes := whole.resources().get("runtime", cluster.runtime)):
        return 1
    usable_s = 60 * int(minutes) * USABLE_RUNTIME - cluster.overhead_s - timing.start_s
    return math.ceil(whole.count / max(int(usable_s / timing.episode_s), 1))


def _deal(plan: Plan, group: list[Episode], pieces: int, tried: dict[str, int]) -> Iterator[Shard]:
    """Deal episodes in turn, so that the harsh levels, whose episodes are long, spread evenly."""
    cells = [replace(cell, scenarios=[]) for cell in {id(e.cell): e.cell for e in group}.values()]
    group = sorted(group, key=lambda episode: episode.setup.task)  # A task is slow to open.
    for piece in range(pieces):
        episodes = group[piece::pieces]
        part = plan.only(_setups(episodes), (episode.scenario for episode in episodes), cells)
        yield Shard(
            part, len(episodes), episodes, {e.id: tried[e.id] for e in episodes if e.id in tried}
        )
