"""A forest plot for a paper: each row's difference, with its interval."""

from jostle.analysis.measures import SUCCESS
from jostle.errors import counted
from jostle.report.comparisons import Forest, interval_text
from jostle.report.drawing.chart import wrapped
from jostle.report.drawing.shapes import COLORS, GREY, INK, RULE, Area, Drawing, Line, Text, polygon
from jostle.report.labels import Record, place_name
from jostle.report.table import points

_WIDTH, _MARGIN, _LEFT, _RIGHT, _LEADING = 600, 8, 200, 390, 11
_COLORS = {"regression": COLORS[1], "improvement": COLORS[0], "undecided": GREY}


def draw_forest(forest: Forest, reference: str) -> Drawing:
    """`reference` names what each policy is compared with."""
    figure, rows, policy = Drawing(_WIDTH, _MARGIN), Drawing(), None
    for row in forest.plotted:
        if row["policy"] != policy:
            policy = row["policy"]
            figure.height += 4
            _write(figure, f"{policy} against {reference}", _LEFT, size=9)
        top = figure.height
        _write(figure, place_name(row), _LEFT, indent=8)
        _draw_row(rows, forest, row, (top + figure.height) / 2)
        figure.height += 4

    def upright(difference: float, color: str, dashes: tuple[float, ...] = ()) -> None:
        x = _across(forest, difference)
        figure.add(Line([(x, _MARGIN), (x, figure.height)], color, 0.8, dashes))

    for tick in forest.ticks:
        upright(tick, RULE if tick else INK)
        label = forest.tick_text(tick)
        figure.add(Text(_across(forest, tick), figure.height + 11, label, GREY, 8, 0.5))
    if forest.limit:
        upright(forest.limit, COLORS[1], (3, 2))
    figure.height += 18
    _write(figure, _caption(forest), _WIDTH, color=GREY)
    figure.height += _MARGIN
    figure.add(rows)
    return figure


def _write(
    figure: Drawing,
    text: str,
    right: float,
    *,
    size: float = 8,
    indent: float = 0,
    color: str = INK,
) -> None:
    for line in wrapped(text, right - 2 * _MARGIN - indent, size):
        figure.height += _LEADING
        figure.add(Text(_MARGIN + indent, figure.height - 3, line, color, size))


def _across(forest: Forest, difference: float) -> float:
    return _LEFT + (_RIGHT - _LEFT) * forest.place(difference) / 100


def _draw_row(rows: Drawing, forest: Forest, row: Record, y: float) -> None:
    color, text = _COLORS[row["verdict"]], row["finding"]
    if row["low"] is not None:
        for prefix, width in (("", 1.3), ("these_scenarios_", 3)):
            if row[f"{prefix}low"] is not None:
                ends = [(_across(forest, row[prefix + end]), y) for end in ("low", "high")]
                rows.add(Line(ends, color, width))
        radii = [3.0] * 14 if row["verdict"] == "undecided" else [5.0] * 3
        turn = 0.25 if row["difference"] > 0 else 0.75
        rows.add(Area(polygon((_across(forest, row["difference"]), y), radii, turn), color))
        figures = points(row["difference"], forest.measure)
        figures += f" ({interval_text(row, forest.measure)})"
        text = figures if row["verdict"] == "undecided" else f"{figures}  {text}"
    rows.add(Text(_RIGHT + 8, y + 2.5, text, color, 7.5))


def _caption(forest: Forest) -> str:
    what = "success, in points"
    if forest.measure != SUCCESS:
        what = f"{forest.title} ({forest.rows[0]['better']} is better)"
    caption = f"Difference in {what}, with its 95% interval."
    if forest.limit:
        caption += " Dashed: the margin."
    if forest.has_two_intervals:
        caption += " Thick: the interval on these scenarios, to which the finding belongs."
    if forest.unplotted:
        caption += f" Not drawn: {counted(forest.unplotted, 'more row')}."
    return caption
