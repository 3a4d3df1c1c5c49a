"""The cached pace of each setup, which holds only under the conditions that it was measured in."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from jostle.episode.pace import Pace
from jostle.hashing import content_hash
from jostle.plan.plan import Plan, Setup
from jostle.store.cache import read_entry, write_entry
from jostle.store.layout import Results


class Timing(NamedTuple):
    """The seconds that a job takes to start, and then for each episode."""

    start_s: float
    episode_s: float
    """For an episode as long as those that were timed."""
    longest_s: float
    """For an episode that runs to the step limit."""


def read_timing(
    plan: Plan, setup: Setup, results: Results, own_limit: int | None = None
) -> Timing | None:
    """A setup's timing under the plan's step limit, or None if it hasn't been timed as it is now.

    `own_limit` is the scene's step limit where `max_steps` isn't set, if a probe has found it.
    """
    if not (entry := _read(plan, setup, results)):
        return None
    pace, limit = Pace(**entry["pace"]), plan.scene_keys(setup).max_steps or own_limit
    if limit:
        steps = pace.expected_steps(limit)
    elif entry["max_steps"] is None:
        steps = pace.steps / pace.episodes
    else:
        return None
    return Timing(
        pace.start_s / max(pace.starts, 1),
        pace.episode_s(steps) / entry["clients"],
        pace.episode_s(limit or steps) / entry["clients"],
    )


def add_timing(plan: Plan, setup: Setup, results: Results, pace: Pace, workers: int = 1) -> None:
    """Add the pace of a job, which played `workers` episodes at once, to that of like jobs."""
    # A server's clients share a core and overlap their waits. Other workers have a core each.
    clients = workers if plan.policy_keys(setup).url else 1
    run = {"max_steps": plan.scene_keys(setup).max_steps, "clients": clients}
    if (earlier := _read(plan, setup, results)) and run.items() <= earlier.items():
        pace += Pace(**earlier["pace"])
    entry = run | {"conditions": _conditions(plan, setup), "pace": asdict(pace)}
    write_entry(_path(setup, results), entry)


def _read(plan: Plan, setup: Setup, results: Results) -> dict[str, Any] | None:
    entry = read_entry(_path(setup, results))
    return entry if entry and entry["conditions"] == _conditions(plan, setup) else None


def _conditions(plan: Plan, setup: Setup) -> str:
    """A hash of all that can change a step's or a call's time: code, files, keys and resources."""
    scene = plan.scene_keys(setup).model_dump(mode="json", exclude={"max_steps", "tasks"})
    policy = plan.policy_keys(setup).model_dump(mode="json", exclude={"scenes"})
    return content_hash([setup.digest, scene, policy])


def _path(setup: Setup, results: Results) -> Path:
    name = content_hash([setup.scene, setup.task, setup.policy])
    return results.cache / "timings" / f"{name}.json"
