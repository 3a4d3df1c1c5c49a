"""The episodes behind a run's report, and whether the store still has them as they were."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from jostle.errors import counted
from jostle.plan.plan import ENTRY_COLUMNS, Episode, Plan
from jostle.store.rows import row_keys
from jostle.store.store import Store

OUTCOME = ["status", "success", "trajectory_digest"]


def reported_keys(run: Path) -> list[str]:
    """The store's key for each row of a run's table."""
    return row_keys(_read(run, []))


def reported_records(run: Path) -> list[tuple[str, str, str, str]]:
    """Each scene, task and policy of a run, with the hash of each record that it has rows of."""
    names = ["scene", "task", "policy"]
    if "loaded" not in (table := _read(run, names)).column_names:
        return []
    groups = table.group_by([*names, "loaded"]).aggregate([]).to_pydict().values()
    return sorted(group for group in zip(*groups, strict=True) if group[-1])


def _read(run: Path, columns: list[str]) -> pa.Table:
    with pq.ParquetFile(run / "episodes.parquet") as file:  # It skips a column that isn't there.
        return file.read(["episode", "loaded", *columns])


def reported_in(plan: Plan, run: Path) -> list[Episode]:
    """The planned episode behind each row of a run's table, those that choosers took included."""
    table = pq.read_table(run / "episodes.parquet", columns=ENTRY_COLUMNS)
    return plan.look_up(zip(*table.to_pydict().values(), strict=True))


def departures(run: Path, store: Store) -> Iterator[str]:
    table = _read(run, OUTCOME)
    reported, stored = _outcomes(table), _outcomes(store.read(set(row_keys(table)), OUTCOME))
    if lost := len(reported) - len(stored):
        yield f"The store lacks {counted(lost, 'episode')} of the report. Run again."
    if others := stored - reported:
        yield (
            f"The store has another outcome than the report for {counted(len(others), 'episode')}. "
            "Write the report anew with `jostle run --forceall`."
        )


def _outcomes(table: pa.Table) -> set[tuple[Any, ...]]:
    return set(zip(row_keys(table), *(table[name].to_pylist() for name in OUTCOME), strict=True))
