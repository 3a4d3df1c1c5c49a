"""curves.json as a figure: a panel for each sweep, and a line for each policy."""

import math
from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter

from jostle.analysis.measures import SUCCESS
from jostle.errors import counted
from jostle.report.labels import (
    Record,
    breaking_point_text,
    curve_titles,
    measure_of,
    shortened,
    title_of,
)
from jostle.report.style import COLORS, GREY, figure_style

MOST_PANELS = 24
_COLUMNS = 3
_MARKERS = "osD^vP"
_LOGARITHMIC_FROM = 50


def draw_curves(document: Record) -> Figure:
    """One figure with a panel for each sweep, pooled over its tasks."""
    policies, panels = _panels(document)
    shown = list(panels.items())[:MOST_PANELS]
    columns = min(max(len(shown), 1), 2 if len(shown) == 4 else _COLUMNS)
    rows = max(math.ceil(len(shown) / columns), 1)
    with figure_style():
        figure = Figure(figsize=(max(3.9 * columns, 5), 3.3 * rows + 0.3))
        for place, ((title, axis), its_curves) in enumerate(shown, start=1):
            axes = figure.add_subplot(rows, columns, place)
            for curve in its_curves:
                _draw_curve(axes, curve, policies.index(curve["policy"]))
            _label(axes, title, axis, its_curves)
        caption = "Dotted: clean. Star: breaking point. Bars and bands: 95% intervals."
        if all(measure_of(curve) != SUCCESS for curve in document["curves"]):
            caption = "Dotted: clean. Bands: 95% intervals."
        if len(panels) > len(shown):
            caption += f" Not drawn: {counted(len(panels) - len(shown), 'more sweep')}."
        figure.supxlabel(caption if shown else "Nothing was swept.", color=GREY, fontsize=8)
    return figure


def draw_each_sweep(document: Record) -> Iterator[tuple[str, Figure]]:
    """Each sweep's title, and its panel as a separate figure."""
    policies, panels = _panels(document)
    for (title, axis), its_curves in panels.items():
        with figure_style():
            figure = Figure(figsize=(4.6, 2.9 + 0.17 * len(policies)))
            axes = figure.add_subplot()
            for curve in its_curves:
                _draw_curve(axes, curve, policies.index(curve["policy"]))
            _label(axes, title, axis, its_curves)
        yield title, figure


def _panels(document: Record) -> tuple[list[str], dict[tuple[str, str], list[Record]]]:
    """The policies in the order of their colours, and the curves by their title and axis."""
    curves = [curve for curve in document["curves"] if curve["task"] is None]
    policies = list(dict.fromkeys(curve["policy"] for curve in curves))
    panels: dict[tuple[str, str], list[Record]] = {}
    for title, curve in zip(curve_titles(curves), curves, strict=True):
        panels.setdefault((title, curve["axis"]), []).append(curve)
    return policies, panels


def _draw_curve(axes: Axes, curve: Record, index: int) -> None:
    color, marker = COLORS[index % len(COLORS)], _MARKERS[index % len(_MARKERS)]
    valid = [point for point in curve["points"] if point["episodes"]]
    swept = [point for point in valid if point["level"] is not None]
    height = "rate" if measure_of(curve) == SUCCESS else "mean"
    levels, rates = [point["level"] for point in swept], [point[height] for point in swept]
    # A search leaves an episode or two at most levels: a line through those would be noise.
    sparse = curve["searched"] or len(swept) > 40
    label = shortened(curve["policy"], 20)
    if height == "rate":
        label += f": {breaking_point_text(curve)}"
    sizes = [min(8 + 4 * point["episodes"], 90) for point in swept] if sparse else 16
    axes.scatter(levels, rates, sizes, color, marker=marker, label=label, alpha=0.8, linewidths=0)
    if not sparse:
        axes.plot(levels, rates, color=color, linewidth=1.3)
        lows, highs = ([point["interval"][end] for point in swept] for end in (0, 1))
        axes.fill_between(levels, lows, highs, color=color, alpha=0.12, linewidth=0)
    for clean in (point for point in valid if point["level"] is None):
        axes.axhline(clean[height], color=color, linestyle=":", linewidth=1)
        if found := curve["breaking_point"]:
            half = clean["rate"] / 2
            axes.plot(found["interval"], [half, half], color=color, marker="|", linewidth=1)
            axes.plot(
                found["level"], half, "*", color=color, markersize=12, markeredgecolor="white"
            )


def _label(axes: Axes, title: str, axis: str, curves: list[Record]) -> None:
    levels = [p["level"] for curve in curves for p in curve["points"] if p["level"] is not None]
    if min(levels) > 0 and max(levels) / min(levels) >= _LOGARITHMIC_FROM:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda level, _: f"{level:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set(title=shortened(title, 48), xlabel=axis, ylabel=shortened(title_of(curves[0]), 32))
    if of_success := measure_of(curves[0]) == SUCCESS:
        axes.set_ylim(-0.04, 1.04)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    axes.set_axisbelow(True)
    # Passed by hand, since a label that starts with an underscore would be dropped.
    marks = [mark for mark in axes.collections if not str(mark.get_label()).startswith("_child")]
    labels = [str(mark.get_label()) for mark in marks]
    axes.legend(
        marks,
        labels,
        loc="upper left",
        bbox_to_anchor=(0, -0.2),
        fontsize=8,
        title="breaking point" if of_success else None,
        title_fontsize=8,
        alignment="left",
    )
