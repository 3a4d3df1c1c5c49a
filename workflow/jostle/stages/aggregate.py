"""The rule aggregate_receipts: from the store to the run's tables."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from jostle.files import read_json, replacing, write_json
from jostle.plan.measures import UNJUDGED
from jostle.plan.plan import Episode, Plan
from jostle.plan.taken import planned_episodes
from jostle.stages.diagnoses import write_diagnosis
from jostle.stages.failures import count_failures, describe_faults, measure_faults
from jostle.stages.hunts import write_hunts
from jostle.stages.notes import notes, with_randomness
from jostle.stages.tables import current_outcomes, episodes_table, read_outcomes, receipts_table
from jostle.stages.work import Work
from jostle.store.layout import FORMAT, Results
from jostle.store.rows import row_keys
from jostle.store.store import Store

MOST_REASONS = 50
ARENA_COLUMNS = [
    *("episode", "success", "policy", "scene", "task", "set", "condition", "seed", "base")
]


def main(plan_file: Path, run: Path) -> None:
    plan, store = Plan.read(plan_file), Store(Results(run.parents[1]))
    work = Work(plan_file.parent)
    episodes = planned_episodes(plan, work.root)
    plan = plan.with_scenarios(episode.scenario for episode in episodes)
    outcomes = current_outcomes(plan, work, store)
    stored = read_outcomes(store, outcomes, episodes)
    measured = list(map(outcomes.measured, episodes))
    receipts = receipts_table(stored)
    table = with_randomness(episodes_table(plan, episodes, stored, measured), receipts, store)
    write_parquet(run / "episodes.parquet", table)
    write_parquet(run / "receipts.parquet", receipts)
    declared = table.filter(~pc.field("hunted"))
    with replacing(run / "episode_results.jsonl") as draft, draft.open("w") as file:
        file.writelines(
            json.dumps(row) + "\n" for row in _arena_rows(declared, list(plan.config.measures))
        )
    write_json(run / "failures.json", count_failures(declared))
    unfinished = write_hunts(plan, outcomes, table, work, run) + write_diagnosis(
        plan, outcomes, run
    )
    trusted = _trusted_scenes(work)
    faults = measure_faults(table, measured)
    warnings = {
        "notes": [*trusted, *notes(table), *describe_faults(faults)],
        "trusted_scenes": trusted,
        "measure_faults": faults,
    }
    write_json(run / "audit.json", _audit(_audited(table, unfinished)) | warnings)
    details = _details(episodes, stored)
    write_json(run / "plan.json", plan.to_json() | {"details": details}, indent=None)


def _trusted_scenes(work: Work) -> list[str]:
    """What plan_validate found in the first release's scenes, now or when it was archived."""
    file = work.results.archived / "audit.json" if work.settings.is_archive else work.validated
    return list(read_json(file).get("trusted_scenes", [])) if file.exists() else []


def write_parquet(path: Path, table: pa.Table) -> None:
    with replacing(path) as draft:
        pq.write_table(table, draft, compression="zstd")


def _arena_rows(table: pa.Table, measures: list[str]) -> Iterator[dict[str, Any]]:
    """The valid episodes, in the shape of Isaac Lab Arena's results."""
    valid = table.filter(pc.field("status") == "ok").select([*ARENA_COLUMNS, *measures, "factors"])
    for row in (row for batch in valid.to_batches(10_000) for row in batch.to_pylist()):
        factors = json.loads(row.pop("factors"))
        yield {"format": FORMAT, **row, "variations": factors}


def _audited(table: pa.Table, unfinished: list[str]) -> pa.Table:
    """Without hunts' episodes, but for errors that no hunt can settle: those fail the run."""
    is_unjudged = pc.starts_with(pc.field("reason"), UNJUDGED) & (
        pc.field("perturbation_count") == 0
    )
    is_unsettled = pc.field("episode").isin(pa.array(unfinished, pa.string()))
    return table.filter(~pc.field("hunted") | is_unjudged | is_unsettled)


def _audit(table: pa.Table) -> dict[str, Any]:
    """The faults that fail the run once its report is written, and the counts to warn of."""
    names = ("policy", "set", "condition", "status", "reason", "searched")
    statuses: dict[str, str] = {}
    errors: dict[str, tuple[str, str]] = {}
    left_out: dict[tuple[str, str], str | None] = {}
    for id, policy, set_id, condition, status, reason, searched in zip(
        row_keys(table), *(table[name].to_pylist() for name in names), strict=True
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
        "unjudged": sum(reason.startswith(UNJUDGED) for _, reason in errors.values()),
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
    recorded = zip(episodes, stored["details"].to_pylist(), strict=True)
    found = {(e.setup.scene, e.setup.task, text) for e, text in recorded if text}
    return [
        {"scene": scene, "task": task, **json.loads(text)} for scene, task, text in sorted(found)
    ]
