"""training.json as figures: results, breaking points and drops against the checkpoint."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from jostle.analysis.measures import SUCCESS
from jostle.analysis.phrases import listed
from jostle.report.drawing.chart import PERCENT, Chart, Scale, Series, linear
from jostle.report.drawing.shapes import GREY, Drawing, Line, tiled
from jostle.report.labels import Record, shortened, title_of, why_unbroken

MOST_PANELS = 24
_MOST_TICKS, _MOST_LINES = 6, 8


def draw_training(run: Record) -> Drawing:
    """A sheet of one run's charts."""
    charts = list(_Run(run).charts())
    return tiled(charts[:MOST_PANELS], min(len(charts), 3))


class _Run:
    def __init__(self, run: Record) -> None:
        self.run = run
        self.of_success = run["measure"] == SUCCESS
        names = [entry["checkpoint"] for entry in run["checkpoints"]]
        steps = [entry["step"] for entry in run["checkpoints"]]
        if None in steps:
            steps = list(range(len(names)))
            every = math.ceil(len(names) / _MOST_TICKS)
            room = 50 // len(names[::every])
            ticks = {float(at): shortened(names[at], room) for at in steps[::every]}
            self.scale = Scale(-0.3, len(names) - 0.7, ticks)
        else:
            self.scale = linear(steps, _short)
        self.at = dict(zip(names, steps, strict=True))

    def charts(self) -> Iterator[Chart]:
        yield self._results()
        for sweep in self.run["breaking_points"]:
            yield self._breaking_points(sweep)
        sets = defaultdict(list)
        for drop in self.run["drops"]:
            sets[drop["set"]].append(drop)
        for name, drops in sets.items():
            for first in range(0, len(drops), _MOST_LINES):
                yield self._drops(name, drops[first : first + _MOST_LINES])

    def _chart(self, title: str, y_name: str, y: Scale) -> Chart:
        return Chart(title, "checkpoint", self.scale, y_name, y)

    def _results(self) -> Chart:
        entries, best = self.run["checkpoints"], self.run["best"]
        results = [result for e in entries for result in (e["clean"], e["perturbed"]) if result]
        ends = [end for each in results for end in (each["mean"], *each.get("interval", ()))]
        scale = PERCENT if self.of_success else linear(ends)
        chart = self._chart(self.run["run"], title_of(self.run), scale)
        kinds = {"clean": "clean (95% interval)", "perturbed": "all perturbed conditions"}
        for place, (kind, label) in enumerate(kinds.items()):
            if own := {entry["checkpoint"]: entry[kind] for entry in entries if entry[kind]}:
                series = Series(chart, place, len(kinds), label)
                self._draw(series, {name: result["mean"] for name, result in own.items()})
                if kind == "clean":
                    series.band([self.at[n] for n in own], [r["interval"] for r in own.values()])
        if best and len(entries) > 1:
            tied = f"; not told from {listed(best['tied'], most=10)}" if best["tied"] else ""
            chart.write(f"best overall: {best['checkpoint']}{tied}", GREY)
        return chart

    def _breaking_points(self, sweep: Record) -> Chart:
        points = sweep["points"]
        found = {p["checkpoint"]: p["breaking_point"] for p in points if p["breaking_point"]}
        bounds = {
            point["checkpoint"]: ends[0]
            for point in points
            if len(ends := [end for end in point["bound"] or () if end is not None]) == 1
        }
        levels = [*bounds.values(), *(end for each in found.values() for end in each["interval"])]
        chart = self._chart(f"{sweep['sweep']}: breaking point", sweep["axis"], linear(levels))
        series = Series(chart, 0, 2, "where success halves (95% interval)")
        self._draw(series, {name: each["level"] for name, each in found.items()})
        for name, each in found.items():
            ends = [chart.at(self.at[name], end) for end in each["interval"]]
            series.add(Line(ends, series.color))
        for name, level in bounds.items():
            series.mark(chart.at(self.at[name], level), hollow=True)
        if bounds:
            series.remark("hollow: not found; if there is one, it lies beyond this level")
        lacking = defaultdict(list)
        for point in (p for p in points if p["checkpoint"] not in found | bounds):
            lacking[why_unbroken(point)].append(point["checkpoint"])
        for reason, names in lacking.items():
            series.remark(f"{listed(names)}: {reason}")
        return chart

    def _drops(self, name: str, drops: Sequence[Record]) -> Chart:
        factor = 100 if self.of_success else 1
        lines = {
            drop["condition"].removeprefix(f"{name}/"): {
                point["checkpoint"]: factor * point["difference"]
                for point in drop["points"]
                if point["difference"] is not None
            }
            for drop in drops
        }
        scale = linear([0, *(value for line in lines.values() for value in line.values())])
        y_name = "success, in points" if self.of_success else title_of(self.run)
        chart = self._chart(f"{name}: change from clean", y_name, scale)
        for place, (label, line) in enumerate(lines.items()):
            self._draw(Series(chart, place, len(lines), label), line)
        return chart

    def _draw(self, series: Series, values: dict[str, float]) -> None:
        """A line through the values, with a gap at each checkpoint that lacks one."""
        names = list(self.at)
        for pair in pairwise(names):
            series.line([(self.at[name], values[name]) for name in pair if name in values])
        for name, value in values.items():
            series.mark(series.chart.at(self.at[name], value), 2.6 if len(names) <= 30 else 1.2)


def _short(step: float) -> str:
    """1,500,000 as 1.5M."""
    size, letter = next((s, t) for s, t in ((1e6, "M"), (1e3, "k"), (1, "")) if step >= s or not t)
    return f"{step / size:g}{letter}"
