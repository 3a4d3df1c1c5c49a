"""The result files of vla-eval and LeRobot, and what their episodes can be paired on."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from jostle.analysis.reading.frames import table_of_records
from jostle.analysis.reading.text import read_text
from jostle.errors import JostleError, describe

# vla-eval's benchmarks, by what decides an episode's start.
_BY_NUMBER = ("LIBERO", "CALVIN", "SimplerEnv", "RoboMME", "Behavior1K")
_BY_SEED_AND_NUMBER = ("DuoBench", "Kinetix", "RoboCasa")
_BY_CHANCE = ("ManiSkill2", "MIKASA", "RLBench", "VLABench")
# LeRobot's task groups whose reset draws the start from the seed alone: PushT, ALOHA, Meta-World.
_SEEDED_GROUP = re.compile(
    r"(?i:pusht|aloha)(\w*-v0)?|metaworld.*|easy|medium|hard|very_hard|[a-z-]+-v3"
)
_SPATIAL = "libero_spatial"


@dataclass
class Reading:
    """A file's episodes, and what the program that wrote it implies about them."""

    table: pa.Table
    notes: list[str] = field(default_factory=list)
    run_seeded: bool = False
    """Whether its starts follow from a seed of the run, which another run needn't share."""
    spatial_steps: int | None = None
    """The step limit of its LIBERO-Spatial episodes, if it has any."""


def read_json(path: Path) -> Reading:
    try:
        document = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        fix = " A file with an episode on each line must end in .jsonl." * ("Extra" in error.msg)
        raise JostleError(f"It isn't JSON: {error.msg}, on line {error.lineno}.{fix}") from error
    if isinstance(document, list):
        return Reading(table_of_records(document))
    for key, read in (("tasks", _vla_eval), ("per_task", _lerobot), ("per_episode", _lerobot)):
        if isinstance(document, dict) and key in document:
            try:
                return read(document)
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                raise JostleError(
                    f"Its '{key}' doesn't list each episode's success ({describe(error)})."
                ) from error
    raise JostleError(
        "It is neither vla-eval's results (with 'tasks'), LeRobot's eval_info.json "
        "(with 'per_task' or 'per_episode'), nor a list of episodes."
    )


def _vla_eval(document: dict[str, Any]) -> Reading:
    config = document.get("config") or {}
    params = config.get("params") or {}
    benchmark = str(config.get("benchmark") or document.get("benchmark") or "").rpartition(":")[2]
    suite = f"{params.get('suite')} {document.get('benchmark')}"
    listed = [(task["task"], episode) for task in document["tasks"] for episode in task["episodes"]]
    episodes = [episode for _, episode in listed]
    rows = [{"task": task, **_vla_eval_outcome(episode)} for task, episode in listed]

    robotwin = benchmark.startswith("RoboTwin") or any(
        episode.get("suite") == "robotwin" for episode in episodes
    )
    if not robotwin:
        _separate_tasks(rows, episodes, always="libero_90" in suite)
    elif (task_config := params.get("task_config", "demo_clean")) != "demo_clean":
        rows = [row | {"condition": task_config} for row in rows]

    starts, notes = _vla_eval_starts("RoboTwin" if robotwin else benchmark, params, episodes)
    distinct = {(row["task"], *start.values()) for row, start in zip(rows, starts, strict=False)}
    if len(distinct) == len(rows):
        rows = [row | start for row, start in zip(rows, starts, strict=True)]
    elif starts:
        notes = [_unpaired("episode ids repeat under one task's name, with no task_id beside them")]
    if document.get("partial") or (document.get("merge_info") or {}).get("shards_missing"):
        notes.append("vla-eval marks a file as incomplete: it lacks some of its run's episodes.")
    steps = config.get("max_steps") or params.get("max_steps") or 220
    return Reading(
        table_of_records(rows),
        notes,
        run_seeded=robotwin or benchmark.startswith(_BY_SEED_AND_NUMBER),
        spatial_steps=int(steps) if _SPATIAL in suite else None,
    )


def _vla_eval_outcome(episode: dict[str, Any]) -> dict[str, Any]:
    # The harness records its own failures as the policy's.
    reason = episode.get("failure_reason")
    outcome = episode if "success" in episode else episode.get("metrics", {})
    return {"success": None if reason else outcome["success"], "reason": reason}


