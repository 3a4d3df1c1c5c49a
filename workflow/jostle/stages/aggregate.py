"""The rule aggregate_receipts: from the store to the run's tables."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from jostle.files import replacing, write_json
from jostle.plan.plan import Episode, Plan
from jostle.plan.search import all_episodes
from jostle.stages.tables import episodes_table, read_outcomes, receipts_table
from jostle.store.layout import FORMAT, Results
from jostle.store.store import Store

MOST_REASONS = 50


def main(plan_file: Path, run: Path) -> None:
    plan, store = Plan.read(plan_file), Store(Results(run.parents[1]))
    has_search = any(cell.search is not None for cell in plan.cells)
    episodes = list(all_episodes(plan, store.index() if has_search else {}))
    stored = read_outcomes(store, episodes)
    table = episodes_table(plan, episodes, stored)
    write_parquet(run / "episodes.parquet", table)
    write_parquet(run / "receipts.parquet", receipts_table(stored))
    with replacing(run / "episode_results.jsonl") as draft, draft.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in _arena_rows(plan, episodes, table))
    write_json(run / "audit.json", _audit(table))
    details = _details(episodes, stored)
    write_json(run / "plan.json", plan.to_json() | {"details": details}, indent=None)


def write_parquet(path: Path, table: pa.Table) -> None:
    with replacing(path) as draft:
        pq.write_table(table, draft, compression="zstd")


def _arena_rows(
    plan: Plan, episodes: Sequence[Episode], table: pa.Table
) -> Iterator[dict[str, Any]]:
    columns = (table[name].to_pylist() for name in ("status", "success", "variations"))
    for episode, status, success, drawn in zip(episodes, *columns, strict=True):
        if status == "ok":
            cell, scenario = episode.cell, plan.scenarios[episode.scenario]
            params = {key: value for key, value in scenario.params.items() if not _is_index(key)}
            yield {
                "format": FORMAT,
                "episode": episode.id,
                "success": success,
                "policy": episode.setup.policy,
                "scene": cell.scene,
                "task": scenario.task,
                "set": cell.set,
                "condition": cell.condition,
                "seed": episode.seed,
                "base": scenario.base,
                "variations": params | cell.swept | json.loads(drawn),
            }


def _is_index(param: str) -> bool:
    """Neighbouring indexes have nothing in common, so an index is no factor."""
    return param.rpartition("_")[2] == "index"


def _audit(table: pa.Table) -> dict[str, Any]:
    """What makes the run fail, once its report is written."""
    names = ("episode", "policy", "set", "condition", "status", "reason", "searched")
    statuses: dict[str, str] = {}
    errors: dict[str, tuple[str, str]] = {}
    left_out: dict[tuple[str, str], str | None] = {}
    for id, policy, set_id, condition, status, reason, searched in zip(
        *(table[name].to_pylist() for name in names), strict=True
    ):
        statuses[id] = status
        if status == "error":
            errors[id] = policy, reason
        if not searched and left_out.setdefault((set_id, condition), reason) and status == "ok":
            left_out[set_id, condition] = None
    return {
        "format": FORMAT,
        "statuses": Counter(statuses.values()),
        "errors": [
            {"policy": policy, "reason": reason, "episodes": count}
            for (policy, reason), count in Counter(errors.values()).most_common(MOST_REASONS)
        ],
        "conditions_without_a_valid_episode": [
            {"set": set_id, "condition": condition, "reason": reason}
            for (set_id, condition), reason in left_out.items()
            if reason
        ],
    }


def _details(episodes: Sequence[Episode], stored: pa.Table) -> list[dict[str, Any]]:
    """What each scene chose by itself, such as a fast path, as its episodes recorded it."""
    recorded = dict(zip(stored["episode"].to_pylist(), stored["details"].to_pylist(), strict=True))
    found = {(e.setup.scene, e.setup.task, recorded[e.id]) for e in episodes if recorded[e.id]}
    return [
        {"scene": scene, "task": task, **json.loads(text)} for scene, task, text in sorted(found)
    ]
