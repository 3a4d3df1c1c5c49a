"""The one table of episodes that every analysis reads, and how a user's table becomes it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any
from unicodedata import normalize

import pyarrow as pa
import pyarrow.compute as pc

from jostle.analysis.reading.cells import (
    as_text,
    levels,
    partial_credit,
    recode,
    successes,
    without_decimals,
)
from jostle.analysis.reading.columns import (
    USER_COLUMNS,
    is_own,
    lookalike_notes,
    measure_columns,
    policy_columns,
    seems_numeric,
    wanted_columns,
)
from jostle.analysis.reading.conditions import CLEAN as CLEAN
from jostle.analysis.reading.conditions import condition_notes, mark_clean, name_conditions
from jostle.analysis.reading.frames import as_table
from jostle.errors import JostleError, options

STATUSES = ("ok", "never_fired", "no_effect", "error")
HUNTED = "hunted"
"""The column that marks a hunt's episodes, which were picked to fail, and so enter no analysis."""
_TEXT = (
    *("policy", "task", "base", "scenario", "seed", "condition", "status", "reason", "episode"),
    *("scene", "set", "axis", "perturbation", "fixed", "simulator", "scene_files"),
    *("start_digest", "trajectory_digest", "wave", "waves", "failure", "loaded"),
)
SCHEMA = pa.schema(
    [(name, pa.string()) for name in _TEXT]
    + [("level", pa.float64()), ("success", pa.bool_()), ("searched", pa.bool_())]
    + [("ends_at_success", pa.bool_())]
)
"""Text that isn't known is empty. `scenario` and `episode` are known only in Jostle's results.

After these columns come those that could be measures.
"""
PARTIAL_CREDIT = (
    "Some successes lie between 0 and 1. They are read as `progress`, and only 1 succeeds."
)

_NOTES_KEY = b"jostle.notes"
_ARENA_COLUMNS = {"env_id", "episode_in_env"}


def standardise(table: Any, *, clean: str | None = None) -> pa.Table:
    """Check a table or data frame, and bring it to `SCHEMA`. `clean` names its clean condition."""
    table = as_table(table)
    checked = standard_columns(table, {})
    if not checked["policy"][0].as_py():
        raise JostleError(f"No column is named 'policy'. {options('policy', table.column_names)}")
    if not is_own(table.column_names):
        checked = name_conditions(checked)
    return with_notes(*mark_clean(checked, clean))


def reading_notes(table: pa.Table) -> list[str]:
    """What a user should know about how this standard table was read."""
    return stored_notes(table) + condition_notes(table)


def stored_notes(table: pa.Table) -> list[str]:
    return list(json.loads((table.schema.metadata or {}).get(_NOTES_KEY, "[]")))


def with_notes(table: pa.Table, notes: Iterable[str]) -> pa.Table:
    if not (every := list(dict.fromkeys([*stored_notes(table), *notes]))):
        return table
    metadata = (table.schema.metadata or {}) | {_NOTES_KEY: json.dumps(every)}
    return table.replace_schema_metadata(metadata)


def _without_hunts(table: pa.Table) -> pa.Table:
    if HUNTED not in table.column_names:
        return table
    hunted = successes(as_text(table[HUNTED], HUNTED)).fill_null(False)
    if hunted.true_count and not hunted.false_count:
        raise JostleError("It holds only a hunt's episodes. What they found is in hunt.json.")
    return (table.filter(pc.invert(hunted)) if hunted.true_count else table).drop_columns(HUNTED)


def standard_columns(table: pa.Table, columns: Mapping[str, str]) -> pa.Table:
    """A table in `SCHEMA`, with its own spelling of conditions, and perhaps an empty `policy`."""
    own = is_own(table.column_names)
    table = _without_hunts(table) if own else table
    names = table.column_names
    standard = SCHEMA.names if own else (*USER_COLUMNS, "reason", "ends_at_success")
    found = wanted_columns(names, columns, standard)
    notes = _allow_for_arena(table, found, columns) if set(names) >= _ARENA_COLUMNS else []
    if not table.num_rows:
        raise JostleError("It holds no episode.")
    measures = measure_columns(table, [*SCHEMA.names, *found.values()], own)
    measured = any(map(seems_numeric, measures.values()))
    policies = [] if "success" in found else policy_columns(table, found, columns, measured)
    if policies:
        parts = [_policy_part(table, found, name) for name in policies]
        if "success" not in columns:
            notes.append(f"These columns were each read as a policy: {', '.join(policies)}.")
    else:
        parts = [_convert(table, found, measures, own)]
    if not own:
        known = [*found, *columns, *(["policy"] if policies else [])]
        notes += lookalike_notes(names, known, [*found.values(), *policies])
    notes += [note for part in parts for note in stored_notes(part)]
    return with_notes(stacked(parts).replace_schema_metadata(table.schema.metadata), notes)


