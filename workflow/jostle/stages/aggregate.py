"""The rule aggregate_receipts: from the store to the run's tables."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from jostle.files import replacing, write_json
from jostle.plan.plan import Episode, Plan
from jostle.plan.taken import planned_episodes
from jostle.stages.tables import episodes_table, read_outcomes, receipts_table
from jostle.store.layout import FORMAT, Results
from jostle.store.store import Store

MOST_REASONS = 50
ARENA_COLUMNS = [
    *("episode", "success", "policy", "scene", "task", "set", "condition", "seed", "base")
]


def main(plan_file: Path, run: Path) -> None:
    plan, store = Plan.read(plan_file), Store(Results(run.parents[1]))
    episodes = planned_episodes(plan, plan_file.parent)
    stored = read_outcomes(store, episodes)
    table = episodes_table(plan, episodes, stored)
    write_parquet(run / "episodes.parquet", table)
    write_parquet(run / "receipts.parquet", receipts_table(stored))
    with replacing(run / "episode_results.jsonl") as draft, draft.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in _arena_rows(table))
    write_json(run / "audit.json", _audit(table))
    details = _details(episodes, stored)
    write_json(run / "plan.json", plan.to_json() | {"details": details}, indent=None)


def write_parquet(path: Path, table: pa.Table) -> None:
    with replacing(path) as draft:
        pq.write_table(table, draft, compression="zstd")


def _arena_rows(table: pa.Table) -> Iterator[dict[str, Any]]:
    """The valid episodes, in the shape of Isaac Lab Arena's results."""
    valid = table.filter(pc.field("status") == "ok").select([*ARENA_COLUMNS, "factors"])
    for row in (row for batch in valid.to_batches(10_000) for row in batch.to_pylist()):
        factors = json.loads(row.pop("factors"))
        yield {"format": FORMAT, **row, "variations": factors}


def _audit(table: pa.Table) -> dict[str, Any]:
    """The faults that fail the run once its report is written, and the counts to warn of."""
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
        "first_step_successes": _first_step_successes(table),
        "conditions_without_a_valid_episode": [
            {"set": set_id, "condition": condition, "reason": reason}
            for (set_id, condition), reason in left_out.items()
            if reason
        ],
    }


def _first_step_successes(table: pa.Table) -> dict[str, int]:
    """How many valid episodes of each policy were solved by a single action."""
    solved = table.filter((pc.field("status") == "ok") & pc.field("success"))
    early = solved.filter(pc.field("steps") == 1).select(["policy", "episode"]).to_pydict()
    return Counter(policy for policy, _ in sorted(set(zip(*early.values(), strict=True))))


def _details(episodes: Sequence[Episode], stored: pa.Table) -> list[dict[str, Any]]:
    """What each scene chose by itself, such as a fast path, as its episodes recorded it."""
    recorded = dict(zip(stored["episode"].to_pylist(), stored["details"].to_pylist(), strict=True))
    found = {(e.setup.scene, e.setup.task, recorded[e.id]) for e in episodes if recorded[e.id]}
    return [
        {"scene": scene, "task": task, **json.loads(text)} for scene, task, text in sorted(found)
    ]
