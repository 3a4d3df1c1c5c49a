"""The episodes behind a run's report, and whether the store still has them as they were."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq

from jostle.errors import counted
from jostle.plan.plan import ENTRY_COLUMNS, Episode, Plan
from jostle.store.store import Store

OUTCOME = ["status", "success", "trajectory_digest"]


def reported_ids(run: Path) -> set[str]:
    return set(pq.read_table(run / "episodes.parquet", columns=["episode"])[0].to_pylist())


def reported_in(plan: Plan, run: Path) -> list[Episode]:
    """The planned episode behind each row of a run's table, those that choosers took included."""
    table = pq.read_table(run / "episodes.parquet", columns=ENTRY_COLUMNS)
    return plan.look_up(zip(*table.to_pydict().values(), strict=True))


def departures(run: Path, store: Store) -> Iterator[str]:
    names = ["episode", *OUTCOME]
    table = pq.read_table(run / "episodes.parquet", columns=names)
    reported = set(zip(*table.to_pydict().values(), strict=True))
    stored = store.read(set(table["episode"].to_pylist()), OUTCOME).select(names)
    if lost := len(reported) - len(stored):
        yield f"The store lacks {counted(lost, 'episode')} of the report. Run again."
    if others := set(zip(*stored.to_pydict().values(), strict=True)) - reported:
        yield (
            f"The store has another outcome than the report for {counted(len(others), 'episode')}. "
            "Write the report anew with `jostle run --forceall`."
        )
