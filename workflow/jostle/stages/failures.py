"""How a run's episodes failed, and which of their measures did."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from jostle.errors import counted
from jostle.plan.measures import Measured
from jostle.store.layout import FORMAT
from jostle.store.rows import row_keys

GROUP = ["policy", "scene", "task", "set", "condition", "axis", "level"]
MOST_REASONS = 5
"""How many different reasons are kept for one measure. A message may hold a value."""


def count_failures(table: pa.Table) -> dict[str, Any]:
    """The content of failures.json: the labels of each policy, task and condition."""
    valid = table.filter(pc.field("status") == "ok")
    kinds = valid.group_by([*GROUP, "success", "failure"], use_threads=False)
    entries: dict[tuple[Any, ...], dict[str, Any]] = {}
    for kind in kinds.aggregate([([], "count_all")]).to_pylist():
        group, count = {name: kind[name] for name in GROUP}, kind["count_all"]
        empty = {"episodes": 0, "failed": 0, "unlabelled": 0, "labels": {}}
        entry = entries.setdefault(tuple(group.values()), group | empty)
        entry["episodes"] += count
        if kind["failure"]:
            entry["failed"] += count
            entry["labels"][kind["failure"]] = count
        elif kind["success"] is False:
            entry["failed"] += count
            entry["unlabelled"] += count
    return {"format": FORMAT, "failures": list(entries.values())}


def measure_faults(table: pa.Table, measured: Sequence[Measured]) -> list[dict[str, Any]]:
    """For each measure and scene, why episodes have no value, and how many."""
    reasons: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for key, scene, each in zip(row_keys(table), table["scene"].to_pylist(), measured, strict=True):
        for name, reason in each.faults.items():
            reasons[name, scene][key] = reason
    return [
        {"measure": name, "scene": scene, "reason": reason, "episodes": count}
        for (name, scene), by_episode in reasons.items()
        for reason, count in _commonest(Counter(by_episode.values()))
    ]


def _commonest(reasons: Counter[str]) -> list[tuple[str, int]]:
    kept = reasons.most_common(MOST_REASONS)
    rest = reasons.total() - sum(count for _, count in kept)
    return [*kept, ("other reasons", rest)] if rest else kept


def describe_faults(faults: list[dict[str, Any]]) -> Iterator[str]:
    for fault in faults:
        yield (
            f"Measure '{fault['measure']}' has no value in {counted(fault['episodes'], 'episode')} "
            f"of scene '{fault['scene']}': {fault['reason']}"
        )
