"""CSV, TSV and JSON Lines, as spreadsheets and scripts save them."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from jostle.analysis.reading.columns import SUCCESS_NAMES, USER_COLUMNS, header_key
from jostle.analysis.reading.frames import MOST_COLUMNS, table_of_records
from jostle.analysis.reading.text import read_text
from jostle.errors import JostleError

MOST_TITLE_LINES = 50
_DELIMITERS = ",;\t|"


def read_delimited(path: Path, columns: Mapping[str, str]) -> pa.Table:
    """Every cell as text, from the header down."""
    text = read_text(path)
    readings = [
        next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        for line in text[:1_000_000].split("\n")[:MOST_TITLE_LINES]
        for delimiter in _DELIMITERS
    ]
    chosen = find_header(readings, columns)
    header, delimiter = readings[chosen], _DELIMITERS[chosen % len(_DELIMITERS)]
    skipped = chosen // len(_DELIMITERS) + 1
    ragged = []

    def skip_if_empty(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(delimiter + ' \t"'):
            ragged.append(row)
            return "error"
        return "skip"

    places = [str(place) for place in range(len(header))]
    try:
        table = pyarrow.csv.read_csv(
            io.BytesIO(b"\n" + "".join(text.split("\n", skipped)[skipped:]).encode()),
            pyarrow.csv.ReadOptions(column_names=places, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, invalid_row_handler=skip_if_empty
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(places, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise
        raise JostleError(
            f"The header has {len(header)} cells, but this row has {ragged[0].actual_columns}: "
            f"{ragged[0].text[:200]!r}. Complete the row, or remove it."
        ) from error
    content = pc.utf8_trim_whitespace(pc.binary_join_element_wise(*table.columns, ""))
    return table.rename_columns(header).filter(pc.not_equal(content, ""))


def known_names(cells: Sequence[str], columns: Mapping[str, str]) -> set[str]:
    """The cells that name a column that Jostle reads."""
    mapped = [*columns.values(), *columns.get("success", "").split(",")]
    known = {*USER_COLUMNS, *SUCCESS_NAMES, *map(header_key, mapped)} - {""}
    return known & set(map(header_key, cells))


def find_header(rows: Sequence[Sequence[str]], columns: Mapping[str, str]) -> int:
    """The place of the header among a table's first rows, which may begin with titles."""
    named = [known_names(row, columns) for row in rows]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise JostleError("No header was found: it is empty.")
    # Below a row as full as itself, a lone "success" is an outcome, not a column's name.
    for place, names in enumerate(named):
        lone = names and names <= set(SUCCESS_NAMES)
        if lone and 1 < filled[place] <= max(filled[:place], default=0):
            named[place] = set() if _holds_words(rows, place) else names
    # A title may hold one column's name, but not as many as the header.
    place = max(range(len(rows)), key=lambda at: (len(named[at]), filled[at]))
    if len(rows[place]) > MOST_COLUMNS:
        raise JostleError(f"It has more than {MOST_COLUMNS:,} columns.")
    return place


def _holds_words(rows: Sequence[Sequence[str]], place: int) -> bool:
    """Whether another row spells an outcome as a word, such as "success" or "failed"."""
    cells = (cell for at, row in enumerate(rows) if at != place and len(row) > 1 for cell in row)
    return any(header_key(cell) in (*SUCCESS_NAMES, "fail", "failed", "failure") for cell in cells)


def read_json_lines(path: Path) -> pa.Table:
    def records() -> Iterator[Any]:
        for number, line in enumerate(re.finditer(r"(?m)^.*$", read_text(path)), start=1):
            try:
                if line[0].strip():
                    yield json.loads(line[0])
            except json.JSONDecodeError as error:
                raise JostleError(f"Line {number} isn't JSON: {error.msg}.") from error

    return table_of_records(records())
