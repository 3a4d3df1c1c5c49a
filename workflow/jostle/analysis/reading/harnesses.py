"""The result files of vla-eval and LeRobot."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from jostle.analysis.reading.tables import table_of_records
from jostle.errors import JostleError, describe


def read_json(path: Path) -> pa.Table:
    try:
        document = json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise JostleError(
            f"It isn't JSON: {error.msg}, on line {error.lineno}. "
            "A file with an episode on each line must end in .jsonl."
        ) from error
    if isinstance(document, list):
        return table_of_records(document)
    for key, episodes in (("tasks", _vla_eval), ("per_task", _lerobot), ("per_episode", _lerobot)):
        if isinstance(document, dict) and key in document:
            try:
                return table_of_records(episodes(document))
            except (AttributeError, KeyError, TypeError) as error:
                raise JostleError(
                    f"Its '{key}' doesn't list each episode's success ({describe(error)})."
                ) from error
    raise JostleError(
        "It is neither vla-eval's results (with 'tasks'), LeRobot's eval_info.json "
        "(with 'per_task' or 'per_episode'), nor a list of episodes."
    )


def _vla_eval(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for task in document["tasks"]:
        for episode in task["episodes"]:
            # The harness records its own failures as the policy's.
            reason = episode.get("failure_reason")
            outcome = episode if "success" in episode else episode.get("metrics")
            yield {
                "task": task["task"],
                "scenario": episode["episode_id"],
                "success": None if reason else outcome["success"],
                "reason": reason,
            }


def _lerobot(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if "per_task" not in document:
        yield from ({"success": episode["success"]} for episode in document["per_episode"])
        return
    for task in document["per_task"]:
        name = f"{task['task_group']}/{task['task_id']}"
        yield from ({"task": name, "success": success} for success in task["metrics"]["successes"])
