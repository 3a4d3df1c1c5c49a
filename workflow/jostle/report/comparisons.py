"""The rows of compare.json as tables, with the scale that the page draws their intervals on."""

import math
from dataclasses import dataclass

from jostle.analysis.phrases import left_out, p_value
from jostle.report.labels import (
    Record,
    compared_rows,
    place_name,
    scope,
    telling_rows,
    why_undecided,
)
from jostle.report.table import (
    NOTHING,
    Column,
    Table,
    column,
    count_column,
    ends,
    points,
    rate_column,
    span,
)

MOST_ROWS = 32
"""The most rows that a forest plot shows. The full table is folded away beneath it."""


@dataclass(frozen=True)
class Forest:
    table: Table
    plotted: list[Record]
    unplotted: int
    ticks: list[int]
    """The scale's ticks in percentage points, from its low end to its high end."""

    @property
    def has_two_intervals(self) -> bool:
        """Whether some plotted row also has an interval on these scenarios."""
        return any(row["these_scenarios_low"] is not None for row in self.plotted)

    def place(self, difference: float) -> float:
        """A difference's position on the scale, in percent of the plot's width."""
        low, high = self.ticks[0], self.ticks[-1]
        return round(100 * (100 * difference - low) / (high - low), 2)


def comparisons(document: Record) -> Forest:
    return _forest("comparisons", compared_rows(document), "Baseline", {}, document["margin"] or 0)


def drops(document: Record) -> Forest:
    return _forest("drops", document["drops"], "Clean", _AGAINST_CLEAN, 0)


_AGAINST_CLEAN = {"worse": "drop", "better": "gain"}


def _forest(
    name: str, rows: list[Record], reference: str, words: dict[str, str], margin: float
) -> Forest:
    def finding(row: Record) -> str:
        word = _finding(row)
        return words.get(word, word) + (scope(row) if row["verdict"] != "undecided" else "")

    def flat(row: Record) -> Record:
        keys = ("policy", "task", "condition", "pairs", "units", "baseline_rate", "rate")
        return {
            **{key: row[key] for key in (*keys, "difference")},
            **ends(row["interval"]),
            **{key: row[key] for key in ("p", "p_adjusted", "verdict")},
            "finding": finding(row),
            **row["excluded"],
            "sweep": row.get("sweep"),
            **ends(row["interval_on_these_scenarios"], "these_scenarios_"),
        }

    columns = [
        column("Policy", "policy"),
        Column("Where", place_name),
        count_column("Pairs", "pairs"),
        rate_column(reference, "baseline_rate"),
        rate_column("Success", "rate"),
        column("Points", "difference", points, "number"),
        Column("95% interval", interval_text, "number"),
        Column("On these scenarios", _narrow_interval_text, "number"),
        column("Adjusted p", "p_adjusted", p_value, "number"),
        column("Finding", "finding"),
        Column("Pairs left out", _lost),
    ]
    policies = dict.fromkeys(row["policy"] for row in rows)
    plotted, unplotted = [], 0
    for policy in policies:  # A share of rows each, so that the worst policy can't fill the plot.
        own = [row for row in rows if row["policy"] == policy]
        telling, hidden = telling_rows(own, max(MOST_ROWS // len(policies), 3))
        plotted += [flat(row) for row in telling]
        unplotted += hidden
    keys = ("low", "high", "these_scenarios_low", "these_scenarios_high")
    reach = [100 * row[end] for row in plotted for end in keys if row[end] is not None]
    ticks = _ticks(min([-100 * margin, -1, *reach]), max([1, *reach]))
    return Forest(Table(name, columns, list(map(flat, rows))), plotted, unplotted, ticks)


def _finding(row: Record) -> str:
    if row["interval"] is None:
        return "no valid pair"
    if row["verdict"] != "undecided":
        return "worse" if row["verdict"] == "regression" else "better"
    return why_undecided(row)


def interval_text(row: Record) -> str:
    return NOTHING if row["low"] is None else span([row["low"], row["high"]])


def _narrow_interval_text(row: Record) -> str:
    low, high = row["these_scenarios_low"], row["these_scenarios_high"]
    return "" if low is None else span([low, high])


def _lost(row: Record) -> str:
    return left_out({key: row[key] for key in ("error", "never_fired", "no_effect", "unpaired")})


def _ticks(low: float, high: float) -> list[int]:
    step = next(step for step in (1, 2, 5, 10, 20, 25, 50) if high - low <= 5 * step)
    return list(range(step * math.floor(low / step), step * math.ceil(high / step) + 1, step))
