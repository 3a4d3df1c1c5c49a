"""How long the missing episodes will take, in the words of `jostle plan`."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from jostle.errors import counted
from jostle.plan.make import Draft
from jostle.plan.plan import Setup
from jostle.plan.shards import Shard, pack
from jostle.plan.tally import Tally
from jostle.plan.timings import Timing, read_timing
from jostle.stages.progress import duration
from jostle.store.layout import Results

Timings = Mapping[tuple[str, str, str], Timing]
"""Timings by scene, task and policy."""


def describe_time(draft: Draft, tally: Tally, results: Results, cores: int) -> str:
    """A range of time, or else the policies that haven't been timed. It never guesses."""
    plan, setups = draft.plan, {setup.names: setup for setup in tally.setups}
    limits = {
        (probe.scene, probe.task): offered.max_steps
        for probe in draft.probes_for(setups.values())
        if (offered := probe.cached(results))
    }
    timings = {
        names: timing
        for names, setup in setups.items()
        if (timing := read_timing(plan, setup, results, limits.get((setup.scene, setup.task))))
    }
    if untimed := [setup for names, setup in setups.items() if names not in timings]:
        return _describe_untimed(untimed, timings)
    shards = pack(plan, tally, results, cores)
    likely, longest = (duration(_seconds(shards, timings, cores, end)) for end in (False, True))
    text = f"About {likely} on {counted(cores, 'core')}, going by timed steps and calls"
    if longest != likely:
        text += f", and up to {longest} if every episode runs to its step limit"
    if tally.open_choosers:
        text += ". A search or `up_to` may stop sooner"
    if cores > 1 and any(keys.url for shard in shards for keys in shard.policies.values()):
        text += ". More jobs help only while their servers keep up"
    return f"{text}."


def _describe_untimed(untimed: list[Setup], timings: Timings) -> str:
    partly = {policy for _, _, policy in timings}
    names = [
        f"'{policy}'" + (f" (on {counted(count, 'task')})" if policy in partly else "")
        for policy, count in Counter(setup.policy for setup in untimed).items()
    ]
    subject = (
        f"policy {names[0]} hasn't" if len(names) == 1 else f"policies {', '.join(names)} haven't"
    )
    return (
        f"No estimate of time: {subject} been timed with this code and these settings. "
        "For an estimate, run a seed or two first. Those episodes are reused."
    )


def _seconds(shards: list[Shard], timings: Timings, cores: int, to_the_limit: bool) -> float:
    """The time of a run: that of all cores, of its longest job, or of a policy with `workers`."""
    jobs: list[float] = []
    busy_s = 0.0
    capped_s: dict[str, float] = defaultdict(float)
    for shard in shards:
        setups, threads = shard.plan.setups, shard.threads(cores, None)
        counts = Counter(episode.setup.names for episode in shard.episodes)
        job_s = 0.0
        for setup in setups:
            timing = timings[setup.names]
            count = shard.count / len(setups) if shard.chooser else counts[setup.names]
            episode_s = timing.longest_s if to_the_limit else timing.episode_s
            # A server's timing already allows for its clients' overlap.
            at_once = 1 if shard.plan.policy_keys(setup).url else threads
            job_s += timing.start_s + count * episode_s / at_once
        jobs.append(job_s)
        busy_s += job_s * threads
        for name, keys in shard.policies.items():
            if keys.workers:
                capped_s[name] += job_s * shard.workers(threads) / keys.workers
    return max(busy_s / cores, *jobs, *capped_s.values())
