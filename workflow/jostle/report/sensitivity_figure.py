"""The sensitivity figure: a panel per factor, most important first."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from jostle.analysis.phrases import listed
from jostle.analysis.sensitivity.summary import outcome_name
from jostle.report.drawing.shapes import COLORS, GREY
from jostle.report.labels import shortened
from jostle.report.style import figure_style, save_figure

Entry = Mapping[str, Any]

_PANEL_WIDTH, _PLOT_HEIGHT, _LINE, _LEFT, _RIGHT = 3.5, 1.6, 0.16, 0.8, 0.2  # Inches.
_NAME_WIDTH = 30  # Characters.
_STEPS = [1, 2, 2.5, 5, 10]
_POSTERIOR, _DISPUTED, _TRUTH = COLORS[0], COLORS[1], COLORS[6]


def draw_sensitivity(document: Entry, paths: Sequence[Path], title: str = "") -> None:
    """Save the figure to each path. A factor's "truth", if any, is drawn over its estimate."""
    with figure_style():
        figure = sensitivity_figure(document, title)
        for path in paths:
            save_figure(figure, path)


def filters_title(filters: Mapping[str, Sequence[str]]) -> str:
    return ", ".join(f"{key}={' or '.join(values)}" for key, values in filters.items())


def sensitivity_figure(document: Entry, title: str = "") -> Figure:
    factors = document["factors"]
    columns = len(factors) if len(factors) <= 3 else 3 if len(factors) in (5, 6, 9) else 4
    columns = 2 if len(factors) == 4 else columns
    rows = [factors[start : start + columns] for start in range(0, len(factors), columns)]
    width = _PANEL_WIDTH * max(columns, 2)

    heading = _wrapped([_heading(document, title)], int(width * 8.5))
    notes = [document["summary"], *(f"Note: {warning}" for warning in document["warnings"])]
    caption = _wrapped(notes, int(width * 14))

    # Laid out by hand, in inches from the top: a layout engine would double the time to draw.
    legend_top = 0.1 + 0.21 * _lines(heading)
    bottom, places = legend_top + 0.3, []
    for row in rows:
        top = bottom + _LINE * (max(_lines(_name(factor["name"])) for factor in row) + 1.6)
        plot = max(_plot_height(factor) for factor in row)
        places += [(column, top + plot, plot) for column in range(len(row))]
        bottom = top + plot + (0.5 if any(map(_sideways, row)) else 0.35)
    height = bottom + _LINE * _lines(caption) + 0.15

    figure = Figure(figsize=(width, height))
    figure.set_layout_engine("none")
    step = width / columns
    legend: dict[str, Any] = {}
    for factor, (column, floor, plot) in zip(factors, places, strict=True):
        box = np.array([column * step + _LEFT, height - floor, step - _LEFT - _RIGHT, plot])
        axes = figure.add_axes(tuple(box / [width, height, width, height]))
        _panel(axes, factor, document["estimator"])
        handles, labels = axes.get_legend_handles_labels()
        legend = dict(zip(labels, handles, strict=True)) | legend
    legend = dict(sorted(legend.items(), key=lambda item: not item[0].startswith("posterior")))

    margin = 0.1 / width
    figure.text(margin, 1 - 0.1 / height, heading, va="top", fontsize=12, fontweight="bold")
    corner = (0, 1 - legend_top / height)
    figure.legend(
        legend.values(), legend, loc="upper left", bbox_to_anchor=corner, ncols=5, fontsize=8
    )
    figure.text(margin, 1 - (bottom + 0.05) / height, caption, va="top", fontsize=8.5)
    return figure


def _lines(text: str) -> int:
    return text.count("\n") + 1


def _heading(document: Entry, title: str) -> str:
    given = [f"{name}={value}" for name, value in document["given"].items()]
    heading = f"Factors given {listed([outcome_name(document['observation']), *given])}"
    return f"{heading} ({title})" if title else heading


def _wrapped(paragraphs: Sequence[str], width: int) -> str:
    return "\n".join(textwrap.fill(paragraph, width) for paragraph in paragraphs)


def _name(name: str) -> str:
    """Break a long name after its dots, slashes and underscores."""
    lines = [""]
    for piece in re.findall(rf"[^./_ ]{{1,{_NAME_WIDTH - 1}}}[./_ ]?|[./_ ]", shortened(name, 160)):
        if len(lines[-1] + piece) > _NAME_WIDTH:
            lines.append("")
        lines[-1] += piece
    return "\n".join(lines)


