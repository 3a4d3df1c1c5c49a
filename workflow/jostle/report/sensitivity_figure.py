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

from jostle.analysis.sensitivity.episodes import listed
from jostle.analysis.sensitivity.summary import outcome_name
from jostle.report.style import COLORS, GREY, figure_style, save_figure

Entry = Mapping[str, Any]

_PANEL_WIDTH, _PANEL_HEIGHT, _LINE = 3.3, 2.1, 0.16  # Inches.
_NAME_WIDTH = 34  # Characters.
_POSTERIOR, _DISPUTED, _TRUTH = COLORS[0], COLORS[1], COLORS[6]


def draw_sensitivity(document: Entry, paths: Sequence[Path], title: str = "") -> None:
    """A factor with a "truth" gets that drawn over its estimate."""
    with figure_style():
        figure = sensitivity_figure(document, title)
        for path in paths:
            save_figure(figure, path)


def sensitivity_figure(document: Entry, title: str = "") -> Figure:
    factors = document["factors"]
    columns = len(factors) if len(factors) <= 3 else 3 if len(factors) in (5, 6, 9) else 4
    columns = 2 if len(factors) == 4 else columns
    rows = [factors[start : start + columns] for start in range(0, len(factors), columns)]
    width = _PANEL_WIDTH * max(columns, 2)

    heading = _wrapped([_heading(document, title)], int(width * 9.5))
    notes = [document["summary"], *(f"Note: {warning}" for warning in document["warnings"])]
    caption = _wrapped(notes, int(width * 14))
    plots = [max(_plot_height(factor) for factor in row) for row in rows]
    names = sum(max(_name(factor["name"]).count("\n") for factor in row) for row in rows)
    heights = [
        0.22 * (heading.count("\n") + 1) + 0.4,
        sum(plots) + _LINE * (names + len(rows)),
        _LINE * (caption.count("\n") + 2),
    ]
    figure = Figure(figsize=(width, sum(heights)))
    top, body, bottom = figure.subfigures(3, 1, height_ratios=heights)
    grid = body.add_gridspec(len(rows), columns, height_ratios=plots, hspace=0.06, wspace=0.04)
    legend = {}
    for place, factor in enumerate(factors):
        axes = body.add_subplot(grid[divmod(place, columns)])
        _panel(axes, factor, document["estimator"])
        handles, labels = axes.get_legend_handles_labels()
        legend = dict(zip(labels, handles, strict=True)) | legend

    margin = 0.1 / width
    top.text(margin, 1 - 0.08 / heights[0], heading, va="top", fontsize=12, fontweight="bold")
    top.legend(
        legend.values(), legend.keys(), loc="lower left", ncols=6, fontsize=8, columnspacing=1.2
    )
    bottom.text(margin, 1 - 0.08 / heights[2], caption, va="top", fontsize=8.5, linespacing=1.3)
    return figure


def _heading(document: Entry, title: str) -> str:
    given = [f"{name}={value}" for name, value in document["given"].items()]
    heading = f"Factors given {listed([outcome_name(document['observation']), *given])}"
    return f"{heading} ({title})" if title else heading


def _wrapped(paragraphs: Sequence[str], width: int) -> str:
    return "\n".join(textwrap.fill(paragraph, width) for paragraph in paragraphs)


def _name(name: str) -> str:
    """Break a long name after its dots, slashes and underscores."""
    lines = [""]
    for piece in re.findall(
        rf"[^./_ ]{{1,{_NAME_WIDTH - 1}}}[./_ ]?|[./_ ]", _shortened(name, 160)
    ):
        if len(lines[-1] + piece) > _NAME_WIDTH:
            lines.append("")
        lines[-1] += piece
    return "\n".join(lines)


def _shortened(text: str, most: int) -> str:
    """Cut from the middle: names often differ only at one end."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-most // 2 :]}"


def _sideways(factor: Entry) -> bool:
    """Whether the choices' names are too many or too long to stand side by side."""
    names = factor.get("choices", [])
    return bool(names) and len(names) * (max(map(len, names)) + 1) > 36


def _plot_height(factor: Entry) -> float:
    return max(_PANEL_HEIGHT, 0.6 + _LINE * len(factor["choices"]) if _sideways(factor) else 0)


def _panel(axes: Axes, factor: Entry, estimator: str) -> None:
    verdict = "matters" if factor["matters"] else "no clear effect"
    notes = [verdict, f"importance {factor['importance']:.2f}"]
    shade = "black" if factor["matters"] else GREY
    axes.set_title(_name(factor["name"]), fontweight="bold", color=shade, pad=15, fontsize=9.5)
    axes.annotate(
        " · ".join(notes), (0, 1), (0, 4), "axes fraction", "offset points", fontsize=8, color=shade
    )
    if factor.get("disagrees"):
        axes.text(
            0.02, 0.99, "estimators disagree", transform=axes.transAxes, va="top", fontsize=8,
            color=_DISPUTED,
        )  # fmt: skip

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
    axes.xaxis.set_major_locator(MaxNLocator(5))
    # Plain ticks, since a common factor above the axis would run into the panel's title.
    axes.yaxis.set_major_locator(MaxNLocator(4))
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
    bar(places, factor["probability"], 0.7, color=_POSTERIOR, alpha=0.55, label=label)
    if neural:
        mark(factor["ratio"], 0, "o", color=_DISPUTED, label="ratio")
    along(places, *factor["band"], color=shade, linewidth=1.5, label="95% band")
    across(factor["prior"], places - 0.5, places + 0.5, GREY, "--", linewidth=1, label="prior")
    if "truth" in factor:
        mark(factor["truth"], 0.18, "D", color=_TRUTH, label="planted truth")

    names = [_shortened(choice, 24) for choice in factor["choices"]]
    if len(set(names)) < len(names):
        names = [f"{name} ({place + 1})" for place, name in enumerate(names)]
    if sideways:
        axes.set_yticks(places, names, fontsize=7.5)
        axes.set(xlim=(0, min(top, 1.05)), ylim=(len(places) - 0.5, -0.5), xlabel="probability")
    else:
        axes.set_xticks(places, names)
        axes.set(ylim=(0, min(top, 1.05)), ylabel="probability")
