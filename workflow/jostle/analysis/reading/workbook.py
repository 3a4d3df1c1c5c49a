"""Excel workbooks."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pyarrow as pa

from jostle.analysis.reading.frames import MOST_COLUMNS
from jostle.analysis.reading.tables import MOST_TITLE_LINES, find_header, known_names
from jostle.errors import JostleError, describe, options

MOST_UNPACKED_BYTES = 200_000_000
MOST_CELLS = 10_000_000


def read_workbook(path: Path, sheet: str | None, columns: Mapping[str, str]) -> pa.Table:
    """Every cell of one sheet as text, from the header down. A formula gives its saved value."""
    import openpyxl  # Takes longer to import than a small comparison takes to run.

    try:
        with ZipFile(path) as archive:
            # zipfile unpacks no more than a member's stated size, so the sum is a true bound.
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise _too_large(f"unpacks to more than {MOST_UNPACKED_BYTES // 10**6} MB")
        with (
            warnings.catch_warnings(action="ignore"),  # They are about styles and extensions.
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            return _read_sheet(_choose_sheet(book, path, sheet, columns), columns)
    except JostleError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file.
        raise JostleError(
            f"It isn't a sound .xlsx workbook ({describe(error)}). "
            "Save it again with no password, or as .csv."
        ) from error


def _choose_sheet(book: Any, path: Path, name: str | None, columns: Mapping[str, str]) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name is not None:
        if name not in sheets:
            raise JostleError(f"It has no sheet '{name}'. {options(name, sheets)}")
        return sheets[name]
    tops = {
        title: list(islice(_rows(sheet), MOST_TITLE_LINES))
        for title, sheet in sheets.items()
        if sheet.sheet_state == "visible"
    }
    tables = [title for title, top in tops.items() if any(known_names(r, columns) for r in top)]
    tables = tables or [title for title, top in tops.items() if top]
    if not tables:
        raise JostleError("It holds no episode.")
    if len(tables) > 1:
        raise JostleError(
            f"Several sheets hold a table ({', '.join(tables[:12])}). "
            f"Name each one to read, as in '{path}#{tables[0]}'."
        )
    return sheets[tables[0]]


def _read_sheet(sheet: Any, columns: Mapping[str, str]) -> pa.Table:
    rows = _rows(sheet)
    top = list(islice(rows, MOST_TITLE_LINES))
    place = find_header(top, columns)
    header = top[place]
    cells: list[list[str]] = [[] for _ in header]
    for count, row in enumerate(chain(top[place + 1 :], rows), start=1):
        if count * len(header) > MOST_CELLS:
            raise _too_large(f"has more than {MOST_CELLS:,} cells")
        for column, cell in zip(cells, chain(row, [""] * len(header)), strict=False):
            column.append(cell)
    return pa.table([pa.array(column, pa.string()) for column in cells], header)


def _rows(sheet: Any) -> Iterator[list[str]]:
    """The rows that aren't empty."""
    sheet.reset_dimensions()  # Some programs state a smaller size than they write.
    count = 0
    for row in sheet.iter_rows(values_only=True):
        count += len(row) or 1
        if count > MOST_CELLS or len(row) > MOST_COLUMNS:
            raise _too_large(f"has more than {MOST_CELLS:,} cells or {MOST_COLUMNS:,} columns")
        cells = ["" if value is None else str(value) for value in row]
        if any(map(str.strip, cells)):
            yield cells


def _too_large(how: str) -> JostleError:
    return JostleError(f"The workbook {how}. Save its episodes as .csv.")
