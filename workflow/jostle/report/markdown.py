"""summary.md: the first screen and the worst rows, as a screenful for a pull request."""

import re
from collections.abc import Iterator
from html import unescape
from pathlib import Path

from markupsafe import Markup

from jostle.analysis.measures import SUCCESS
from jostle.files import replacing
from jostle.report.comparisons import finding_word
from jostle.report.evidence import Evidence
from jostle.report.first_screen import SHIP, first_screen
from jostle.report.labels import (
    Record,
    averages,
    compared_rows,
    gain,
    measure_of,
    place_name,
    scope,
    shortened,
    telling_rows,
    title_of,
)
from jostle.report.table import average, span
from jostle.report.wording import difference

MOST_ROWS, MOST_ANSWERS = 6, 3
_SIGNS = {"good": "✅", "bad": "❌", "open": "⚠️"}
_NAMED = re.compile(r"<[bq](?: [^>]*)?>(.*?)</[bq]>", re.DOTALL)
# What a forge would format, link or notify someone of. A backslash stops neither of the last two.
_ACTIVE = re.compile(r"[\\`*_~$&<>\[\]|@#]|:\S|\w\.[^\W\d]|^[-+=]+$|GH-\d")
_WORD = re.compile(r"`(?P<code>[^`]+)`(?=[).,;:]*(?!\S))|(?P<word>[^\s(]\S*?)(?=[)'.,;:]*(?!\S))")
"""A word or a span of code, without the punctuation around it."""


def write_summary(run: Evidence, path: Path) -> None:
    screen = first_screen(run)
    sign = f"{_SIGNS[screen.gate[1]]} " if screen.gate else ""
    size = f"**{screen.gate[0]}.** {screen.size}." if screen.gate else f"{screen.size}."
    blocks = [f"### {sign}{_sentence(screen.headline)}", size]
    for question, answers in screen.answers.items():
        lines = [f"- {_sentence(answer.sentence)}" for answer in answers[:MOST_ANSWERS]]
        if more := answers[MOST_ANSWERS:]:
            lines.append(f"- The report has {len(more):,} more.")
        if lines:
            blocks += [f"**{question}**"] * (question != SHIP) + ["\n".join(lines)]
        if question == SHIP and (table := list(_table(run.compare))):
            blocks.append("\n".join(table))
    with replacing(path) as draft:
        draft.write_text("\n\n".join(blocks) + "\n", encoding="utf-8")


def _table(document: Record) -> Iterator[str]:
    """The gate's rows: regressions first, and the largest of those first."""
    rows = [
        (row["verdict"] != "regression", place, gain(row), row)
        for place, measure in enumerate(document["gate"])
        for row in telling_rows(compared_rows(document, measure), MOST_ROWS)[0]
        if row["interval"]
    ]
    if rows:
        baseline = _cell(document["baseline"])
        yield f"| Policy | Where | {baseline} | Its own | Difference (95% interval) | Finding |"
        yield "|---|---|--:|--:|--:|---|"
    for *_, row in sorted(rows, key=lambda each: each[:3])[:MOST_ROWS]:
        measure, place = measure_of(row), place_name(row)
        where = place if place == "overall" else _cell(place)
        where += "" if measure == SUCCESS else f", in {_cell(title_of(row))}"
        cells = [_cell(row["policy"]), where, *(average(mean, measure) for mean in averages(row))]
        cells.append(f"{difference(row)} ({span(row['interval'], measure)})")
        word = finding_word(row)
        cells.append(word if row["verdict"] == "undecided" else f"**{word}**{scope(row)}")
        yield f"| {' | '.join(cells)} |"


def _sentence(sentence: Markup) -> str:
    parts = _NAMED.split(sentence)
    return "".join(
        _code(unescape(part)) if place % 2 else _text(unescape(re.sub("<[^>]*>", "", part)))
        for place, part in enumerate(parts)
    )


def _text(text: str) -> str:
    """Prose, which may hold names unmarked. A word that could act as Markdown is set as code."""

    def inert(found: re.Match[str]) -> str:
        return _code(found["code"] or found[0]) if _ACTIVE.search(found[0]) else found[0]

    return _WORD.sub(inert, re.sub(r"\s+", " ", text))


def _code(text: str) -> str:
    text = shortened(text, 400)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    gap = " " * (len(fence) > 1 or not text)
    return f"{fence}{gap}{text}{gap}{fence}"


def _cell(name: str) -> str:
    return _code(name).replace("|", r"\|")
