"""Read episode_results.jsonl: select the rows, and keep their outcomes and variations."""

import json
import math
import operator
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jostle.analysis.phrases import listed
from jostle.analysis.reading.text import read_text
from jostle.errors import JostleError, counted, options

Row = dict[str, Any]
Filters = Mapping[str, Sequence[str]]

# Fields that should not differ within one analysis, and the flag that selects by each.
_SLICES = {
    "policy": "--filter-policy NAME",
    "task": "--filter-task NAME",
    "job_name": "--filter job_name=NAME",
    "set": "--filter set=NAME",
}
_THRESHOLD = re.compile(r"\s*([^<>]*[^<>\s])\s*([<>]=?)(.*)", re.DOTALL)
_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


@dataclass
class Column:
    """One scalar of the variations: a number, a text, or one component of a vector."""

    variation: str
    rows: list[int] = field(default_factory=list)
    values: list[Any] = field(default_factory=list)


@dataclass
class Episodes:
    """The selected episodes that have an outcome."""

    observation: Mapping[str, int]
    matches: list[bool] = field(default_factory=list)
    places: list[str] = field(default_factory=list)
    bases: list[str] = field(default_factory=list)
    columns: dict[str, Column] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)


def read_rows(paths: Iterable[Path]) -> Iterator[tuple[str, Row]]:
    """Yield each row with its place, such as 'results.jsonl, line 7'."""
    for path in {path.resolve(): path for path in paths}.values():
        try:
            lines = read_text(path).split("\n")
        except OSError as error:
            raise JostleError(f"Can't read {path}: {error.strerror}.") from error
        except JostleError as error:
            raise JostleError(f"Can't read {path}: {error}") from error
        for number, line in enumerate(lines, start=1):
            if line.strip():
                place = f"{path}, line {number}"
                yield place, _parse(line, place)


def _parse(line: str, place: str) -> Row:
    fix = "The file needs one JSON object per episode, each on a line of its own."
    try:
        row = json.loads(line.removeprefix("\ufeff"))  # Joined files keep each one's mark.
    except (ValueError, RecursionError) as error:
        raise JostleError(f"{place} is not JSON ({getattr(error, 'msg', error)}). {fix}") from error
    if not isinstance(row, dict):
        raise JostleError(f"{place} is not a JSON object. {fix}")
    if not isinstance(row.get("variations"), dict | None):
        raise JostleError(f'{place}: "variations" must be an object, such as {{"light": 300}}.')
    return row


def collect(
    rows: Iterable[tuple[str, Row]], observation: Mapping[str, int], filters: Filters | None = None
) -> Episodes:
    """Gather the rows that pass `filters`. One matches if it has every value in `observation`."""
    episodes = Episodes(observation)
    fields: set[str] = set()
    slices: defaultdict[str, set[str]] = defaultdict(set)
    seen = set()
    for place, row in _selected(rows, filters or {}):
        fields.update(row)
        for key in _SLICES.keys() & row.keys():
            slices[key].add(label(row[key]))
        if "base" in row and "episode" in row:
            # Jostle lists a clean episode once for each set that shares it.
            identity = tuple(str(row.get(key)) for key in ("policy", "base", "seed", "episode"))
            if identity in seen:
                continue
            seen.add(identity)
        outcomes = [_outcome(row, name, place) for name in observation]
        if None in outcomes:
            episodes.skipped["no_outcome"] += 1
            continue
        _add_variations(episodes, row.get("variations") or {})
        episodes.matches.append(outcomes == list(observation.values()))
        episodes.places.append(place)
        episodes.bases.append(str(row.get("base")))

    if not episodes.matches:
        for name in {outcome_field(name) for name in observation.keys() - fields} - fields:
            raise JostleError(f"No row has the outcome '{name}'. {options(name, fields)}")
        raise JostleError(
            f"Every row has a null {' or '.join(map(outcome_field, observation))}: nothing to "
            'analyse. A measure can be the outcome, as in --outcome "return>=1000".'
        )
    if skipped := episodes.skipped["no_outcome"]:
        episodes.warnings.append(f"Skipped {counted(skipped, 'row')} with a null or no outcome.")
    for key, flag in _SLICES.items():
        if len(slices[key]) > 1:
            episodes.warnings.append(
                f"The episodes mix {len(slices[key])} values of {key} "
                f"({listed(sorted(slices[key]))}). Select one with {flag}."
            )
    return episodes


