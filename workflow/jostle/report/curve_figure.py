"""curves.json as figures: a chart for each sweep, and a line for each policy."""

from collections.abc import Iterator
from itertools import islice

from jostle.analysis.measures import SUCCESS
from jostle.analysis.phrases import listed
from jostle.errors import counted
from jostle.report.drawing.chart import PERCENT, Chart, Series, linear, scale_of_levels
from jostle.report.drawing.shapes import GREY, PAPER, Area, Drawing, Line, Text, polygon, tiled
from jostle.report.labels import (
    Record,
    breaking_point_text,
    curve_titles,
    level_text,
    measure_of,
    title_of,
)

MOST_PANELS = 24
_MOST_BANDS = 4
_MOST_JOINED = 40


def draw_curves(document: Record) -> Drawing:
    """One figure with a chart for each sweep, pooled over its tasks."""
    charts = [chart for _, chart in islice(draw_each_sweep(document), MOST_PANELS)]
    sheet = tiled(charts, 2 if len(charts) == 4 else min(len(charts), 3))
    caption = "Dotted: clean. Star: breaking point. Bars and bands: 95% intervals."
    if all(measure_of(curve) != SUCCESS for curve in document["curves"]):
        caption = "Dotted: clean. Bands: 95% intervals."
    if undrawn := len(sweeps_of(document)) - len(charts):
        caption += f" Not drawn: {counted(undrawn, 'more sweep')}."
    sheet.height += 18
    sheet.add(Text(8, sheet.height - 8, caption, GREY, 8))
    return sheet


def sweeps_of(document: Record) -> dict[tuple[str, str], list[Record]]:
    """The curves that pool their tasks, by their title and axis."""
    curves = [curve for curve in document["curves"] if curve["task"] is None]
    sweeps: dict[tuple[str, str], list[Record]] = {}
    for title, curve in zip(curve_titles(curves), curves, strict=True):
        sweeps.setdefault((title, curve["axis"]), []).append(curve)
    return sweeps


def draw_each_sweep(document: Record) -> Iterator[tuple[str, Drawing]]:
    """Each sweep's title and chart. A policy has one colour in all of them."""
    policies = list(dict.fromkeys(curve["policy"] for curve in document["curves"]))
    for (title, axis), curves in sweeps_of(document).items():
        points = [point for curve in curves for point in curve["points"]]
        levels = scale_of_levels([point["level"] for point in points if point["level"] is not None])
        of_success = measure_of(curves[0]) == SUCCESS
        ends = [end for point in points for end in point["interval"] or ()]
        chart = Chart(
            title, axis, levels, title_of(curves[0]), PERCENT if of_success else linear(ends)
        )
        if of_success:
            chart.write("breaking point (95% interval)", GREY)
        for curve in curves:
            label = curve["policy"] + (f": {breaking_point_text(curve)}" if of_success else "")
            series = Series(chart, policies.index(curve["policy"]), len(policies), label)
            _draw_curve(series, curve, banded=len(curves) <= _MOST_BANDS)
        chart.height += 6
        yield title, chart


def _draw_curve(series: Series, curve: Record, banded: bool) -> None:
    chart, height = series.chart, "rate" if measure_of(curve) == SUCCESS else "mean"
    valid = [point for point in curve["points"] if point["episodes"]]
    swept = [point for point in valid if point["level"] is not None]
    # A search leaves an episode or two at most levels: a line through those would be noise.
    sparse = curve["searched"] or len(swept) > _MOST_JOINED
    if not sparse:
        series.line([(point["level"], point[height]) for point in swept])
        if banded:
            series.band([point["level"] for point in swept], [point["interval"] for point in swept])
    for point in swept:
        size = min(1.2 + 0.5 * point["episodes"] ** 0.5, 4.5) if sparse else 2.6
        series.mark(chart.at(point["level"], point[height]), size, hollow=_lost_many(point))
    for clean in (point for point in valid if point["level"] is None):
        series.add(chart.rule(clean[height], series.color, (1, 2)))
        if found := curve["breaking_point"]:
            low, high, star = (
                chart.at(level, clean["rate"] / 2) for level in (*found["interval"], found["level"])
            )
            caps = [[(x, y - 3), (x, y + 3)] for x, y in (low, high)]
            series.add(*(Line(ends, series.color) for ends in ([low, high], *caps)))
            series.add(Area(polygon(star, [7.5, 3.4] * 5), PAPER))
            series.add(Area(polygon(star, [6, 2.5] * 5), series.color))
    if losses := [_loss(point) for point in curve["points"] if _lost_many(point)]:
        series.remark(f"hollow or missing: lost {listed(losses)}")


def _lost_many(point: Record) -> bool:
    """Whether a tenth or more of a point's episodes don't count."""
    lost = point["excluded"] + point["lacking"]
    return bool(lost and 9 * lost >= point["episodes"])


def _loss(point: Record) -> str:
    lost = point["excluded"] + point["lacking"]
    return f"{lost:,} of {counted(lost + point['episodes'], 'episode')} at {level_text(point)}"
