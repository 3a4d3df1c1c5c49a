"""A chart of series against one axis, with a legend whose names are never cut to the same text."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rich.cells import cell_len, chop_cells

from jostle.report.drawing.shapes import (
    GREY,
    INK,
    LETTER_WIDTH,
    PAPER,
    RULE,
    Area,
    Drawing,
    Line,
    Point,
    Text,
    palette,
    polygon,
)
from jostle.report.labels import shortened
from jostle.report.table import number

WIDTH, _PLOT_HEIGHT, _MARGIN, _LEADING = 330, 140, 8, 11.5
_LOGARITHMIC_FROM = 50
# Corners, size and turn: a circle, a square, a diamond, a triangle up and one down, a cross.
_MARKERS = (
    ([1.0] * 14, 0),
    ([1.25] * 4, 1 / 8),
    ([1.3] * 4, 0),
    ([1.4] * 3, 0),
    ([1.4] * 3, 1 / 2),
    ([1.5, 0.6] * 4, 0),
)


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: dict[float, str]
    warp: Callable[[float], float] = float

    def share(self, value: float) -> float:
        low, high = self.warp(self.low), self.warp(self.high)
        return (self.warp(value) - low) / (high - low)


PERCENT = Scale(0, 1, {quarter / 4: f"{quarter / 4:.0%}" for quarter in range(5)})


def round_ticks(low: float, high: float, most_steps: int) -> list[float]:
    """Round numbers, evenly spaced, of which the first and the last enclose the range."""
    least = (high - low) / most_steps
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * size for size in (1, 2, 5, 10) if power * size >= least)
    first, last = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
    return [step * place for place in range(first, last + 1)]


def linear(values: Sequence[float], word: Callable[[float], str] = number) -> Scale:
    low, high = min(values, default=0), max(values, default=1)
    slack = (abs(low) / 10 or 1) if math.isclose(low, high) else 0
    ticks = round_ticks(low - slack, high + slack, 5)
    if len(set(map(word, ticks))) < len(ticks):
        word = "{:.10g}".format
    return Scale(ticks[0], ticks[-1], {tick: word(tick) for tick in ticks})


def scale_of_levels(levels: Sequence[float]) -> Scale:
    low, high = min(levels), max(levels)
    if low <= 0 or high / low < _LOGARITHMIC_FROM:
        return linear(levels)
    powers = range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1)
    ticks = [10.0**power for power in powers[:: math.ceil(len(powers) / 6)]]
    ticks = ticks if len(ticks) > 1 else [low, high]
    return Scale(low, high, {tick: f"{tick:g}" for tick in ticks}, math.log10)


def wrapped(text: str, width: float, size: float) -> list[str]:
    """The text's lines, broken after spaces and punctuation where that is enough."""
    room, lines = int(width / (LETTER_WIDTH * size)), [""]
    for word in re.split(r"(?<=[ /_,-])", shortened(text, 400)):
        for piece in chop_cells(word, room):
            if cell_len(lines[-1] + piece.rstrip()) > room:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]


class Chart(Drawing):
    def __init__(self, title: str, x_name: str, x: Scale, y_name: str, y: Scale) -> None:
        super().__init__(WIDTH, _MARGIN / 2)
        self.write(title, size=10.5)
        self.write(y_name, GREY)
        self._x, self._y = x, y
        self._left = _MARGIN + 5 + LETTER_WIDTH * 8 * max(5, *map(len, y.ticks.values()))
        self._bottom = self.height + 12 + _PLOT_HEIGHT
        for value, text in y.ticks.items():
            self.add(self.rule(value, RULE))
            self.add(Text(self._left - 5, self.at(x.low, value)[1] + 3, text, GREY, 8, 1))
        for value, text in x.ticks.items():
            across = self.at(value, y.low)[0]
            self.add(Line([(across, self._bottom), (across, self._bottom + 4)], GREY, 0.6))
            self.add(Text(across, self._bottom + 14, text, GREY, 8, 0.5))
        middle = (self._left + WIDTH - _MARGIN) / 2
        self.add(Text(middle, self._bottom + 26, shortened(x_name, 50), GREY, 8, 0.5))
        self.height = self._bottom + 32

    def at(self, x: float, y: float) -> Point:
        start, end = self._left + 8, WIDTH - _MARGIN - 12
        return start + (end - start) * self._x.share(x), self._up(y)

    def _up(self, y: float) -> float:
        return self._bottom - _PLOT_HEIGHT * self._y.share(y)

    def rule(self, y: float, color: str, dashes: Sequence[float] = ()) -> Line:
        return Line([(self._left, self._up(y)), (WIDTH - _MARGIN, self._up(y))], color, 0.8, dashes)

    def write(
        self,
        text: str,
        color: str = INK,
        *,
        size: float = 8,
        indent: float = 0,
        into: Drawing | None = None,
    ) -> None:
        """Add a paragraph at the foot."""
        for line in wrapped(text, WIDTH - 2 * _MARGIN - indent, size):
            self.height += _LEADING * size / 8
            (into or self).add(Text(_MARGIN + indent, self.height - 3, line, color, size))


class Series(Drawing):
    """One of `count` series in a chart, each with its own colour. It adds itself to the legend."""

    def __init__(self, chart: Chart, place: int, count: int, label: str) -> None:
        super().__init__()
        self.chart, self.color = chart, palette(count)[place]
        self._marker = _MARKERS[place % len(_MARKERS)]
        chart.add(self)
        self.mark((_MARGIN + 4, chart.height + 6))
        chart.write(label, indent=13, into=self)

    def remark(self, text: str) -> None:
        self.chart.write(text, GREY, indent=13, into=self)

    def mark(self, center: Point, size: float = 2.6, hollow: bool = False) -> None:
        radii, turn = self._marker
        corners = polygon(center, [size * radius for radius in radii], turn)
        self.add(Area(corners, PAPER if hollow else self.color))
        if hollow:
            self.add(Line([*corners, *corners[:2]], self.color, 1.2))

    def line(self, points: Sequence[Point]) -> None:
        if len(points) > 1:
            self.add(Line([self.chart.at(*point) for point in points], self.color, 1.3))

    def band(self, xs: Sequence[float], intervals: Sequence[Sequence[float]]) -> None:
        lows, highs = (
            [self.chart.at(x, interval[end]) for x, interval in zip(xs, intervals, strict=True)]
            for end in (0, 1)
        )
        if len(xs) > 1:
            self.add(Area(lows + highs[::-1], self.color, 0.13))
