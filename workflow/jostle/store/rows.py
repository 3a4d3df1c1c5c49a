"""A stored episode. docs/store.md describes each column."""

import json
from base64 import b64decode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from jostle.errors import JostleError
from jostle.store.layout import FORMAT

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
BINARY = ("actions", "step_digests")


def format_metadata(**more: Any) -> dict[bytes, bytes]:
    return {b"jostle": json.dumps({"format": FORMAT, **more}).encode()}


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
    },
    metadata=format_metadata(),
)


def as_table(rows: Sequence[Row]) -> pa.Table:
    columns = {name: [row.get(name) for row in rows] for name in SCHEMA.names}
    for name in BINARY:
        columns[name] = [b64decode(text or "") for text in columns[name]]
    return pa.table(columns, schema=SCHEMA)


def check_format(path: Path, number: int) -> None:
    if number > FORMAT:
        raise JostleError(
            f"{path} has format {number}, and this Jostle reads up to {FORMAT}. Upgrade Jostle. "
            "Nothing was changed."
        )
