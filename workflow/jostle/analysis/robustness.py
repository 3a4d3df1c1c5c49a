"""The table of RoboTwin 2.0-Plus: a row per policy, a column per branch. Tasks weigh equally."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jostle.analysis.episodes import Column, combine, grouped, task_labels
from jostle.analysis.exceptions import is_exception
from jostle.analysis.inference.estimate import Array, normal_interval, rate_interval
from jostle.analysis.inference.paired import centre_and_error
from jostle.analysis.reading.standard import CLEAN

ORIGINAL, TOTAL = "Original", "Total"
BRANCHES = {
    "Camera": "demo_camera",
    "Robot": "demo_robot_state",
    "Language": "demo_language_plus",
    "Light": "demo_light",
    "Background": "demo_background_plus",
    "Noise": "demo_vision_noise",
    "Layout": "demo_objects_plus",
}
COLUMNS = [ORIGINAL, *BRANCHES, TOTAL]
EVERY_SET = "all"


def robustness(
    table: pa.Table, sets: Sequence[str], severities: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """robustness.json, from episodes.parquet's table and the names of the sets that are suites."""
    by_set = {
        name: episodes
        for name in sets
        if len(episodes := table.filter(pc.equal(table["set"], name))) and _is_judged(episodes)
    }
    tables = [{"set": name, "rows": _Suite(episodes).rows()} for name, episodes in by_set.items()]
    pooled = [
        {
            "set": EVERY_SET if names == list(sets) else " + ".join(names),
            "sets": names,
            "rows": rows,
        }
        for names, episodes in _pools(by_set, severities or {})
        if (rows := _Suite(episodes).rows())
    ]
    return {"format": 1, "columns": COLUMNS, "tables": tables, "pooled": pooled}


def _pools(
    by_set: Mapping[str, pa.Table], severities: Mapping[str, Any]
) -> Iterator[tuple[list[str], pa.Table]]:
    """The sets of each severity, with their episodes, if they are several and share no task."""
    for first in by_set:
        names = [name for name in by_set if severities.get(name) == severities.get(first)]
        if len(names) > 1 and names[0] == first:
            episodes = pa.concat_tables(by_set[name] for name in names)
            task = Column(task_labels(episodes)).codes
            if combine(task, Column(episodes["set"]).codes).max() == task.max():
                yield names, episodes


def _is_judged(episodes: pa.Table) -> bool:
    """Whether the episodes have success, without which the table would show rates of 0."""
    return not len(episodes.filter((pc.field("status") == "ok") & pc.field("success").is_null()))