def _selected(rows: Iterable[tuple[str, Row]], filters: Filters) -> Iterator[tuple[str, Row]]:
    """The rows that have, for each key of `filters`, one of its values."""
    offered: dict[str, set[str]] = {key: set() for key in filters}
    keys: set[str] = set()
    met: set[str] = set()
    empty, none_passed = True, True
    for place, row in rows:
        empty = False
        if filters:
            values = dict(_scalars(row.get("variations") or {})) | dict(_scalars(row))
            present = filters.keys() & values.keys()
            passed = {key for key in present if any(spells(t, values[key]) for t in filters[key])}
            if none_passed:
                keys.update(values)
                met |= passed
                for key in present:
                    offered[key].add(label(values[key]))
            if len(passed) < len(filters):
                continue
        none_passed = False
        yield place, row
    if empty:
        raise JostleError("The input holds no episodes.")
    if none_passed:
        for key, texts in filters.items():
            if not offered[key]:
                known = (name for name in keys if not name.startswith("variations."))
                raise JostleError(
                    f"No row has a field '{key}'. Use --filter KEY=VALUE. {options(key, known)}"
                )
            if key not in met:
                raise JostleError(f"No row has {key}={texts[0]}. {options(texts[0], offered[key])}")
        raise JostleError("No row passes all the filters together. Leave one out.")


def outcome_field(outcome: str) -> str:
    """The field that an outcome reads: `return`, of `return>=1000`."""
    return parts[1] if (parts := _THRESHOLD.fullmatch(outcome)) else outcome


def _meets(row: Row, threshold: re.Match[str], place: str) -> int | None:
    """Whether a row's number meets a threshold; None if it has none."""
    name, comparison, text = threshold.groups()
    limit = math.nan
    with suppress(ValueError):
        limit = float(text)
    if not math.isfinite(limit):
        raise JostleError(
            f"The outcome '{threshold[0]}' must end in a number, as {name}>=1000 does."
        )
    if (value := row.get(name)) is None or value != value:
        return None
    if not isinstance(value, int | float):
        raise JostleError(
            f"{place}: '{name}' is {json.dumps(value, default=str)[:40]}, but a threshold needs a "
            "number, without quotes."
        )
    return int(_COMPARISONS[comparison](value, limit))


def _outcome(row: Row, name: str, place: str) -> int | None:
    if name not in row and (threshold := _THRESHOLD.fullmatch(name)):
        return _meets(row, threshold, place)
    value = row.get(name)
    if value is None:
        return None
    if value not in (0, 1):
        raise JostleError(
            f"{place}: the outcome '{name}' is {json.dumps(value, default=str)[:40]}, but "
            "outcomes must be binary: true, false, 1 or 0, without quotes. Threshold a continuous "
            f'outcome, as in --outcome "{name}>=1000", with the quotes.'
        )
    return int(value)


def _add_variations(episodes: Episodes, variations: Row) -> None:
    row = len(episodes.matches)
    for variation, content in variations.items():
        for name, value in _flatten(variation, content):
            if name not in episodes.columns:
                episodes.columns[name] = Column(variation)
            column = episodes.columns[name]
            if value is not None and (type(value) is not float or math.isfinite(value)):
                column.rows.append(row)
                column.values.append(value)


def _scalars(fields: Row) -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        yield from _flatten(name, value)


def _flatten(name: str, value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, list):
        return [pair for i, item in enumerate(value) for pair in _flatten(f"{name}[{i}]", item)]
    if isinstance(value, dict):
        return [pair for key, item in value.items() for pair in _flatten(f"{name}.{key}", item)]
    return [(name, value)]


def label(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)


def spells(text: str, value: Any) -> bool:
    """Whether what a user typed means this JSON value."""
    if isinstance(value, bool):
        return text.lower() == label(value)
    if isinstance(value, int | float):
        try:
            return text == label(value) or float(text) == value
        except ValueError:
            return False
    return text == label(value)
