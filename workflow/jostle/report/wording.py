"""The pieces of the first screen's sentences. A sentence is HTML, in which names are marked."""

from collections.abc import Iterable

from markupsafe import Markup, escape

from jostle.analysis.phrases import listed, unit
from jostle.report.labels import Record, measure_of, place_name, shortened, title_of
from jostle.report.table import points

LONGEST_MESSAGE = 200


def name(text: str) -> Markup:
    """A name from the study, such as a policy's, escaped and in bold."""
    tag = Markup('<b class="short">{}</b>' if len(text) <= 24 else "<b>{}</b>")
    return tag.format(shortened(text, 200))


def quoted(message: str) -> Markup:
    """An error's message. Its start says the most."""
    text = " ".join(message.split())
    return Markup("<q>{}</q>").format(text[:LONGEST_MESSAGE] + "…" * (len(text) > LONGEST_MESSAGE))


def glossed(text: str, words: str) -> Markup:
    """The name of a condition or a sweep, and then what it does, if that is known."""
    gloss = Markup(' <span class="quiet">({})</span>').format(shortened(words, 200))
    return name(text) + gloss if words else name(text)


def joined(parts: Iterable[str], most: int = 3) -> Markup:
    return Markup(listed([escape(part) for part in parts], most))


def in_measure(row: Record) -> str:
    return "" if measure_of(row) == "success" else f" in {title_of(row)}"


def difference(row: Record) -> str:
    """A row's difference, with its sign and its unit."""
    return points(row["difference"], measure_of(row)) + unit(measure_of(row))


def size(row: Record) -> str:
    return difference(row).lstrip("+−")


def places(rows: Iterable[Record], most: int) -> Markup:
    """'on the task a (−3.0 points) and in b (−2.0 points)'."""
    where = Markup("{} {} ({})").format
    return joined(
        (
            where("on the task" if r["task"] else "in", name(place_name(r)), difference(r))
            for r in rows
        ),
        most,
    )


def decided(rows: Iterable[Record], verdict: str) -> list[Record]:
    """The rows with this verdict, the largest difference first."""
    found = [row for row in rows if row["verdict"] == verdict]
    return sorted(found, key=lambda row: -abs(row["difference"]))