def _separate_tasks(
    rows: list[dict[str, Any]], episodes: list[dict[str, Any]], *, always: bool
) -> None:
    """vla-eval names a task by its instruction, which several of LIBERO-90's tasks share."""
    numbers = [episode.get("task_id", episode.get("task_idx")) for episode in episodes]
    of_name = defaultdict(set)
    for row, number in zip(rows, numbers, strict=True):
        of_name[row["task"]].add(number)
    for row, number in zip(rows, numbers, strict=True):
        if number is not None and (always or len(of_name[row["task"]]) > 1):
            row["task"] = f"{row['task']} (task {number})"


def _vla_eval_starts(
    benchmark: str, params: dict[str, Any], episodes: list[dict[str, Any]]
) -> tuple[list[dict[str, Any]], list[str]]:
    """The columns that identify each episode's start, or none, and notes on them."""
    # Early versions wrote TASK_ep7 where later ones write 7.
    numbers = [re.sub(r"(?s)^.*_ep(?=\d+$)", "", str(each["episode_id"])) for each in episodes]
    if benchmark == "RoboTwin":
        if any(episode.get("seed") is None for episode in episodes):
            return [], [_unpaired("this file doesn't record RoboTwin's seeds")]
        # Each seed is listed as a task, and its episodes repeat that one start.
        pairs = zip(episodes, numbers, strict=True)
        return [{"scenario": episode["seed"], "seed": number} for episode, number in pairs], []
    if benchmark.startswith(_BY_SEED_AND_NUMBER):
        seed = params.get("seed", None if benchmark.startswith("RoboCasa") else 0)
        if seed is None:
            return [], [_unpaired(f"{benchmark} was run with no seed")]
        return [{"scenario": seed + int(number)} for number in numbers], []
    if benchmark.startswith(_BY_CHANCE) or params.get("deterministic_episodes") is False:
        return [], [_unpaired(f"{benchmark} draws each start anew")]
    starts = [{"scenario": number} for number in numbers]
    if not benchmark or benchmark.upper().startswith(tuple(map(str.upper, _BY_NUMBER))):
        return starts, []
    return starts, [
        f"Episodes of {benchmark} are paired on episode_id, which isn't known to fix their start. "
        "If it doesn't, pass --column scenario= to compare them unpaired."
    ]


def _unpaired(reason: str) -> str:
    return f"vla-eval's episodes are not paired: {reason}."


def _lerobot(document: dict[str, Any]) -> Reading:
    rows, groups = [], set()
    if "per_task" not in document:
        rows, groups = [_lerobot_row(episode) for episode in document["per_episode"]], {""}
    for task in document.get("per_task", ()):
        metrics, name = task["metrics"], f"{task['task_group']}/{task['task_id']}"
        rewards = metrics.get("sum_rewards") or [None] * len(metrics.get("successes", ()))
        episodes = metrics.get("per_episode") or [
            {"success": success, "sum_reward": reward}
            for success, reward in zip(metrics["successes"], rewards, strict=True)
        ]
        rows += [{"task": name, **_lerobot_row(episode)} for episode in episodes]
        groups.add(str(task["task_group"]))

    has_seeds = all(row["episode_seed"] is not None for row in rows)
    paired = has_seeds and all(map(_SEEDED_GROUP.fullmatch, groups))
    notes = []
    if paired:
        rows = [row | {"seed": row["episode_seed"]} for row in rows]
    elif has_seeds and any(group.startswith("libero") for group in groups):
        notes.append("LeRobot's episodes are not paired: on LIBERO its seed doesn't fix the start.")
    elif has_seeds:
        notes.append(
            "LeRobot's seeds aren't known to fix the start in this environment. "
            "If they do, pair on them with --column seed=episode_seed."
        )
    steps = 280 if _SPATIAL in groups else None
    return Reading(table_of_records(rows), notes, run_seeded=paired, spatial_steps=steps)


def _lerobot_row(episode: dict[str, Any]) -> dict[str, Any]:
    row = {"success": episode["success"], "episode_seed": episode.get("seed")}
    return row | {"return": episode.get("sum_reward"), "ends_at_success": True}
