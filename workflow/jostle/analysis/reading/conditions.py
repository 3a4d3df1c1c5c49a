"""Names for the conditions in users' tables, and which of them is clean."""

import re
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jostle.analysis.reading.cells import MISSING, recode
from jostle.errors import JostleError, counted, options

CLEAN = "clean"
_LIKE_CLEAN = {"baseline", "nominal", "unperturbed", *MISSING}
_LEVEL_IN_NAME = re.compile(r"(.*?)[/_ :]*(?:([A-Za-z_]\w*)=)?(-?\d*\.?\d+(?:e-?\d+)?)")
_LONGEST_NAME_PARSED = 200
_DESCRIBED = ("condition", "perturbation", "axis", "level")


def name_conditions(table: pa.Table) -> pa.Table:
    """Give users' rows the condition, perturbation, axis and level that a study's rows have.

    It needs all files at once: `blur` is a sweep even if each file holds one of its levels.
    """
    users = _from_users(table)
    if not users.true_count:
        return table
    tasks, names = (_one_spelling(_only(table, name, users)) for name in ("task", "condition"))
    name = names.dictionary_encode()
    level = pc.if_else(users, table["level"], None).combine_chunks()
    level = level.dictionary_encode(null_encoding="encode")
    count = len(level.dictionary)
    keys = name.indices.to_numpy().astype(np.int64) * count + level.indices.to_numpy()
    distinct, index = np.unique(keys, return_inverse=True)
    swept = np.bincount(distinct // count) > 1
    known_names, known_levels = name.dictionary.to_pylist(), level.dictionary.to_pylist()
    described = [
        _describe(known_names[key // count], known_levels[key % count], swept[key // count])
        for key in distinct.tolist()
    ]
    columns = {
        column: pa.array(values, table.schema.field(column).type).take(index)
        for column, values in zip(_DESCRIBED, zip(*described, strict=True), strict=True)
    }
    return _replace(table, users, columns | {"task": tasks})


def mark_clean(table: pa.Table, clean: str | None) -> tuple[pa.Table, list[str]]:
    """Rename the condition `clean`, or by default one of its synonyms, and return notes on that."""
    users = _from_users(table)
    if clean is None and not users.true_count:
        return table, []
    conditions = _only(table, "condition", users)
    names = [name for name in conditions.unique().to_pylist() if name]
    if clean is None:
        chosen = [name for name in names if _key(name) in _LIKE_CLEAN]
        if _policy_with_several(table, [CLEAN, *chosen]):
            chosen = []
    else:
        chosen = _named(clean, names)
        if chosen and (policy := _policy_with_several(table, [CLEAN], chosen)):
            raise JostleError(
                f"{policy} has clean episodes already, so '{clean}' can't be the clean condition. "
                "Rename the other one in the table, or leave out --clean."
            )
    if not chosen:
        return table, []
    rows = pc.is_in(conditions, pa.array(chosen))
    marked = _replace(table, rows, dict(zip(_DESCRIBED, (CLEAN, "", "", None), strict=True)))
    notes = [] if clean else [f"The condition '{name}' counts as clean." for name in chosen]
    if len(chosen) > 1 and (repeats := _repeated_starts(table, rows)):
        marked = marked.filter(~np.isin(np.arange(len(table)), repeats))
        notes.append(
            f"Left out: {counted(len(repeats), 'clean episode')} whose start an earlier sweep's "
            "clean episode has too."
        )
    return marked, notes


def condition_notes(table: pa.Table) -> list[str]:
    """Point at users' rows that lack their sweep's level, and at --clean where none is clean."""
    rows = table.select(_DESCRIBED).filter(_from_users(table))
    names, swept, unlevelled, at_zero = (
        column.unique().to_pylist()
        for column in (
            rows["condition"],
            rows["perturbation"],
            rows["condition"].filter(rows["level"].is_null()),
            rows["condition"].filter(pc.equal(rows["level"], 0)),
        )
    )
    notes = [
        f"Some episodes of '{name}' have no level, so they are a condition of their own."
        for name in sorted(set(unlevelled) & set(swept))
    ]
    if CLEAN in names or len(names) < 2:
        return notes
    if at_zero:
        name = "level=0" if all(each.endswith("level=0") for each in at_zero) else at_zero[0]
        fix = f"If level 0 means unperturbed, pass --clean '{name}'."
    else:
        fix = "If a condition means unperturbed, name it with --clean NAME."
    return [*notes, f"No episode is clean. {fix}"]


def _named(clean: str, names: list[str]) -> list[str]:
    """The conditions that --clean names. `level=0` names that level of every sweep."""
    key = _key(clean)
    if key == CLEAN:
        return []
    if not names:
        raise JostleError("A study's results say which episodes are clean. Leave out --clean.")
    exact = [name for name in names if _key(name) == key]
    ending = [name for name in names if "=" in key and _key(name).endswith(f"/{key}")]
    # An earlier reading of this table has renamed a synonym.
    if not (exact or ending or (key in _LIKE_CLEAN and CLEAN in names)):
        raise JostleError(f"--clean: there is no condition '{clean}'. {options(clean, names)}")
    return exact + ending


def _policy_with_several(
    table: pa.Table, separate: list[str], together: list[str] | None = None
) -> str | None:
    """A policy that has more than one of these conditions, with `together` counting as one."""
    groups = [[name] for name in separate] + ([together] if together else [])
    seen: set[str] = set()
    for group in groups if len(groups) > 1 else ():
        rows = pc.is_in(table["condition"], pa.array(group))
        policies = set(table["policy"].filter(rows).unique().to_pylist())
        if both := seen & policies:
            return min(both)
        seen |= policies
    return None


def _repeated_starts(table: pa.Table, rows: pa.Array) -> list[int]:
    """Those of `rows` whose policy and start came earlier, under another condition."""
    places = pc.indices_nonzero(rows)
    names = ("condition", "policy", "task", "base", "seed")
    columns = (table[name].take(places).to_pylist() for name in names)
    first: dict[tuple[str, ...], str] = {}
    return [
        place
        for place, condition, policy, task, *ids in zip(places.to_pylist(), *columns, strict=True)
        if any(ids) and first.setdefault((policy, task, *ids), condition) != condition
    ]


def _from_users(table: pa.Table) -> pa.Array:
    return pc.equal(table["scenario"], "").combine_chunks()


def _only(table: pa.Table, column: str, rows: pa.Array) -> pa.Array:
    return pc.if_else(rows, table[column], "").combine_chunks()


def _replace(table: pa.Table, rows: pa.Array, columns: dict[str, object]) -> pa.Table:
    for name, values in columns.items():
        place = table.schema.get_field_index(name)
        table = table.set_column(place, name, pc.if_else(rows, values, table[name]))
    return table


def _one_spelling(text: pa.Array) -> pa.Array:
    """Names that are typed differently, but have one key, take their most common spelling."""
    counts = sorted(pc.value_counts(text).to_pylist(), key=lambda each: -each["counts"])
    usual = {_key(each["values"]): each["values"] for each in reversed(counts)}
    return recode(text, lambda name: usual[_key(name)], pa.string())


def _key(name: str) -> str:
    """A name without its case, the width of its letters, or a final period."""
    return normalize("NFKC", name).casefold().strip().removesuffix(".") or name


def _describe(name: str, level: float | None, swept: bool) -> tuple[str, str, str, float | None]:
    if _key(name) == CLEAN or (not name and level is None):
        return CLEAN, "", "", None
    if level is None:
        return name, "", "", None
    spelled = _LEVEL_IN_NAME.fullmatch(name) if len(name) <= _LONGEST_NAME_PARSED else None
    if spelled and not swept and abs(float(spelled[3])) == abs(level):
        return name, spelled[1], spelled[2] or "level", level
    if name and not swept:
        return name, name, "level", level
    return f"{name}/level={level:.15g}".removeprefix("/"), name, "level", level
