"""Grids of success: tasks against conditions, and one swept argument against another."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

import pyarrow.compute as pc

from jostle.analysis.measures import RETURN, SUCCESS
from jostle.report.evidence import Evidence
from jostle.report.grouping import grouped
from jostle.report.labels import Record
from jostle.report.table import Table, column, count_column, number, rate_column

MOST_ROWS, MOST_COLUMNS, MOST_CELLS = 130, 40, 8_000
_SWEPT = re.compile(r"([^\s=,]+)=([^=]+),([^\s=,]+)=([^=]+)")
"""What follows a set's name in a condition with two swept arguments."""


@dataclass(frozen=True)
class HeatMap:
    policy: str
    title: str
    row_name: str
    column_name: str
    rows: list[str]
    columns: list[str]
    cells: dict[tuple[str, str], Record]
    """By row and column: a group of `_groups`."""
    measure: str = SUCCESS
    best: float = 1
    worst: float = 0
    """The means that get the lightest and the darkest shade."""
    undrawn: int = 0

    def text(self, cell: Record) -> str:
        return f"{100 * cell['mean']:.0f}" if self.measure == SUCCESS else number(cell["mean"])

    def lost_many(self, cell: Record) -> bool:
        return bool(0 < 10 * cell["valid"] <= 9 * cell["episodes"])

    @property
    def has_losses(self) -> bool:
        return any(map(self.lost_many, self.cells.values()))

    def shade(self, cell: Record) -> float:
        return round(float((self.best - cell["mean"]) / (self.best - self.worst or 1)), 2)


def _groups(run: Evidence, keys: list[str], measure: str) -> list[Record]:
    """The mean of a measure over each group's valid episodes, and how many of all those are."""
    episodes = run.episodes.filter(~pc.field("searched"))
    values = pc.if_else(pc.equal(episodes["status"], "ok"), episodes[measure], None)
    episodes = episodes.select(keys).append_column("value", values)
    return grouped(episodes, keys, mean=("value", "mean"), valid=("value", "count"))


def by_task_and_condition(run: Evidence) -> Table:
    """It is empty unless there are several of each."""
    several = all(len(run.episodes[key].unique()) > 1 for key in ("task", "condition"))
    keys = ["policy", "task", "condition"]
    rows = [
        {key: row[key] for key in keys}
        | {
            "episodes": row["valid"],
            "left_out": row["episodes"] - row["valid"],
            "rate": row["mean"],
        }
        for row in (_groups(run, keys, SUCCESS) if several else ())
    ]
    columns = [
        *(column(key.capitalize(), key) for key in keys),
        count_column("Episodes", "episodes"),
        count_column("Left out", "left_out"),
        rate_column("Success", "rate"),
    ]
    judged = any(row["episodes"] for row in rows)
    return Table("success_by_task_and_condition", columns, rows if judged else [])


def of_tasks(table: Table) -> list[HeatMap]:
    """A map for each policy, with its weakest task on top. The weakest of all comes first."""
    of_policy: dict[str, dict[tuple[str, str], Record]] = defaultdict(dict)
    for row in table.rows:
        cell = {"mean": row["rate"], "valid": row["episodes"]}
        cell["episodes"] = row["episodes"] + row["left_out"]
        of_policy[row["policy"]][row["task"], row["condition"]] = cell
    maps = []
    for policy, cells in of_policy.items():
        tasks, conditions = _means(cells, 0), _means(cells, 1)
        rows = sorted(tasks, key=tasks.__getitem__)[:MOST_ROWS]
        hardest = sorted(conditions, key=lambda c: (c != "clean", conditions[c]))[:MOST_COLUMNS]
        columns = [condition for condition in conditions if condition in hardest]
        undrawn = sum(task not in rows or condition not in columns for task, condition in cells)
        drawn = HeatMap(policy, "", "Task", "", rows, columns, cells, undrawn=undrawn)
        maps.append((tasks[rows[0]], drawn))
    return [drawn for _, drawn in sorted(maps, key=lambda each: each[0])]


def _means(cells: dict[tuple[str, str], Record], side: int) -> dict[str, float]:
    """The mean rate of each row, or each column. One with no valid episode counts as the best."""
    rates: dict[str, list[float]] = defaultdict(list)
    for key, cell in cells.items():
        rates[key[side]] += [cell["mean"]] if cell["valid"] else []
    return {name: fmean(own or [1]) for name, own in rates.items()}


def of_sweeps(run: Evidence) -> Iterator[HeatMap]:
    """A map for each policy and each set that sweeps two arguments, over all its tasks."""
    for measure in (SUCCESS, RETURN):
        grids: dict[tuple[str, ...], dict[str, dict[tuple[str, str], Record]]] = {}
        for row in _groups(run, ["set", "condition", "policy"], measure):
            if swept := _SWEPT.fullmatch(row["condition"].removeprefix(f"{row['set']}/")):
                grid = grids.setdefault((row["set"], swept[1], swept[3]), defaultdict(dict))
                grid[row["policy"]][swept[2], swept[4]] = row
        for (title, *names), grid in grids.items():
            cells = [cell for own in grid.values() for cell in own.values() if cell["valid"]]
            judged = run.episodes.filter(pc.field("set") == title)[SUCCESS].drop_null()
            if not cells or (measure == RETURN and len(judged)):
                continue
            means = [0, 1] if measure == SUCCESS else [cell["mean"] for cell in cells]
            for policy, own in grid.items():
                rows, columns = (list(dict.fromkeys(side)) for side in zip(*own, strict=True))
                yield HeatMap(
                    policy,
                    title,
                    names[0],
                    names[1],
                    rows,
                    columns,
                    own,
                    measure,
                    max(means),
                    min(means),
                )


def within_limit(maps: list[HeatMap]) -> list[HeatMap]:
    """The first maps, up to the number of cells that a browser still shows at once."""
    room = MOST_CELLS
    return [each for each in maps if (room := room - len(each.rows) * len(each.columns)) >= 0]
