"""compare.json as a forest plot: each row's difference, with its interval."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jostle.analysis.measures import SUCCESS
from jostle.analysis.phrases import points, span
from jostle.errors import counted
from jostle.report.labels import (
    Record,
    compared_rows,
    drop_rows,
    is_pooled,
    measure_of,
    row_labels,
    scope,
    shortened,
    telling_rows,
    title_of,
)
from jostle.report.style import COLORS, GREY, figure_style

MOST_ROWS = 30
_COLORS = {"regression": COLORS[1], "improvement": COLORS[0], "undecided": GREY}


def draw_forest(document: Record, measure: str = SUCCESS, *, drops: bool = False) -> Figure:
    """Draw a measure's rows against the baseline or, if asked or there are none, against clean."""
    compared = [] if drops else compared_rows(document, measure)
    rows, hidden = telling_rows(compared or drop_rows(document, measure), MOST_ROWS)
    several = len({row["policy"] for row in rows}) > 1
    with figure_style():
        figure = Figure(figsize=(8, 1.2 + 0.25 * max(len(rows), 1)))
        if not rows:
            figure.text(0.5, 0.5, "Nothing was compared.", ha="center", color=GREY)
            return figure
        axes = figure.add_subplot()
        labels = [
            (f"{shortened(row['policy'], 20)}: " if several else "") + label
            for row, label in zip(rows, row_labels(rows, 40), strict=True)
        ]
        axes.set_yticks(range(len(rows)), labels)
        for place, (row, label) in enumerate(zip(rows, axes.get_yticklabels(), strict=True)):
            _draw_row(axes, place, row)
            if is_pooled(row):
                label.set_fontweight("bold")
        axes.axvline(0, color="black", linewidth=0.8)
        caption = "difference in success, in points, with its 95% interval"
        if measure != SUCCESS:
            caption = f"difference in {title_of(rows[0])} ({rows[0]['better']} is better), "
            caption += "with its 95% interval"
        if compared and (margin := document["gate"].get(measure)) is not None:
            limit = margin if rows[0].get("better") == "lower" else -margin
            axes.axvline(_scale(rows[0]) * limit, color=COLORS[1], linestyle="--", linewidth=0.8)
            caption += "; dashed: the margin"
        if any(map(scope, rows)):
            caption += "\nthick: the interval on these scenarios, to which the verdict belongs"
        if hidden:
            caption += f"\n{counted(hidden, 'more row')} not drawn"
        subject = "Each policy" if several else shortened(rows[0]["policy"], 30)
        reference = shortened(document["baseline"], 30) if compared else "its clean episodes"
        axes.set(title=f"{subject} against {reference}", xlabel=caption)
        axes.set_ylim(len(rows) - 0.4, -0.6)
        axes.spines["left"].set_visible(False)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")
        axes.set_axisbelow(True)
    return figure


def _scale(row: Record) -> int:
    """Success is drawn in points."""
    return 100 if measure_of(row) == SUCCESS else 1


def _draw_row(axes: Axes, place: int, row: Record) -> None:
    color, measure, scale = _COLORS[row["verdict"]], measure_of(row), _scale(row)
    marker = "o" if row["verdict"] == "undecided" else "<" if row["difference"] < 0 else ">"
    text = "no valid pair"
    if row["interval"] is not None:
        axes.plot([scale * end for end in row["interval"]], [place, place], color=color)
        if narrow := row["interval_on_these_scenarios"]:
            ends = [scale * end for end in narrow]
            axes.plot(
                ends, [place, place], color=color, linewidth=4, alpha=0.6, solid_capstyle="butt"
            )
        axes.plot(scale * row["difference"], place, marker, color=color, markersize=6)
        text = f"{points(row['difference'], measure)} ({span(row['interval'], measure)})"
        if row["verdict"] != "undecided":
            text += f"  {row['verdict']}{scope(row)}"
    axes.text(
        1.02, place, text, transform=axes.get_yaxis_transform(), va="center", color=color, size=8
    )
