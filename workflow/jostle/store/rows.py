"""A stored episode. docs/store.md describes each column."""

import json
from base64 import b64decode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from jostle.errors import JostleError
from jostle.store.layout import FORMAT, STORE_FORMAT

Row = dict[str, Any]
"""A stored episode's columns, in JSON's types. The binary ones are in base64."""

RECEIPT = pa.struct(
    {
        "index": pa.int32(),
        "type": pa.string(),
        "target": pa.string(),
        "event": pa.string(),
        "specified_step": pa.int32(),
        "fired_step": pa.int32(),
        "reason": pa.string(),
        "before": pa.string(),
        "after": pa.string(),
        "applications": pa.int32(),
        "checked": pa.int32(),
        "changed": pa.int32(),
        "exposure": pa.float64(),
        "read": pa.bool_(),
    }
)
ID_LENGTH = 64
"""The length of an episode's id, with which the key of each of its rows begins."""
BINARY = ("actions", "step_digests")


def format_metadata(format: int = FORMAT, **more: Any) -> dict[bytes, bytes]:
    return {b"jostle": json.dumps({"format": format, **more}).encode()}


SCHEMA = pa.schema(
    {
        "episode": pa.string(),
        "scenario": pa.string(),
        "base": pa.string(),
        "seed": pa.int64(),
        "attempt": pa.int32(),
        "status": pa.string(),
        "reason": pa.string(),
        "success": pa.bool_(),
        "steps": pa.int32(),
        "start_digest": pa.string(),
        "trajectory_digest": pa.string(),
        "resolved": pa.large_string(),
        "setup": pa.large_string(),
        "details": pa.string(),
        "draws": pa.string(),
        "receipts": pa.list_(RECEIPT),
        **dict.fromkeys(BINARY, pa.large_binary()),
        "loaded": pa.string(),
        "reproducible": pa.bool_(),
        "readings": pa.large_string(),
        "greeting": pa.string(),
    },
    metadata=format_metadata(STORE_FORMAT),
)


def row_keys(table: pa.Table) -> list[str]:
    """Each row's key: its episode's id, followed by the hash of what it loaded, if it has one."""
    ids = table["episode"].to_pylist()
    if "loaded" not in table.column_names:  # A run's table from the first release.
        return list(ids)
    return [id + (hash or "") for id, hash in zip(ids, table["loaded"].to_pylist(), strict=True)]


def by_key(table: pa.Table) -> dict[str, Row]:
    """A stored table's rows by their keys, each with its own as `key`."""
    rows = zip(row_keys(table), table.to_pylist(), strict=True)
    return {key: row | {"key": key} for key, row in rows}


def with_columns(table: pa.Table, names: Sequence[str]) -> pa.Table:
    """These columns of a stored table, with nulls for those that are newer than its file."""
    schema = pa.schema(map(SCHEMA.field, names), SCHEMA.metadata)
    present = set(table.column_names)
    columns = [table[f.name] if f.name in present else pa.nulls(len(table), f.type) for f in schema]
    return pa.table(columns, schema=schema)


def as_table(rows: Sequence[Row]) -> pa.Table:
    columns = {name: [row.get(name) for row in rows] for name in SCHEMA.names}
    for name in BINARY:
        columns[name] = [b64decode(text or "") for text in columns[name]]
    return pa.table(columns, schema=SCHEMA)


def check_format(path: Path, number: int, newest: int = FORMAT) -> None:
    if number > newest:
        raise JostleError(
            f"{path} has format {number}, and this Jostle reads up to {newest}. Upgrade Jostle. "
            "Nothing was changed."
        )
