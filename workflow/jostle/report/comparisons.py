"""The rows of compare.json as tables, with the scale that the page draws their intervals on."""

from dataclasses import dataclass
from functools import partial

from jostle.analysis.measures import SUCCESS
from jostle.analysis.phrases import left_out, p_value
from jostle.report.drawing.chart import round_ticks
from jostle.report.labels import (
    Record,
    compared_rows,
    drop_rows,
    gain,
    is_pooled,
    place_name,
    scope,
    telling_rows,
    title_of,
    why_undecided,
)
from jostle.report.table import (
    NOTHING,
    Column,
    Table,
    average,
    column,
    count_column,
    ends,
    points,
    span,
)
from jostle.report.wording import decided

MOST_ROWS = 32
"""The most rows that a forest plot shows. The full table is folded away beneath it."""
MOST_IN_ORDER = 16
"""A policy with more rows has its worst first, in place of the study's order."""


@dataclass(frozen=True)
class Forest:
    table: Table
    rows: list[Record]
    """All its rows, as compare.json has them."""
    plotted: list[Record]
    unplotted: int
    ticks: list[float]
    """The differences that the scale marks, from its low end to its high end."""
    measure: str
    reference: str
    """The heading of the column that the policy is compared with."""
    limit: float | None
    """The difference that a margin rules out."""

    @property
    def title(self) -> str:
        return title_of(self.rows[0])

    @property
    def is_decided(self) -> bool:
        return any(row["verdict"] != "undecided" for row in self.rows)

    @property
    def has_two_intervals(self) -> bool:
        """Whether some plotted row also has an interval on these scenarios."""
        return any(row["these_scenarios_low"] is not None for row in self.plotted)

    def place(self, difference: float) -> float:
        """A difference's position on the scale, in percent of the plot's width."""
        low, high = self.ticks[0], self.ticks[-1]
        return round(100 * (difference - low) / (high - low), 2)

    def tick_text(self, tick: float) -> str:
        return points(tick, self.measure).removesuffix(".0")


def comparisons(document: Record, measure: str = SUCCESS) -> Forest:
    rows, margin = compared_rows(document, measure), document["gate"].get(measure)
    limit = margin and (margin if rows and rows[0].get("better") == "lower" else -margin)
    return _forest("comparisons", measure, rows, "Baseline", {}, limit)


def drops(document: Record, measure: str = SUCCESS) -> Forest:
    words = {"worse": "drop", "better": "gain"} if measure == SUCCESS else {}
    return _forest("drops", measure, drop_rows(document, measure), "Clean", words, None)


def _forest(
    name: str,
    measure: str,
    rows: list[Record],
    reference: str,
    words: dict[str, str],
    limit: float | None,
) -> Forest:
    of_success = measure == SUCCESS
    mean = "rate" if of_success else "mean"
    mean_text = partial(average, measure=measure)

    def finding(row: Record) -> str:
        word = finding_word(row)
        return words.get(word, word) + (scope(row) if row["verdict"] != "undecided" else "")

    def flat(row: Record) -> Record:
        keys = ("policy", "task", "condition", "pairs", "units", f"baseline_{mean}", mean)
        return {
            **{key: row[key] for key in (*keys, "difference")},
            **ends(row["interval"]),
            **{key: row[key] for key in ("p", "p_adjusted", "verdict")},
            "finding": finding(row),
            **row["excluded"],
            "sweep": row.get("sweep"),
            **ends(row["interval_on_these_scenarios"], "these_scenarios_"),
            "lacking": row["lacking"],
        }

    columns = [
        column("Policy", "policy"),
        Column("Where", place_name),
        count_column("Pairs", "pairs"),
        column(reference, f"baseline_{mean}", mean_text, "number"),
        column("Success" if of_success else "Mean", mean, mean_text, "number"),
        column(
            "Points" if of_success else "Difference",
            "difference",
            partial(points, measure=measure),
            "number",
        ),
        Column("95% interval", partial(interval_text, measure=measure), "number"),
        Column("On these scenarios", partial(_narrow_interval_text, measure=measure), "number"),
        column("Adjusted p", "p_adjusted", p_value, "number"),
        column("Finding", "finding"),
        Column("Pairs left out", _lost),
    ]
    worst_first = decided(rows, "regression")
    policies = dict.fromkeys(row["policy"] for row in (*worst_first, *rows))
    plotted, unplotted = [], 0
    for policy in policies:  # A share of rows each, so that the worst policy can't fill the plot.
        own = [row for row in rows if row["policy"] == policy]
        telling, hidden = telling_rows(own, max(MOST_ROWS // len(policies), 3))
        if hidden or len(telling) > MOST_IN_ORDER:
            telling.sort(key=lambda row: (not is_pooled(row), gain(row)))
        plotted += [flat(row) for row in telling]
        unplotted += hidden
    keys = ("low", "high", "these_scenarios_low", "these_scenarios_high")
    reach = [0, limit or 0, *(row[end] or 0 for row in plotted for end in keys)]
    if of_success or not any(reach):
        reach += [-0.01, 0.01]
    table = Table(name if of_success else f"{name}_{measure}", columns, list(map(flat, rows)))
    ticks = round_ticks(min(reach), max(reach), 5 if of_success else 4)
    return Forest(table, rows, plotted, unplotted, ticks, measure, reference, limit)


def finding_word(row: Record) -> str:
    if row["interval"] is None:
        return "no valid pair"
    if row["verdict"] != "undecided":
        return "worse" if row["verdict"] == "regression" else "better"
    return why_undecided(row).replace("units", "starts")


def interval_text(row: Record, measure: str) -> str:
    return NOTHING if row["low"] is None else span([row["low"], row["high"]], measure)


def _narrow_interval_text(row: Record, measure: str) -> str:
    low, high = row["these_scenarios_low"], row["these_scenarios_high"]
    return "" if low is None else span([low, high], measure)


def _lost(row: Record) -> str:
    causes = ("error", "never_fired", "no_effect", "unpaired")
    return left_out({key: row[key] for key in causes}, row["lacking"])
