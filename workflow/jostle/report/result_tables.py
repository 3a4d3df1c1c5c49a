"""Success, curves, the robustness table and sensitivity, as tables."""

from collections.abc import Iterator
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from jostle.analysis.exceptions import is_exception
from jostle.analysis.measures import STEPS
from jostle.analysis.phrases import p_value
from jostle.analysis.robustness import COLUMNS
from jostle.report.evidence import Evidence
from jostle.report.grouping import grouped, with_status
from jostle.report.labels import Record, breaking_point_text, level_text, shift_finding, shift_text
from jostle.report.robustness_terminal import robustness_rows
from jostle.report.table import (
    NOTHING,
    Column,
    Table,
    column,
    count_column,
    ends,
    number,
    rate_column,
)


@lru_cache(maxsize=2)  # The page and the summary both ask.
def success(run: Evidence, by: str) -> Table:
    """Success rates by `task` or `condition`, without searches, whose levels follow outcomes."""
    episodes = run.pooled if by == "task" else run.episodes
    valid = with_status(
        episodes.filter(~pc.field("searched") & pc.field("success").is_valid()), "ok"
    )
    rows = grouped(
        valid.append_column("exception", pa.array(is_exception(valid))),
        [by, "policy"],
        successes=("success", "sum"),
        rate=("success", "mean"),
        exceptions=("exception", "sum"),
    )
    columns = [
        column(by.capitalize(), by),
        column("Policy", "policy"),
        count_column("Episodes", "episodes"),
        count_column("Successes", "successes"),
        rate_column("Success", "rate"),
        count_column("Exceptions", "exceptions"),
    ]
    return Table(f"success_by_{by}", columns, rows)


def breaking_points(run: Evidence) -> Table:
    rows = []
    for title, curve in run.success_curves:
        found = curve["breaking_point"] or {"level": None, "interval": curve["bound"]}
        clean = [point["rate"] for point in curve["points"] if point["level"] is None]
        rows.append(
            {"sweep": title}
            | {key: curve[key] for key in ("policy", "task", "axis")}
            | {"clean_rate": next(iter(clean), None), "level": found["level"]}
            | ends(found["interval"])
            | {"breaking_point": breaking_point_text(curve)}
            | {"remarks": " ".join(filter(None, [curve["reason"], *curve["notes"]])) or None}
        )
    columns = [
        *_curve_columns(rows),
        column("Level", "axis", kind="minor"),
        rate_column("Clean", "clean_rate", "minor"),
        column("Breaking point (95% interval)", "breaking_point"),
        Column("Remarks", lambda row: row["remarks"] or "", "prose"),
    ]
    return Table("breaking_points", columns, rows)


def breaking_point_differences(run: Evidence) -> Table:
    """Each policy's breaking points against the baseline's, where both have one."""
    keys = ("sweep", "policy", "axis", "baseline_level", "level", "difference")
    rows = [
        {key: shift[key] for key in keys}
        | ends(shift["interval"])
        | {"text": shift_text(shift), "finding": shift_finding(shift)}
        for shift in run.compare["breaking_points"]
        if shift["interval"]
    ]
    columns = [
        column("Sweep", "sweep"),
        column("Policy", "policy"),
        column("Baseline’s", "baseline_level", "{:.3g}".format, "number minor"),
        column("Its own", "level", "{:.3g}".format, "number minor"),
        column("Difference (95% interval)", "text"),
        column("Finding", "finding"),
    ]
    return Table("breaking_point_differences", columns, rows)


def curve_points(run: Evidence) -> Table:
    rows = [
        {"sweep": title}
        | {key: curve[key] for key in ("policy", "task", "axis")}
        | {key: point[key] for key in ("level", "episodes", "successes", "excluded", "rate")}
        | ends(point["interval"])
        for title, curve in run.success_curves
        for point in curve["points"]
    ]
    columns = [
        *_curve_columns(rows),
        Column("Level", level_text),
        count_column("Episodes", "episodes"),
        count_column("Left out", "excluded"),
        rate_column("Success", "rate"),
        Column("95% interval", _rate_interval, "number"),
    ]
    return Table("curve_points", columns, rows)


def curve_means(run: Evidence) -> Table:
    """The points of the curves that show another measure than success."""
    rows = [
        {"sweep": title}
        | {key: curve[key] for key in ("measure", "policy", "task", "axis")}
        | {key: point[key] for key in ("level", "episodes", "excluded", "lacking", "mean")}
        | ends(point["interval"])
        for title, curve in run.mean_curves
        for point in curve["points"]
    ]
    columns = [
        *_curve_columns(rows),
        Column("Level", level_text),
        count_column("Episodes", "episodes"),
        Column("Left out", lambda row: f"{row['excluded'] + row['lacking']:,}", "number"),
        column("Mean", "mean", number, "number"),
        Column("95% interval", _mean_interval, "number"),
    ]
    return Table("curve_means", columns, rows)


