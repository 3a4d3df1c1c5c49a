"""robustness.json in plain text, laid out as RoboTwin 2.0-Plus's table."""

from collections.abc import Iterator
from itertools import groupby

from jostle.analysis.phrases import listed, points
from jostle.analysis.robustness import TOTAL
from jostle.errors import counted
from jostle.report.labels import Record, shortened
from jostle.report.terminal import print_table

_LABEL_WIDTH = 24


def robustness_rows(document: Record) -> list[Record]:
    """The table's rows, policy by policy: one for each set, and then those that pool sets."""
    rows = [
        {"set": table["set"], "pooled": key == "pooled", **row}
        for key in ("tables", "pooled")
        for table in document.get(key, [])
        for row in table["rows"]
    ]
    policies = list(dict.fromkeys(row["policy"] for row in rows))
    return sorted(rows, key=lambda row: policies.index(row["policy"]))


def print_robustness(document: Record) -> None:
    """Print one table for all of the study's suites."""
    if not (rows := robustness_rows(document)):
        return
    columns = [c for c in document["columns"] if any(row["cells"][c] for row in rows)]
    several = len(document["tables"]) > 1
    where = "" if several else f" in {shortened(rows[0]['set'], _LABEL_WIDTH)}"
    lines = [[f"Success{where}, %", *columns]]
    for policy, its_rows in groupby(rows, key=lambda row: row["policy"]):
        name = shortened(policy, _LABEL_WIDTH)
        lines += [[name]] * several
        for row in its_rows:
            label = f"  {shortened(row['set'], _LABEL_WIDTH)}" if several else name
            rates, *details = _lines([row["cells"][column] or {} for column in columns])
            lines.append([label, *rates])
            lines += (["  " * (1 + several) + what, *cells] for what, *cells in details)
    print_table(lines, right=range(1, len(columns) + 1))
    for note in robustness_notes(document):
        print(note)
    print()


def _lines(cells: list[Record]) -> Iterator[list[str]]:
    """A row's rates, and then each line of details with its label."""
    yield list(map(_rate, cells))
    intervals = [cell.get("interval") for cell in cells]
    yield ["95% interval", *(f"{100 * i[0]:.0f}-{100 * i[1]:.0f}" if i else "" for i in intervals)]
    if any(drops := [cell.get("drop") for cell in cells]):
        yield ["against Original", *(points(d["difference"]) if d else "" for d in drops)]
    if any(errors := [cell.get("errors", "") for cell in cells]):
        yield ["errors", *map(str, errors)]


def _rate(cell: Record) -> str:
    if not cell:
        return ""
    return "none" if cell["rate"] is None else f"{100 * cell['rate']:.1f}"


def robustness_notes(document: Record) -> Iterator[str]:
    """Caveats on the table, such as excluded episodes and tasks without a valid one."""
    for table in document["tables"]:
        in_set = f" in {table['set']}" if len(document["tables"]) > 1 else ""
        for row in table["rows"]:
            yield from _notes(row["policy"] + in_set, row["cells"])


def _notes(name: str, cells: Record) -> Iterator[str]:
    for column, cell in cells.items():
        if cell is None or column == TOTAL:
            continue
        where = f"{name}, {column}:"
        if unperturbed := cell["never_fired"] + cell["no_effect"]:
            yield f"{where} left out {counted(unperturbed, 'episode')} that nothing perturbed."
        if raised := cell.get("exceptions"):
            yield f"{where} {counted(raised, 'exception')} counted as failed (`on_error: fail`)."
        if cell["missing_tasks"] and cell["rate"] is not None:
            tasks = listed(cell["missing_tasks"])
            yield f"{where} no valid episode of {tasks}, so the mean is over the other tasks."
