"""A table of the report, which is also saved as CSV and as LaTeX."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from jostle.analysis import phrases
from jostle.analysis.measures import SUCCESS
from jostle.files import replacing
from jostle.report.labels import Record

NOTHING = "–"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_LATEX = str.maketrans(
    {letter: "\\" + letter for letter in "&%$#_{}"}
    | {letter: "{" + letter + "}" for letter in "[]*-"}  # Else read as options, or dashes.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"−": "$-$", "–": "--", "×": r"$\times$", "→": r"$\to$", "…": r"\ldots{}"}
    | dict.fromkeys(map(chr, range(32)), " ")
)


class Column(NamedTuple):
    heading: str
    text: Callable[[Record], str]
    kind: str = ""
    """CSS classes: `number`, `code`, `prose`, and `minor` for one that a narrow screen drops."""
    latex: Callable[[Record], str] | None = None
    """The cell as LaTeX source, where that is more than its escaped text."""

    def in_latex(self, row: Record) -> str:
        return self.latex(row) if self.latex else self.text(row).translate(_LATEX)


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its CSV and LaTeX files."""
    columns: Sequence[Column]
    """The columns that the page and the LaTeX file show."""
    rows: Sequence[Record]
    """The rows, flat and unrounded, as the CSV file holds them."""

    @cached_property
    def filled_columns(self) -> list[Column]:
        return [column for column in self.columns if any(map(column.text, self.rows))]

    def save(self, folder: Path) -> None:
        with (
            replacing(folder / f"{self.name}.csv") as draft,
            draft.open("w", encoding="utf-8", newline="") as file,
        ):
            writer = csv.writer(file)
            writer.writerow(map(_inert, self.rows[0]))
            writer.writerows(map(_inert, row.values()) for row in self.rows)
        with replacing(folder / f"{self.name}.tex") as draft:
            draft.write_text(self._latex(), encoding="utf-8")

    def _latex(self) -> str:
        def line(cells: list[str]) -> str:
            return " & ".join(cells) + r" \\"

        alignment = "".join(
            "r" if "number" in column.kind else "l" for column in self.filled_columns
        )
        lines = [
            r"% Needs \usepackage{booktabs}.",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            line([column.heading.translate(_LATEX) for column in self.filled_columns]),
            r"\midrule",
            *(line([column.in_latex(row) for column in self.filled_columns]) for row in self.rows),
            r"\bottomrule",
            r"\end{tabular}",
        ]
        return "\n".join(lines) + "\n"


def _inert(value: Any) -> Any:
    """A CSV cell that a spreadsheet won't run: text like a formula gets an apostrophe first."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def column(heading: str, key: str, word: Callable[[Any], str] = str, kind: str = "") -> Column:
    return Column(heading, lambda row: NOTHING if row[key] is None else word(row[key]), kind)


def count_column(heading: str, key: str, kind: str = "") -> Column:
    return column(heading, key, "{:,}".format, f"number {kind}")


def rate_column(heading: str, key: str, kind: str = "") -> Column:
    return column(heading, key, "{:.1%}".format, f"number {kind}")


def number(value: float) -> str:
    return phrases.number(value).replace("-", "−")


def average(value: float, measure: str = SUCCESS) -> str:
    """A rate or a mean, with a typographic minus sign."""
    return phrases.average(value, measure).replace("-", "−")


def points(difference: float, measure: str = SUCCESS) -> str:
    """A difference in percentage points or a measure's units, with a typographic minus sign."""
    return phrases.points(difference, measure).replace("-", "−")


def span(interval: Sequence[float], measure: str = SUCCESS) -> str:
    return phrases.span(interval, measure).replace("-", "−")


def ends(interval: Sequence[float | None] | None, prefix: str = "") -> Record:
    """An interval as two cells of a row."""
    low, high = interval or (None, None)
    return {f"{prefix}low": low, f"{prefix}high": high}
