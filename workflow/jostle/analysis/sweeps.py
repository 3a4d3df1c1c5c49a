"""Finding the sweeps in a table of episodes, and naming them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from jostle.analysis.episodes import Column, Episodes, combine, grouped
from jostle.analysis.inference.estimate import Array


class Sweeps:
    """The episodes that have a level, by perturbation, swept argument and other arguments."""

    def __init__(self, episodes: Episodes) -> None:
        self.level: Array = episodes.table["level"].to_numpy()
        self.set, self.axis, self.perturbation, self.fixed = (
            Column(episodes.table[name]) for name in ("set", "axis", "perturbation", "fixed")
        )

    def among(self, rows: Array) -> Iterator[Array]:
        """The rows of each sweep."""
        rows = rows[~np.isnan(self.level[rows])]
        columns = (self.perturbation, self.axis, self.fixed)
        return grouped(combine(*(column.codes[rows] for column in columns)), rows)

    def describe(self, rows: Array) -> dict[str, Any]:
        """The keys that identify one sweep in compare.json and curves.json."""
        return {
            "sets": [name for name in self.set.among(rows) if name],
            "perturbation": self.perturbation.at(rows[0]) or None,
            "axis": self.axis.at(rows[0]),
            "fixed": json.loads(self.fixed.at(rows[0]) or "{}"),
        }


def sweep_titles(sweeps: Sequence[Mapping[str, Any]]) -> list[str]:
    """Each described sweep's sets, and whichever arguments tell it from others of that name."""
    names = [", ".join(sweep["sets"]) or sweep["perturbation"] or sweep["axis"] for sweep in sweeps]
    titles = []
    for name, sweep in zip(names, sweeps, strict=True):
        namesakes = [other for label, other in zip(names, sweeps, strict=True) if label == name]
        details = [
            f"{key}={json.dumps(value, ensure_ascii=False)}"
            for key, value in sweep["fixed"].items()
            if any(other["fixed"].get(key) != value for other in namesakes)
        ]
        if any(other["perturbation"] != sweep["perturbation"] for other in namesakes):
            details.insert(0, sweep["perturbation"])
        titles.append(f"{name} ({', '.join(details)})" if details else name)
    return titles
