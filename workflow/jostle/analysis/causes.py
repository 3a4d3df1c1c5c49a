"""Grouping error messages that differ only in their numbers, such as a size or an address."""

import re
from collections import defaultdict
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

_NUMBER = re.compile(r"(0x[0-9a-fA-F]+|(?:(?<!\w)-)?\d+(?:[.,]\d+)*(?:e[-+]?\d+)?)")


def causes(reasons: Iterable[str]) -> dict[str, str]:
    """Each reason's cause: its text, with … for each number in which its like differ from it."""
    alike: dict[tuple[str, ...], dict[str, list[str]]] = defaultdict(dict)
    for reason in reasons:
        parts = _NUMBER.split(reason)
        alike[tuple(parts[::2])][reason] = parts
    found: dict[str, str] = {}
    for group in alike.values():
        places = zip(*group.values(), strict=True)
        found |= dict.fromkeys(group, "".join(p[0] if len(set(p)) == 1 else "…" for p in places))
    return found


def with_causes(episodes: pa.Table) -> pa.Table:
    """The table with each `reason` replaced by its cause."""
    reasons = episodes["reason"].cast(pa.string())
    found = causes(reasons.drop_null().unique().to_pylist())
    places = pc.index_in(reasons, pa.array(found, pa.string()))
    column = pa.array(found.values(), pa.string()).take(places)
    return episodes.set_column(episodes.column_names.index("reason"), "reason", column)
