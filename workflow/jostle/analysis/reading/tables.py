"""CSV, TSV and JSON Lines, as spreadsheets and scripts save them."""

import csv
import io
import itertools
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from jostle.analysis.reading.standard import USER_COLUMNS, header_key
from jostle.errors import JostleError, options

_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 50


def read_delimited(path: Path, columns: Mapping[str, str]) -> pa.Table:
    """Every cell as text, from the header down."""
    text = path.read_text(encoding="utf-8-sig")
    header, delimiter, skipped = _find_header(text, columns.get("success", "success"))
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


def _find_header(text: str, success: str) -> tuple[list[str], str, int]:
    """The header's cells, its delimiter and its line's number."""
    lines = text[:1_000_000].split("\n")[:_MOST_TITLE_LINES]
    readings = [
        (
            next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []),
            delimiter,
            number,
        )
        for number, line in enumerate(lines, start=1)
        for delimiter in _DELIMITERS
    ]
    headers = [each for each in readings if header_key(success) in map(header_key, each[0])]
    if not headers:
        widest = max(([cell for cell in cells if cell.strip()] for cells, *_ in readings), key=len)
        raise JostleError(
            f"No header names a column '{success}'. Name the right one with --column success=NAME. "
            + options(success, widest)
        )
    # A title may hold the word too, but not the other columns' names.
    return max(headers, key=lambda each: len(set(map(header_key, each[0])) & set(USER_COLUMNS)))


def read_json_lines(path: Path) -> pa.Table:
    def records() -> Iterable[Any]:
        with path.open(encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, start=1):
                try:
                    if line.strip():
                        yield json.loads(line)
                except json.JSONDecodeError as error:
                    raise JostleError(f"Line {number} isn't JSON: {error.msg}.") from error

    return table_of_records(records())


def table_of_records(records: Iterable[Any]) -> pa.Table:
    """Every value as text, since a key may hold a number in one record and text in the next."""
    batches, remaining = [], iter(records)
    while batch := list(itertools.islice(remaining, 20_000)):
        if not all(isinstance(record, dict) for record in batch):
            raise JostleError('Each episode must be an object, such as {"success": true, ...}.')
        batch = [{header_key(key): value for key, value in record.items()} for record in batch]
        keys = dict.fromkeys(key for record in batch for key in record)
        text = {key: [_text(record.get(key)) for record in batch] for key in keys}
        batches.append(pa.table(text))
    if not batches:
        raise JostleError("It holds no episode.")
    return pa.concat_tables(batches, promote_options="default")


def _text(value: Any) -> str:
    return "" if value is None else str(value)