def _sideways(factor: Entry) -> bool:
    """Whether the choices' names are too many or too long to stand side by side."""
    names = factor.get("choices", [])
    return bool(names) and len(names) * (max(map(len, names)) + 1) > 32


def _plot_height(factor: Entry) -> float:
    return max(_PLOT_HEIGHT, 0.28 * len(factor["choices"]) if _sideways(factor) else 0)


def _panel(axes: Axes, factor: Entry, estimator: str) -> None:
    verdict = "matters" if factor["matters"] else "no clear effect"
    notes = [verdict, f"importance {factor['importance']:.2f}"]
    shade = "black" if factor["matters"] else GREY
    axes.set_title(_name(factor["name"]), fontweight="bold", color=shade, pad=15, fontsize=9.5, y=1)
    axes.annotate(
        " · ".join(notes), (0, 1), (0, 4), "axes fraction", "offset points", fontsize=8, color=shade
    )
    if factor.get("disagrees"):
        place = {"transform": axes.transAxes, "ha": "right", "va": "top"}
        axes.text(1, 0.99, "estimators disagree", place, fontsize=8, color=_DISPUTED)

    label = f"posterior ({estimator if estimator == 'ratio' else estimator.upper()})"
    posterior = factor.get("density") or factor["probability"]
    # At least twice the prior, so that noise on a flat posterior looks as small as it is.
    tallest = max(*posterior, *factor["ratio"], *factor.get("truth", []), *factor["prior"])
    top = max(1.15 * tallest, min(1.05 * max(factor["band"][1]), 2 * tallest))
    top = max(top, 2 * float(np.mean(factor["prior"])))
    draw = _curve if factor["kind"] == "continuous" else _bars
    draw(axes, factor, label, estimator != "ratio", top)


def _curve(axes: Axes, factor: Entry, label: str, neural: bool, top: float) -> None:
    grid = factor["grid"]
    axes.plot(grid, factor["density"], color=_POSTERIOR, linewidth=2, label=label, zorder=3)
    if neural:
        axes.plot(grid, factor["ratio"], color=_DISPUTED, linewidth=1, label="ratio", zorder=3)
    shade = _DISPUTED if neural else _POSTERIOR
    axes.fill_between(grid, *factor["band"], color=shade, alpha=0.15, lw=0, label="95% band")
    axes.plot(grid, factor["prior"], color=GREY, linestyle="--", linewidth=1, label="prior")
    if "truth" in factor:
        axes.plot(grid, factor["truth"], ":", color=_TRUTH, label="planted truth", zorder=4)
    axes.set(xlim=(grid[0], grid[-1]), ylim=(0, top), ylabel="density")
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=_STEPS, min_n_ticks=3))
    # Plain ticks, since a common factor above the axis would run into the panel's title.
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=_STEPS))
    axes.yaxis.set_major_formatter("{x:.3g}")


def _bars(axes: Axes, factor: Entry, label: str, neural: bool, top: float) -> None:
    places, sideways = np.arange(len(factor["choices"])), _sideways(factor)
    shade = _DISPUTED if neural else _POSTERIOR

    def mark(values: Sequence[float], offset: float, marker: str, **style: Any) -> None:
        at = (values, places + offset) if sideways else (places + offset, values)
        axes.plot(*at, marker, markersize=4, zorder=3, **style)

    bar, along, across = axes.bar, axes.vlines, axes.hlines
    if sideways:
        bar, along, across = axes.barh, axes.hlines, axes.vlines  # type: ignore[assignment]
    bar(
        places,
        factor["probability"],
        0.4 if sideways else 0.7,
        color=_POSTERIOR,
        alpha=0.55,
        label=label,
    )
    if neural:
        mark(factor["ratio"], 0, "o", color=_DISPUTED, label="ratio")
    along(places, *factor["band"], color=shade, linewidth=1.5, label="95% band")
    across(factor["prior"], places - 0.5, places + 0.5, GREY, "--", linewidth=1, label="prior")
    if "truth" in factor:
        mark(factor["truth"], 0.18, "D", color=_TRUTH, label="planted truth")

    limits = (0, min(top, 1.05))
    if sideways:
        # Each name stands above its bar, where it has the panel's whole width.
        for place, choice in enumerate(factor["choices"]):
            axes.text(top / 100, place - 0.22, shortened(choice, 42), va="bottom", fontsize=7)
        axes.set(xlim=limits, ylim=(len(places) - 0.6, -0.8), yticks=[], xlabel="probability")
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=_STEPS))
    else:
        axes.set_xticks(places, factor["choices"])
        axes.set(ylim=limits, ylabel="probability")
