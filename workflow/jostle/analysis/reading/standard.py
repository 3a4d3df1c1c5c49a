"""The one table of episodes that every analysis reads, and how a user's table becomes it."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jostle.errors import JostleError, options

CLEAN = "clean"
STATUSES = ("ok", "never_fired", "no_effect", "error")
USER_COLUMNS = ("policy", "success", "task", "scenario", "seed", "condition", "level", "status")
_TEXT = (
    *("policy", "task", "base", "scenario", "seed", "condition", "status", "reason", "episode"),
    *("scene", "set", "axis", "perturbation", "fixed", "simulator", "scene_files"),
    *("start_digest", "trajectory_digest", "wave", "waves"),
)
SCHEMA = pa.schema(
    [(name, pa.string()) for name in _TEXT]
    + [("level", pa.float64()), ("success", pa.bool_()), ("searched", pa.bool_())]
)
"""Text that isn't known is empty. `scenario` and `episode` are known only in Jostle's results."""

_TRUTH = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0"), False)
_MISSING = ("", "nan", "na", "n/a", "null", "none")
_LEVEL_IN_NAME = re.compile(r"(.*?)[/_ :]*(?:([A-Za-z_]\w*)=)?(-?\d*\.?\d+(?:e-?\d+)?)")


def header_key(name: str) -> str:
    return name.strip().casefold()


def wanted_columns(names: Iterable[str], columns: Mapping[str, str]) -> dict[str, str]:
    """Which of a table's headers fills each standard column, given the user's own mapping."""
    names = list(names)
    for column in columns:
        if column not in USER_COLUMNS:
            raise JostleError(f"--column can't fill '{column}'. {options(column, USER_COLUMNS)}")
    keys = [header_key(name) for name in names]
    own = {"episode", "base", "scenario", "condition", "status"} <= set(keys)
    taken = {header_key(name) for name in columns.values()}
    found = {}
    for column in SCHEMA.names if own else (*USER_COLUMNS, "reason"):
        key = header_key(columns.get(column, "" if column in taken else column))
        if key and keys.count(key) > 1:
            raise JostleError(f"Two columns are named '{key}'. Rename one.")
        if key and key in keys:
            found[column] = names[keys.index(key)]
        elif column == "success" or (key and column in columns):
            raise JostleError(
                f"No column is named '{key}'. Name the right one with --column {column}=NAME. "
                + options(key, names)
            )
    return found


def standardise(
    table: pa.Table, columns: Mapping[str, str] | None = None, policy: str | None = None
) -> pa.Table:
    """Check a table and bring it to `SCHEMA`. `policy` stands in for a missing policy column."""
    found = wanted_columns(table.column_names, columns or {})
    if "policy" not in found and policy is None:
        raise JostleError(f"No column is named 'policy'. {options('policy', table.column_names)}")
    if not table.num_rows:
        raise JostleError("It holds no episode.")
    empty = pa.repeat("", table.num_rows)
    text = dict.fromkeys(SCHEMA.names, empty)
    text |= {column: _as_text(table[name], name) for column, name in found.items()}
    if "policy" not in found:
        text["policy"] = pa.repeat(policy, table.num_rows)
    own = "base" in found
    for column in ("policy",) if own else ("policy", "task", "scenario", "seed"):
        _refuse_gaps(text[column], column)

    result = dict(text)
    result["seed"] = _without_decimals(text["seed"])
    result["success"] = _recode(_without_decimals(text["success"]), _truth, pa.bool_())
    result["searched"] = _recode(text["searched"], _truth, pa.bool_()).fill_null(False)
    result["level"] = _recode(text["level"], _level, pa.float64())
    result["status"] = _statuses(text["status"], result["success"])
    if not own:
        for column in ("policy", "task", "condition"):
            # An accent can be stored in two ways that look the same.
            result[column] = _recode(text[column], partial(normalize, "NFC"), pa.string())
        result["base"], result["scenario"] = _without_decimals(text["scenario"]), empty
        result |= _conditions(result["condition"], result["level"])
    return pa.table(result, schema=SCHEMA.with_metadata(table.schema.metadata or {}))


def _as_text(column: pa.ChunkedArray, name: str) -> pa.Array:
    try:
        text = column.cast(pa.string())
    except pa.ArrowException as error:
        raise JostleError(f"Column '{name}' holds {column.type}, not single values.") from error
    return pc.utf8_trim_whitespace(text).fill_null("").combine_chunks()


def _without_decimals(text: pa.Array) -> pa.Array:
    """A column with a gap in it is often saved as 1.0, 2.0, ...; those are the ids 1 and 2."""
    encoded = text.dictionary_encode()
    whole = pc.replace_substring_regex(encoded.dictionary, r"^(\d+)[.,]0+$", r"\1")
    return whole.take(encoded.indices)


def _refuse_gaps(text: pa.Array, column: str) -> None:
    gaps = pc.equal(text, "")
    if gaps.true_count and (gaps.false_count or column == "policy"):
        row = pc.index(gaps, True).as_py() + 1
        raise JostleError(f"Data row {row} has no {column}. Fill it in, or remove the row.")


def _recode(text: pa.Array, convert: Callable[[str], Any], kind: pa.DataType) -> pa.Array:
    """Convert each distinct value once, and name the first row of one that is refused."""
    encoded = text.dictionary_encode()
    values = []
    for value in encoded.dictionary.to_pylist():
        try:
            values.append(convert(value))
        except JostleError as error:
            row = pc.index(text, value).as_py() + 1
            raise JostleError(f"Data row {row} has {error}") from None
    return pa.array(values, kind).take(encoded.indices)


def _truth(text: str) -> bool | None:
    if text.casefold() not in (*_TRUTH, *_MISSING):
        raise JostleError(f"the success '{text}'. Write true or false, 1 or 0, or yes or no.")
    return _TRUTH.get(text.casefold())


def _level(text: str) -> float | None:
    if text.casefold() in _MISSING:
        return None
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise JostleError(
            f"the level '{text}', whose comma may mark decimals or thousands. "
            "Write a decimal point, and no separator for thousands."
        )
    try:
        level = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        level = math.nan
    if not math.isfinite(level):
        raise JostleError(
            f"the level '{text}'. Write a plain number, or ignore the column with --column level="
        )
    return level + 0.0


def _status(text: str) -> str | None:
    if text and text.casefold() not in STATUSES:
        raise JostleError(
            f"the status '{text}'. {options(text, STATUSES)} "
            "To ignore the column, pass --column status="
        )
    return text.casefold() or None


def _statuses(text: pa.Array, success: pa.Array) -> pa.Array:
    """An episode with no outcome is an error, unless its status says otherwise."""
    implied = pc.if_else(success.is_null(), "error", "ok")
    status = pc.coalesce(_recode(text, _status, pa.string()), implied)
    contradicts = pc.and_(pc.equal(status, "ok"), success.is_null())
    if contradicts.true_count:
        row = pc.index(contradicts, True).as_py() + 1
        raise JostleError(f"Data row {row} is 'ok' but has no success. Fill it in, or say 'error'.")
    return status


def _conditions(names: pa.Array, levels: pa.Array) -> dict[str, pa.Array]:
    """A user's conditions and levels, in the columns that Jostle's own results have."""
    name, level = names.dictionary_encode(), levels.dictionary_encode(null_encoding="encode")
    count = len(level.dictionary)
    keys = name.indices.to_numpy().astype(np.int64) * count + level.indices.to_numpy()
    distinct, index = np.unique(keys, return_inverse=True)
    swept = np.bincount(distinct // count) > 1
    known_names, known_levels = name.dictionary.to_pylist(), level.dictionary.to_pylist()
    described = [
        _condition(known_names[key // count], known_levels[key % count], swept[key // count])
        for key in distinct.tolist()
    ]
    return {
        column: pa.array(values, SCHEMA.field(column).type).take(index)
        for column, values in zip(
            ("condition", "perturbation", "axis", "level"),
            zip(*described, strict=True),
            strict=True,
        )
    }


def _condition(name: str, level: float | None, swept: bool) -> tuple[str, str, str, float | None]:
    if name.casefold() == CLEAN or (not name and level is None):
        return CLEAN, "", "", None
    if level is None:
        return name, "", "", None
    spelled = _LEVEL_IN_NAME.fullmatch(name)
    if spelled and not swept and abs(float(spelled[3])) == abs(level):
        return name, spelled[1], spelled[2] or "level", level
    if name and not swept:
        return name, name, "level", level
    return f"{name}/level={level:.15g}".removeprefix("/"), name, "level", level
