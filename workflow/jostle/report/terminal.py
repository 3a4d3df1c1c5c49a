"""compare.json and curves.json as short tables in plain text, fit to paste anywhere."""

import sys
from collections.abc import Sequence

from rich.cells import cell_len

from jostle.analysis.phrases import left_out, p_value, points, span
from jostle.analysis.sweeps import sweep_titles
from jostle.errors import counted
from jostle.report.labels import (
    Record,
    breaking_point_text,
    compared_rows,
    row_labels,
    scope,
    shift_finding,
    shift_text,
    shortened,
    telling_rows,
    why_undecided,
)

MOST_ROWS = 10
MOST_CURVES = 20
_LABEL_WIDTH = 32


def print_comparison(document: Record) -> None:
    """Print compare.json's tables, notes and summary. Refusals go to standard error."""
    _print_rows(document["drops"], "Drops from clean", "clean", "drop")
    _print_rows(compared_rows(document), f"Against {document['baseline']}", "baseline", "")
    _print_shifts(document["breaking_points"])
    for policy in document["policies"]:
        if lost := left_out(policy["excluded"]):
            _say(f"Episodes of {policy['policy']} left out: {lost}.")
    for note in document["notes"]:
        _say(note)
    if document["notes"] or any(any(each["excluded"].values()) for each in document["policies"]):
        _say()
    if document["refusals"] and len(document["policies"]) > 1:
        sys.stdout.flush()
        for refusal in document["refusals"]:
            print(f"No verdict. {refusal}", file=sys.stderr)
    else:
        _say(document["summary"])


def _print_rows(rows: Sequence[Record], title: str, reference: str, worse: str) -> None:
    shown, hidden = telling_rows(rows, MOST_ROWS)
    if not shown:
        return
    size = "pairs" if all(row["paired"] for row in shown) else "n"
    intervals = {"interval": "95% interval"}
    if any(row["interval_on_these_scenarios"] for row in shown):
        intervals["interval_on_these_scenarios"] = "on these scenarios"
    lines = [[title, size, reference, "policy", "points", *intervals.values(), "adj. p", ""]]
    for index, (row, label) in enumerate(zip(shown, row_labels(shown, _LABEL_WIDTH), strict=True)):
        if not index or row["policy"] != shown[index - 1]["policy"]:
            lines.append([shortened(row["policy"], _LABEL_WIDTH)])
        cells = [f"  {label}"]
        cells.append(f"{row['pairs' if row['paired'] else 'units']:,}")
        if row["interval"] is None:
            lines.append([*cells, *[""] * (len(intervals) + 4), "no valid pair"])
            continue
        cells += [f"{row['baseline_rate']:.1%}", f"{row['rate']:.1%}", points(row["difference"])]
        cells += [span(row[key]) if row[key] else "" for key in intervals]
        lines.append([*cells, p_value(row["p_adjusted"]), _verdict(row, worse)])
    print_table(lines, right=range(1, len(intervals) + 6))
    if hidden:
        _say(f"  and {counted(hidden, 'more row')}; --json has them all")
    _say()


def _verdict(row: Record, worse: str) -> str:
    verdict = str(row["verdict"])
    if verdict != "undecided":
        return ((verdict == "regression" and worse) or verdict) + scope(row)
    return why_undecided(row)


def _print_shifts(shifts: Sequence[Record]) -> None:
    """Print how each policy's breaking points differ from the baseline's, where both have one."""
    located = [shift for shift in shifts if shift["interval"]]
    if not located:
        return
    lines = [["Breaking points", "", "baseline", "policy", "difference (95% interval)", ""]]
    lines += [
        [
            *(shortened(shift[key], _LABEL_WIDTH) for key in ("sweep", "policy")),
            *(f"{shift[key]:.3g}" for key in ("baseline_level", "level")),
            shift_text(shift),
            shift_finding(shift),
        ]
        for shift in located[:MOST_ROWS]
    ]
    print_table(lines, right=range(2, 5))
    if hidden := len(located[MOST_ROWS:]):
        _say(f"and {counted(hidden, 'more row')}; --json has them all")
    _say()


def print_curves(document: Record) -> None:
    """Print a line for each curve that pools its tasks."""
    curves = [curve for curve in document["curves"] if curve["task"] is None][:MOST_CURVES]
    if not curves:
        return
    lines = [["Curves", "policy", "clean", "levels", "success", "breaking point (95% interval)"]]
    remarks = list(document["notes"])
    for title, curve in zip(sweep_titles(curves), curves, strict=True):
        swept = [point for point in curve["points"] if point["level"] is not None]
        clean = [point for point in curve["points"] if point["level"] is None]
        ends = [swept[0], swept[-1]][:: -1 if curve["harm"] == "falls" else 1]
        lines.append(
            [
                shortened(title, _LABEL_WIDTH),
                shortened(curve["policy"], _LABEL_WIDTH),
                _rate(clean[0]) if clean else "",
                f"{curve['axis']} " + " to ".join(f"{point['level']:g}" for point in ends),
                " to ".join(map(_rate, ends)),
                breaking_point_text(curve),
            ]
        )
        said = [curve["reason"], *curve["notes"]]
        if lost := sum(point["excluded"] for point in curve["points"]):
            said.append(f"Left out as not valid: {counted(lost, 'episode')}.")
        if any(said):
            remarks.append(f"{title}, {curve['policy']}: {' '.join(filter(None, said))}")
    print_table(lines, right=range(2, 3))
    if hidden := len(document["curves"]) - len(curves):
        _say(f"and {counted(hidden, 'more curve')}, by task too; --json has them all")
    if remarks:
        _say("\n".join(["", *remarks]))


def _rate(point: Record) -> str:
    return "none" if point["rate"] is None else f"{point['rate']:.0%}"


def print_table(lines: Sequence[Sequence[str]], right: range) -> None:
    """Print aligned columns, never wrapped or cut, so that a log holds every digit."""
    widths = [
        max(cell_len(line[place]) for line in lines if place < len(line))
        for place in range(len(lines[0]))
    ]
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=False)]
        cells = [
            gaps[place] + cell if place in right else cell + gaps[place]
            for place, cell in enumerate(line)
        ]
        _say("  ".join(cells).rstrip())


def _say(text: str = "") -> None:
    """Print a line, replacing the letters that the terminal can't encode."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))
