"""The episodes behind a run's report, and whether the store still has them as they were."""

from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from jostle.errors import counted
from jostle.plan.measures import judges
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
    table, by_scene = _read(run, ["scene", *OUTCOME]), judges(Plan.read(run / "plan.json"))
    keys, index = row_keys(table), store.index()
    if lost := len(set(keys) - index.keys()):
        yield f"The store lacks {counted(lost, 'episode')} of the report. Run again."
    columns = (table[name].to_pylist() for name in ["scene", *OUTCOME])
    others = {
        key
        for key, scene, *outcome in zip(keys, *columns, strict=True)
        if key in index
        and attrgetter(*OUTCOME)(by_scene[scene].judged(index[key])) != tuple(outcome)
    }
    if others:
        yield (
            f"The store has another outcome than the report for {counted(len(others), 'episode')}. "
            "Write the report anew with `jostle run --forceall`."
        )