class _Suite:
    """The episodes of one set, or of a pool of sets."""

    def __init__(self, table: pa.Table) -> None:
        self.policy, self.set = Column(table["policy"]), Column(table["set"])
        self.task = Column(task_labels(table) if len(self.set.names) > 1 else table["task"])
        self.status, condition = Column(table["status"]), Column(table["condition"])
        self.columns = {ORIGINAL: condition.equals(CLEAN)} | {
            column: np.any([condition.equals(f"{name}/{branch}") for name in self.set.names], 0)
            for column, branch in BRANCHES.items()
        }
        self.valid = self.status.equals("ok")
        self.is_exception = is_exception(table)
        self.success = table["success"].fill_null(False).to_numpy().astype(float)
        base = combine(self.task.codes, Column(table["base"]).codes)
        seed = Column(table["seed"].cast(pa.string())).codes
        self.start = combine(base, seed)
        # As in a comparison, a unit is a base, or a seed where the task has only one base.
        # Two scenes draw alike for a task of one name, so they share its seeds' units.
        bases = np.bincount(self.task.codes[np.unique(base, return_index=True)[1]])
        by_seed = -1 - combine(Column(table["task"]).codes, seed)
        self.unit = np.where(bases[self.task.codes] == 1, by_seed, base)
        if "start_digest" in table.column_names:  # A drop pairs only episodes that began alike.
            self.start = combine(self.start, Column(table["start_digest"].fill_null("")).codes)

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"policy": self.policy.at(rows[0]), "cells": cells}
            for rows in grouped(self.policy.codes, np.arange(len(self.valid)))
            if any((cells := self._cells(rows)).values())
        ]

    def _cells(self, rows: Array) -> dict[str, Any]:
        """None for a column that some set didn't run, and for Total unless all eight were."""
        parts = {column: rows[mask[rows]] for column, mask in self.columns.items()}
        for column, part in parts.items():
            if not self._has_every_set(part):
                parts[column] = part[:0]
        clean = parts[ORIGINAL][self.valid[parts[ORIGINAL]]]
        original = np.full(self.start.max() + 1, np.nan)
        original[self.start[clean]] = self.success[clean]
        cells = {
            column: self._cell([part], None if column == ORIGINAL else original)
            for column, part in parts.items()
        }
        return cells | {TOTAL: self._cell(list(parts.values()), original)}

    def _cell(self, parts: list[Array], original: Array | None) -> dict[str, Any] | None:
        """The mean of one or more columns. `original` is the clean outcome of each start."""
        if not all(map(len, parts)):
            return None
        rows = np.concatenate(parts)
        valid = [part[self.valid[part]] for part in parts]
        missing = {
            task
            for part, kept in zip(parts, valid, strict=True)
            for task in set(self.task.among(part)) - set(self.task.among(kept))
        }
        rate, interval = self._rate(valid) if all(map(self._has_every_set, valid)) else (None, None)
        return {
            "rate": rate,
            "interval": interval,
            "drop": None if original is None else self._drop(valid, original),
            "episodes": int(self.valid[rows].sum()),
            "exceptions": int(self.is_exception[rows].sum()),
            "errors": int(self.status.equals("error")[rows].sum()),
            "never_fired": int(self.status.equals("never_fired")[rows].sum()),
            "no_effect": int(self.status.equals("no_effect")[rows].sum()),
            "missing_tasks": sorted(missing),
        }

    def _has_every_set(self, rows: Array) -> bool:
        return self.set.among(rows) == self.set.names

    def _rate(self, parts: list[Array]) -> tuple[float, list[float]]:
        """Wilson's interval, for as many independent episodes as would be this precise."""
        rows, weights = np.concatenate(parts), self._weights(parts)
        rate = float(np.average(self.success[rows], weights=weights))
        centre, error = self._spread(rows, weights, 2 * self.success[rows] - 1)
        worth = min((1 - centre**2) / error**2, 1 / float(weights @ weights))
        return rate, list(rate_interval(rate * worth, worth))

    def _drop(self, parts: list[Array], original: Array) -> dict[str, Any] | None:
        parts = [part[~np.isnan(original[self.start[part]])] for part in parts]
        if not all(map(self._has_every_set, parts)):
            return None
        rows, weights = np.concatenate(parts), self._weights(parts)
        differences = self.success[rows] - original[self.start[rows]]
        difference = round(float(np.average(differences, weights=weights)), 12) + 0.0
        interval = normal_interval(difference, *self._spread(rows, weights, differences))
        return {"difference": difference, "interval": list(interval), "pairs": len(rows)}

    def _weights(self, parts: list[Array]) -> Array:
        """Of each row, so that the columns weigh equally, and the tasks within each."""
        weights = []
        for part in parts:
            _, task, sizes = np.unique(
                self.task.codes[part], return_inverse=True, return_counts=True
            )
            weights.append(1 / (len(parts) * len(sizes) * sizes[task]))
        return np.concatenate(weights)

    def _spread(self, rows: Array, weights: Array, values: Array) -> tuple[float, float]:
        """The shrunken mean of values from −1 to 1, and its standard error over the units."""
        unit = np.unique(self.unit[rows], return_inverse=True)[1]
        shares = np.bincount(unit, weights)
        means = np.bincount(unit, weights * values) / shares
        centre, error = centre_and_error(means, shares * len(shares))
        return float(centre), float(error)
