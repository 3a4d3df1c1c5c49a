"""robustness.json in plain text, laid out as RoboTwin 2.0-Plus's table."""

from collections.abc import Iterator

from jostle.analysis.phrases import listed, points
from jostle.analysis.robustness import TOTAL
from jostle.errors import counted
from jostle.report.labels import Record, shortened
from jostle.report.terminal import print_table

_LABEL_WIDTH = 24


def print_robustness(document: Record) -> None:
    """Print a table for each suite in the study."""
    for table in document["tables"]:
        rows = table["rows"]
        columns = [c for c in document["columns"] if any(row["cells"][c] for row in rows)]
        lines = [[f"Success in {shortened(table['set'], _LABEL_WIDTH)}, %", *columns]]
        for row in rows:
            lines += _lines(row["policy"], [row["cells"][column] or {} for column in columns])
        print_table(lines, right=range(1, len(columns) + 1))
        for row in rows:
            for note in robustness_notes(row):
                print(note)
        print()


def _lines(policy: str, cells: list[Record]) -> Iterator[list[str]]:
    yield [shortened(policy, _LABEL_WIDTH), *map(_rate, cells)]
    intervals = [cell.get("interval") for cell in cells]
    yield [
        "  95% interval",
        *(f"{100 * i[0]:.0f}-{100 * i[1]:.0f}" if i else "" for i in intervals),
    ]
    if any(drops := [cell.get("drop") for cell in cells]):
        yield ["  against Original", *(points(d["difference"]) if d else "" for d in drops)]
    if any(errors := [cell.get("errors", "") for cell in cells]):
        yield ["  errors", *map(str, errors)]


def _rate(cell: Record) -> str:
    if not cell:
        return ""
    return "none" if cell["rate"] is None else f"{100 * cell['rate']:.1f}"


def robustness_notes(row: Record) -> Iterator[str]:
    """Caveats on one policy's row, such as excluded episodes and tasks without a valid one."""
    for column, cell in row["cells"].items():
        if cell is None or column == TOTAL:
            continue
        where = f"{row['policy']}, {column}:"
        if unperturbed := cell["never_fired"] + cell["no_effect"]:
            yield f"{where} left out {counted(unperturbed, 'episode')} that nothing perturbed."
        if raised := cell.get("exceptions"):
            yield f"{where} {counted(raised, 'exception')} counted as failed (`on_error: fail`)."
        if cell["missing_tasks"] and cell["rate"] is not None:
            tasks = listed(cell["missing_tasks"])
            yield f"{where} no valid episode of {tasks}, so the mean is over the other tasks."
