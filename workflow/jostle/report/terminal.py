"""compare.json and curves.json as short tables in plain text, fit to paste anywhere."""

import sys
from collections.abc import Sequence

from rich.cells import cell_len

from jostle.analysis.measures import SUCCESS
from jostle.analysis.phrases import average, left_out, number, p_value, points, span
from jostle.errors import counted
from jostle.report.labels import (
    Record,
    averages,
    breaking_point_text,
    compared_rows,
    curve_titles,
    drop_rows,
    measure_of,
    measures_in,
    row_labels,
    scope,
    shift_finding,
    shift_text,
    shortened,
    swept_points,
    telling_rows,
    title_of,
    why_undecided,
)

MOST_ROWS = 10
MOST_ROWS_OUTSIDE_THE_GATE = 2
MOST_CURVES = 20
MOST_POINTS = 12
_LABEL_WIDTH = 32


def print_comparison(document: Record) -> None:
    """Print compare.json's tables, notes and summary. Refusals go to standard error."""
    for measure in document["gate"]:
        _print_rows(drop_rows(document, measure), "Drops from clean", "clean", "drop")
    for measure in measures_in(document):
        rows, title = compared_rows(document, measure), f"Against {document['baseline']}"
        if measure in document["gate"]:
            _print_rows(rows, title, "baseline", "")
        elif any(row["verdict"] != "undecided" for row in rows):
            _print_rows(rows, "Not gated", "baseline", "", MOST_ROWS_OUTSIDE_THE_GATE)
    _print_shifts(document["breaking_points"])
    for policy in document["policies"]:
        if lost := left_out(policy["excluded"]):
            say(f"Episodes of {policy['policy']} left out: {lost}.")
    for note in document["notes"]:
        say(note)
    if document["notes"] or any(any(each["excluded"].values()) for each in document["policies"]):
        say()
    if document["refusals"] and len(document["policies"]) > 1:
        sys.stdout.flush()
        for refusal in document["refusals"]:
            print(f"No verdict. {refusal}", file=sys.stderr)
    else:
        say(document["summary"])


def _print_rows(
    rows: Sequence[Record], title: str, reference: str, worse: str, most: int = MOST_ROWS
) -> None:
    shown, hidden = telling_rows(rows, most)
    if not shown:
        return
    measure, change = measure_of(shown[0]), "points"
    if measure != SUCCESS:
        title, change = f"{title}: {shortened(title_of(shown[0]), _LABEL_WIDTH)}", "difference"
    size = "pairs" if all(row["paired"] for row in shown) else "n"
    intervals = {"interval": "95% interval"}
    if any(row["interval_on_these_scenarios"] for row in shown):
        intervals["interval_on_these_scenarios"] = "on these scenarios"
    lines = [[title, size, reference, "policy", change, *intervals.values(), "adj. p", ""]]
    for index, (row, label) in enumerate(zip(shown, row_labels(shown, _LABEL_WIDTH), strict=True)):
        if not index or row["policy"] != shown[index - 1]["policy"]:
            lines.append([shortened(row["policy"], _LABEL_WIDTH)])
        cells = [f"  {label}"]
        cells.append(f"{row['pairs' if row['paired'] else 'units']:,}")
        if row["interval"] is None:
            lines.append([*cells, *[""] * (len(intervals) + 4), "no valid pair"])
            continue
        cells += [average(value, measure) for value in averages(row)]
        cells.append(points(row["difference"], measure))
        cells += [span(row[key], measure) if row[key] else "" for key in intervals]
        lacking = f" ({left_out({}, row['lacking'])})" if row["lacking"] else ""
        lines.append([*cells, p_value(row["p_adjusted"]), _verdict(row, worse) + lacking])
    print_table(lines, right=range(1, len(intervals) + 6))
    if hidden:
        say(f"  and {counted(hidden, 'more row')}; --json has them all")
    say()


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
        say(f"and {counted(hidden, 'more row')}; --json has them all")
    say()


def print_curves(document: Record) -> None:
    """Print a line for each curve of success that pools its tasks, and a measure's every point."""
    curves = [curve for curve in document["curves"] if curve["task"] is None][:MOST_CURVES]
    titled = list(zip(curve_titles(curves), curves, strict=True))
    _print_breaking_points([each for each in titled if measure_of(each[1]) == SUCCESS])
    _print_means([each for each in titled if measure_of(each[1]) != SUCCESS])
    if hidden := len(document["curves"]) - len(curves):
        say(f"and {counted(hidden, 'more curve')}, by task too; --json has them all")
    remarks = list(document["notes"]) if curves else []
    for title, curve in titled:
        said = [curve["reason"], *curve["notes"]]
        for key, cause in (("excluded", "as not valid"), ("lacking", "without a value")):
            if lost := sum(point[key] for point in curve["points"]):
                said.append(f"Left out {cause}: {counted(lost, 'episode')}.")
        if any(said):
            remarks.append(f"{title}, {curve['policy']}: {' '.join(filter(None, said))}")
    if remarks:
        say("\n".join(["", *remarks]))


def _print_breaking_points(curves: Sequence[tuple[str, Record]]) -> None:
    if not curves:
        return
    lines = [["Curves", "policy", "clean", "levels", "success", "breaking point (95% interval)"]]
    for title, curve in curves:
        swept = swept_points(curve)
        clean = [point for point in curve["points"] if point["level"] is None]
        ends = [swept[0], swept[-1]]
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
    print_table(lines, right=range(2, 3))


def _print_means(curves: Sequence[tuple[str, Record]]) -> None:
    if not curves:
        return
    lines = [["Curves", "policy", "level", "episodes", "mean", "95% interval"]]
    for title, curve in curves:
        names = [shortened(title, 2 * _LABEL_WIDTH), shortened(curve["policy"], _LABEL_WIDTH)]
        for point in curve["points"][:MOST_POINTS]:
            level = "clean" if point["level"] is None else f"{curve['axis']} {point['level']:g}"
            mean = "none" if point["mean"] is None else number(point["mean"])
            interval = " to ".join(map(number, point["interval"] or ()))
            lines.append([*names, level, f"{point['episodes']:,}", mean, interval])
            names = ["", ""]
        if hidden := len(curve["points"][MOST_POINTS:]):
            lines.append([*names, f"and {hidden:,} more"])
    print_table(lines, right=range(3, 6))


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
        say("  ".join(cells).rstrip())


def say(text: str = "") -> None:
    """Print a line, replacing the letters that the terminal can't encode."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))