def stacked(tables: Sequence[pa.Table]) -> pa.Table:
    """Standard tables as one. A measure is null in the rows of a table that lacks it."""
    credited = any(PARTIAL_CREDIT in stored_notes(table) for table in tables)
    texts = {each.name for table in tables for each in table.schema if each.type == pa.string()}
    alike = []
    for table in tables:
        columns = {name: table[name] for name in table.column_names}
        if credited:  # One policy's credits may all happen to be 0 or 1.
            columns.setdefault("progress", table["success"].cast(pa.float64()))
        columns |= {name: columns[name].cast(pa.string()) for name in texts & columns.keys()}
        alike.append(pa.table(columns))
    return pa.concat_tables(alike, promote_options="default")


def _allow_for_arena(
    table: pa.Table, found: dict[str, str], columns: Mapping[str, str]
) -> list[str]:
    """Take Isaac Lab Arena's seed out of `found`, and refuse to pool its jobs unasked."""
    if "job_name" in table.column_names and "job_name" not in found.values():
        jobs = as_text(table["job_name"], "job_name").unique().to_pylist()
        if len(jobs) > 1 and not found.keys() & {"policy", "task", "condition"}:
            raise JostleError(
                f"It holds several of Arena's jobs ({', '.join(jobs[:5])}). Say what differs "
                "between them: --column policy=job_name, task=job_name or condition=job_name."
            )
    if columns.keys() & {"seed", "scenario"} or "scenario" in found or not found.pop("seed", None):
        return []
    return ["Isaac Lab Arena's seed is the whole run's, so its episodes are not paired on it."]


def _policy_part(table: pa.Table, found: Mapping[str, str], name: str) -> pa.Table:
    try:
        part = _convert(table, {**found, "success": name}, {}, own=False)
    except JostleError as error:
        raise JostleError(f"For the policy '{name}': {error}") from None
    return with_policy(part, name.strip())


def with_policy(table: pa.Table, name: str) -> pa.Table:
    return table.set_column(0, "policy", pa.repeat(normalize("NFC", name), table.num_rows))


def _convert(
    table: pa.Table, found: Mapping[str, str], measures: Mapping[str, Any], own: bool
) -> pa.Table:
    empty = pa.repeat("", table.num_rows)
    text = dict.fromkeys(SCHEMA.names, empty)
    text |= {column: as_text(table[name], name) for column, name in found.items()}
    for column in found.keys() & ({"policy"} if own else {"policy", "task", "scenario", "seed"}):
        _refuse_gaps(text[column], column)

    result = dict(text)
    result["seed"] = without_decimals(text["seed"])
    if (credit := partial_credit(text["success"])) is None:
        result["success"] = successes(text["success"])
    elif "progress" in measures:
        raise JostleError(f"{PARTIAL_CREDIT} Rename the table's own column 'progress'.")
    else:
        result["success"], measures = pc.equal(credit, 1), {**measures, "progress": credit}
    result["ends_at_success"] = successes(text["ends_at_success"])
    result["searched"] = successes(text["searched"]).fill_null(False)
    result["level"] = levels(text["level"])
    result["status"] = _statuses(text["status"], result["success"], "success" in found, own)
    if not own:
        _refuse_merged_cells(text["condition"])
        for column in ("policy", "task", "condition"):
            # An accent can be stored in two ways that look the same.
            result[column] = recode(text[column], partial(normalize, "NFC"), pa.string())
        result["base"], result["scenario"] = without_decimals(text["scenario"]), empty
    converted = pa.table({**result, **measures})
    return with_notes(converted, [] if credit is None else [PARTIAL_CREDIT])


def _refuse_gaps(text: pa.Array, column: str) -> None:
    gaps = pc.equal(text, "")
    if gaps.true_count and (gaps.false_count or column == "policy"):
        row = pc.index(gaps, True).as_py() + 1
        raise JostleError(f"Data row {row} has no {column}. Fill it in, or remove the row.")


def _refuse_merged_cells(conditions: pa.Array) -> None:
    """An empty condition is clean, unless the name stands once above a block of rows."""
    named = pc.not_equal(conditions, "")
    adjacent = pc.and_(named[:-1], named[1:]).true_count
    if named[0].as_py() and not adjacent and named.false_count > named.true_count:
        raise JostleError(
            f"Data row 2 has no condition: it may be clean, or continue '{conditions[0]}' as under "
            "a merged cell. Write the condition in every row."
        )


def _status(text: str) -> str | None:
    if text and text.casefold() not in STATUSES:
        raise JostleError(
            f"the status '{text}'. {options(text, STATUSES)} "
            "To ignore the column, pass --column status="
        )
    return text.casefold() or None


def _statuses(text: pa.Array, success: pa.Array, has_success: bool, own: bool) -> pa.Array:
    """An episode whose success is empty is an error, unless its status says otherwise."""
    empty = pc.and_(success.is_null(), has_success)
    implied = pc.if_else(empty, "error", "ok")
    status = pc.coalesce(recode(text, _status, pa.string()), implied)
    contradicts = pc.and_(pc.equal(status, "ok"), empty)
    if contradicts.true_count and not own:  # A study's scene may have `success: false`.
        row = pc.index(contradicts, True).as_py() + 1
        raise JostleError(f"Data row {row} is 'ok' but has no success. Fill it in, or say 'error'.")
    return status
