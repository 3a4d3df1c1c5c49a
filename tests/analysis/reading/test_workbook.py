from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest

from jostle.analysis.reading import workbook
from jostle.api import JostleError, read_results

ROWS = [["task", "seed", "level", "success"], ["café", 0, None, True], ["café", 1.0, 0.5, False]]
SHEET = "xl/worksheets/sheet1.xml"


def saved(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def edited(path, old, new):
    with ZipFile(path) as book:
        members = {name: book.read(name) for name in book.namelist()}
    assert old in members[SHEET]
    with ZipFile(path, "w", ZIP_DEFLATED) as book:
        for name, content in members.items():
            book.writestr(name, content.replace(old, new) if name == SHEET else content)
    return path


def test_a_workbook_gives_the_same_table_as_text(tmp_path):
    text = tmp_path / "a.csv"
    text.write_text("task,seed,level,success\ncafé,0,,1\ncafé,1,0.5,0\n", encoding="utf-8")
    indented = [["Success, by task"], [], *([None, *row] for row in ROWS), [], [" "]]
    path = saved(tmp_path / "a.xlsx", About=[["Run on Monday"]], Episodes=indented)
    assert read_results(path).equals(read_results(text))


def test_a_sheet_that_understates_its_size_is_read_whole(tmp_path):
    path = edited(saved(tmp_path / "a.xlsx", Episodes=ROWS), b'"A1:D3"', b'"A1:D2"')
    assert read_results(path).num_rows == 2


def test_one_of_several_tables_must_be_named(tmp_path):
    path = saved(tmp_path / "a.xlsx", old=ROWS, new=ROWS[:2])
    with pytest.raises(JostleError, match=r"a\.xlsx#old"):
        read_results(path)
    found = read_results(f"{path}#old", f"b={path}#new")
    assert found["policy"].to_pylist() == ["old", "old", "b"]
    with pytest.raises(JostleError, match="Did you mean 'new'"):
        read_results(f"{path}#neww")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"<sheetData>", b"<sheetData>" + b" " * 2_000_000, "unpacks to more than 1 MB"),
        (b'<row r="3"', b'<row r="999999999"', "more than 5,000 cells"),
        (b'r="D3"', b'r="XFD3"', "2,000 columns"),
        (b"<worksheet", b'<!DOCTYPE x [<!ENTITY a "aa">]><worksheet', "isn't a sound"),
    ],
    ids=["zip bomb", "far row", "far column", "entities"],
)
def test_a_small_file_that_would_fill_memory_is_refused(tmp_path, monkeypatch, old, new, cause):
    monkeypatch.setattr(workbook, "MOST_UNPACKED_BYTES", 1_000_000)
    monkeypatch.setattr(workbook, "MOST_CELLS", 5_000)
    with pytest.raises(JostleError, match=cause):
        read_results(edited(saved(tmp_path / "a.xlsx", Episodes=ROWS), old, new))
