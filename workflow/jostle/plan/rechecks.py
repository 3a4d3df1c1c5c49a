"""Which episodes are played again, to catch a change or a randomness that no record shows."""

from collections.abc import Iterable
from dataclasses import replace

from jostle.plan.outcomes import Outcomes
from jostle.plan.plan import Episode, Plan
from jostle.plan.shards import Shard
from jostle.plan.tally import Tally

Pair = tuple[str, str]
"""A scene and a policy."""


def pairs_of(shard: Shard) -> set[Pair]:
    return {(setup.scene, setup.policy) for setup in shard.plan.setups}


def rechecks(plan: Plan, tally: Tally, outcomes: Outcomes, shards: Iterable[Shard]) -> list[Shard]:
    """For a run that simulates these shards: one stored episode of each scene and policy.

    A server that the run doesn't need may be gone, and a policy that is known not to repeat itself
    has nothing to show, so both are left out.
    """
    needed = {pair for shard in shards for pair in pairs_of(shard)}
    first: dict[Pair, Episode] = {}
    random = set()
    for episode in tally.reused if needed and plan.config.recheck else ():
        pair = episode.setup.scene, episode.setup.policy
        if pair in needed or not plan.policy_keys(episode.setup).url:
            first.setdefault(pair, episode)
        if outcomes[episode].reproducible is False:
            random.add(pair)
    return [
        Shard(plan.only([e.setup], [e.scenario], [replace(e.cell, scenarios=[])]), 0, [e])
        for pair, e in first.items()
        if pair not in random
    ]


def with_repeats(plan: Plan, tally: Tally, shards: list[Shard]) -> list[Shard]:
    """Have one shard play an episode twice, for each scene and policy that has none stored."""
    covered = {(episode.setup.scene, episode.setup.policy) for episode in tally.reused}
    marked = []
    for shard in shards:
        new = pairs_of(shard) - covered if plan.config.recheck else set()
        covered |= new
        marked.append(replace(shard, repeats=sorted(new)))
    return marked