def means(run: Evidence) -> Table:
    """Each measure's mean by condition and policy, over the valid episodes that have it."""
    valid = with_status(run.episodes.filter(~pc.field("searched")), "ok")
    names = [name for name in run.measures if name != STEPS and valid[name].null_count < len(valid)]
    headings = {name: name for name in names} | {STEPS: STEPS}
    if any(
        row["among_successes"] for row in run.compare["measures"] + run.compare["measure_drops"]
    ):
        steps = pc.if_else(pc.and_(valid["success"], valid["ends_at_success"]), valid[STEPS], None)
        valid = valid.set_column(valid.column_names.index(STEPS), STEPS, steps)
        headings[STEPS] = "steps to succeed"
    rows = grouped(valid, ["condition", "policy"], **{f"mean_{n}": (n, "mean") for n in headings})
    columns = [
        column("Condition", "condition"),
        column("Policy", "policy"),
        count_column("Episodes", "episodes", "minor"),
        *(column(text, f"mean_{name}", number, "number") for name, text in headings.items()),
    ]
    return Table(
        "means_by_condition",
        columns,
        rows if names or run.compare["measures"] or run.compare["measure_drops"] else [],
    )


def _mean_interval(row: Record) -> str:
    return NOTHING if row["low"] is None else f"{number(row['low'])} to {number(row['high'])}"


def _curve_columns(rows: list[Record]) -> Iterator[Column]:
    yield column("Sweep", "sweep")
    yield column("Policy", "policy")
    if any(row["task"] for row in rows):
        yield Column("Task", lambda row: row["task"] or "all")


def _rate_interval(row: Record) -> str:
    return NOTHING if row["low"] is None else f"{row['low']:.1%} to {row['high']:.1%}"


def robustness(run: Evidence) -> Table:
    """The suite's table as RoboTwin 2.0-Plus has it, with a row for each policy and set."""
    lines = robustness_rows(run.robustness or {})
    names = [name for name in COLUMNS if any(line["cells"][name] for line in lines)]
    rows = []
    for line in lines:
        row = {"set": line["set"], "policy": line["policy"]}
        for name in names:
            cell = line["cells"][name] or {}
            row |= {name: cell.get("rate"), **ends(cell.get("interval"), f"{name}_")}
            row[f"{name}_drop"] = (cell.get("drop") or {}).get("difference")
        for name in names:
            drop = (line["cells"][name] or {}).get("drop") or {}
            row |= ends(drop.get("interval"), f"{name}_drop_")
        rows.append(row | {"pooled": line["pooled"]})
    columns = [column("Policy", "policy")]
    columns += [column("Set", "set")] if len({row["set"] for row in rows}) > 1 else []
    return Table("robustness", [*columns, *map(_branch_column, names)], rows)


def _branch_column(name: str) -> Column:
    """Percentages. LaTeX stacks the interval's ends behind each, so that nine fit a page."""

    def latex(row: Record) -> str:
        if row[name] is None:
            return "--"
        rate, low, high = (100 * row[name + end] for end in ("", "_low", "_high"))
        return f"{rate:.1f}$_{{{low:.0f}}}^{{{high:.0f}}}$"

    return column(name, name, lambda rate: f"{100 * rate:.1f}", "number")._replace(latex=latex)


def factors(run: Evidence) -> Table:
    """The factors of all fits, the most important first, since the page may show only the top."""
    rows = [
        {key: fit[key] for key in ("policy", "set", "task", "condition")}
        | {"factor": factor["name"], "episodes": fit["document"]["episodes"]}
        | {key: factor[key] for key in ("importance", "p_adjusted", "matters")}
        for fit in run.fits
        if fit["document"]
        for factor in fit["document"]["factors"]
    ]
    rows.sort(key=lambda row: (not row["matters"], -row["importance"]))
    columns = [
        column("Factor", "factor"),
        column("Policy", "policy"),
        Column("Set", lambda row: str(row["condition"] or row["set"])),
        column("Task", "task", kind="minor"),
        count_column("Episodes", "episodes", "minor"),
        column("Importance", "importance", "{:.2f}".format, "number"),
        column("Adjusted p", "p_adjusted", p_value, "number minor"),
        Column("Finding", lambda row: "matters" if row["matters"] else "no clear effect"),
    ]
    return Table("sensitivity", columns, rows)
