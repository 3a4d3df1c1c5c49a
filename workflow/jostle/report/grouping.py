"""Picking and grouping the rows of a table of episodes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jostle.report.labels import Record


def distinct(table: pa.Table, *keys: str) -> pa.Table:
    """The first row for each combination of the keys, in the table's order."""
    places = table.select(keys).append_column("place", pa.array(np.arange(len(table))))
    firsts = places.group_by(keys, use_threads=False).aggregate([("place", "min")])["place_min"]
    return table if len(firsts) == len(table) else table.take(np.sort(firsts.to_numpy()))


def grouped(table: pa.Table, keys: list[str], **results: tuple[str, str]) -> list[Record]:
    """A record for each group, in order of appearance. `results` are (column, aggregation)."""
    table = table.append_column("place", pa.array(np.arange(len(table))))
    results = {"episodes": ("place", "count"), **results}
    wanted = list(dict.fromkeys([("place", "min"), *results.values()]))
    groups = table.group_by(keys, use_threads=False).aggregate(wanted).sort_by("place_min")
    columns = {name: groups["_".join(source)] for name, source in results.items()}
    return list(pa.table({key: groups[key] for key in keys} | columns).to_pylist())


def with_status(table: pa.Table, *statuses: str) -> pa.Table:
    return table.filter(pc.is_in(table["status"], pa.array(statuses)))
