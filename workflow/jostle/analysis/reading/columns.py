"""Which of a table's columns holds what."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from jostle.analysis.reading.cells import as_text, numbers, successes
from jostle.errors import JostleError, options

USER_COLUMNS = ("policy", "success", "task", "scenario", "seed", "condition", "level", "status")
SUCCESS_NAMES = ("success", "is_success", "is success", "issuccess", "succeeded", "successful")
_FIRST_CELLS = 100
_OWN_COLUMNS = {"episode", "base", "scenario", "condition", "status"}
_LOOKALIKES = {
    "policy": {"policy", "policies", "model", "method", "agent", "checkpoint", "ckpt", "algorithm"},
    "task": {"task", "tasks", "env", "environment"},
    "condition": {"condition", "conditions", "perturbation", "corruption"},
    "level": {"level", "levels", "severity", "magnitude"},
}


def header_key(name: str) -> str:
    return name.strip().casefold()


def is_own(names: Iterable[str]) -> bool:
    """Whether these are the columns of a study's episodes.parquet, or of a standard table."""
    return set(map(header_key, names)) >= _OWN_COLUMNS


def wanted_columns(
    names: list[str], columns: Mapping[str, str], standard: Iterable[str]
) -> dict[str, str]:
    """The header that fills each `standard` column that the table has, given the user's mapping."""
    for column in columns:
        if column not in USER_COLUMNS:
            raise JostleError(f"--column can't fill '{column}'. {options(column, USER_COLUMNS)}")
    keys = [header_key(name) for name in names]
    taken = {header_key(name) for name in columns.values()}
    found = {}
    for column in standard:
        spellings = SUCCESS_NAMES if column == "success" else (column,)
        present = (each for each in spellings if each in keys and each not in taken)
        key = header_key(columns.get(column, next(present, "")))
        if key and keys.count(key) > 1:
            raise JostleError(f"Two columns are named '{key}'. Rename one.")
        if key and key in keys:
            found[column] = names[keys.index(key)]
        elif key and column != "success":
            raise _no_column(column, key, names)
    return found


def measure_columns(table: pa.Table, taken: Iterable[str], own: bool) -> dict[str, Any]:
    """The columns that could be named as measures: those with single values that aren't `taken`.

    One that holds something other than numbers stays text, and is refused only when it is named.
    """
    keys = [name if own else header_key(name) for name in table.column_names]
    skipped, counts = {"", *map(header_key, taken)}, Counter(keys)
    found = {}
    for place, (name, column) in enumerate(zip(keys, table.columns, strict=True), start=1):
        key = name if counts[name] == 1 else f"{name} (column {place})"
        if header_key(name) not in skipped:
            with suppress(JostleError):
                try:
                    numbers(column[:_FIRST_CELLS], key)  # Most text is told from these alone.
                    found[key] = numbers(column, key)
                except JostleError:
                    found[key] = as_text(column, key)
    return found


def seems_numeric(column: pa.Array) -> bool:
    """Whether a measure column is meant as numbers, even if some cell is mistyped."""
    if column.type != pa.string():
        return True
    return bool(pc.match_substring_regex(column[:_FIRST_CELLS], r"^\W*\d").true_count)


def policy_columns(
    table: pa.Table, found: Mapping[str, str], columns: Mapping[str, str], measured: bool
) -> list[str]:
    """The columns that each hold one policy's successes, in a table with no `success` column.

    There are none if the table is `measured`, and so can do without success, and shows no others.
    """
    names = [name for name in table.column_names if name.strip()]
    by_key = {header_key(name): name for name in names}
    has_none = "policy" in found or "success" in columns or "return" in by_key
    if measured and has_none and not columns.get("success"):
        return []
    if "policy" in found:
        raise _no_column("success", columns.get("success", "success"), names)
    if len(by_key) < len(names):
        repeated = next(name for name in names if by_key.pop(header_key(name), None) is None)
        raise JostleError(f"Two columns are named '{repeated}'. Rename one.")
    if "success" in columns:
        keys = dict.fromkeys(map(header_key, columns["success"].split(",")))
        for key in keys.keys() - by_key.keys():
            raise _no_column("success", key, names)
        return [by_key[key] for key in keys]
    others = [name for name in names if name not in found.values() and name not in columns]
    binary = [name for name in others if _holds_successes(table[name])]
    if len(binary) < 2:
        if measured:
            return []
        fix = "If each policy has a column, list them: --column success=A,B."
        raise JostleError(f"{_no_column('success', 'success', names)} {fix}")
    # One mistyped cell must not take a policy out of the comparison.
    if unread := [name for name in others if name not in binary]:
        raise JostleError(
            f"No column is named 'success', and '{unread[0]}' holds something other than "
            "successes. If each policy has a column, list them, as in "
            f"--column 'success={','.join(binary)}'. Or name the one with --column success=NAME, "
            "or none with --column success="
        )
    return binary


def lookalike_notes(names: Iterable[str], found: Iterable[str], read: Iterable[str]) -> list[str]:
    """Point at unread columns that seem to hold a missing standard one, whose groups are pooled."""
    unread, missing = sorted(set(names) - set(read)), _LOOKALIKES.keys() - set(found)
    return [
        f"The column '{name}' was not read. If it holds the {column}, "
        f"pass --column '{column}={name}'."
        for name in unread
        for column in sorted(missing)
        if (words := set(re.findall(r"[a-z]+", name.casefold())) - {"name", "id", "type"})
        and words <= _LOOKALIKES[column]
    ]


def _holds_successes(column: pa.ChunkedArray) -> bool:
    try:
        return bool(successes(as_text(column, "")).null_count < len(column))
    except JostleError:
        return False


def _no_column(column: str, key: str, names: list[str]) -> JostleError:
    return JostleError(
        f"No column is named '{key}'. Name the right one with --column {column}=NAME. "
        + options(key, filter(str.strip, names))
    )
