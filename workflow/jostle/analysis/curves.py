"""Success against level, with the level at which it has fallen to half."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from jostle.analysis.episodes import OK, Column, Episodes, combine, grouped
from jostle.analysis.inference.breaking_point import find_breaking_point
from jostle.analysis.inference.estimate import Array, rate_interval
from jostle.errors import counted

FORMAT = 1


@dataclass(frozen=True)
class Curves:
    curves: list[dict[str, Any]]

    def to_json(self) -> dict[str, Any]:
        """The content of curves.json."""
        return {"format": FORMAT, "curves": self.curves}


def curves(table: pa.Table) -> Curves:
    """A curve for each policy and swept perturbation: over all its tasks, and for each of them."""
    return Curves(list(_Sweeps(Episodes(table)).curves()))


class _Sweeps:
    def __init__(self, episodes: Episodes) -> None:
        self.episodes = episodes
        self.level: Array = episodes.table["level"].to_numpy()
        self.set, self.axis, self.perturbation, self.fixed = (
            Column(episodes.table[name]) for name in ("set", "axis", "perturbation", "fixed")
        )

    def curves(self) -> Iterator[dict[str, Any]]:
        episodes = self.episodes
        rows = np.flatnonzero(~np.isnan(self.level))
        columns = (self.perturbation, self.axis, self.fixed, episodes.policy)
        for sweep in grouped(combine(*(column.codes[rows] for column in columns)), rows):
            policy = episodes.policy.codes == episodes.policy.codes[sweep[0]]
            clean = episodes.once(np.flatnonzero(episodes.clean & policy))
            for part, notes in self._on_fixed_bases(sweep):
                if not self._is_swept(part):
                    continue
                top = clean[np.isin(episodes.base[clean], episodes.base[part])]
                if not len(top) and not episodes.own[part[0]]:
                    top = clean[np.isin(episodes.task.codes[clean], episodes.task.codes[part])]
                    notes += ["The clean episodes are of other scenarios."] if len(top) else []
                if drift := episodes.drift(np.concatenate([part, top])):
                    notes.append(f"Its episodes used different {drift}.")
                yield self._curve(part, top, None, notes)
                tasks = list(grouped(episodes.task.codes[part], part))
                for task in tasks if len(tasks) > 1 else ():
                    its_top = top[episodes.task.codes[top] == episodes.task.codes[task[0]]]
                    yield self._curve(task, its_top, episodes.task.at(task[0]), notes)

    def _is_swept(self, rows: Array) -> bool:
        named = f"{self.axis.at(rows[0])}="
        return len(np.unique(self.level[rows])) > 1 or any(
            named in condition for condition in self.episodes.condition.among(rows)
        )

    def _on_fixed_bases(self, rows: Array) -> Iterator[tuple[Array, list[str]]]:
        """Keep easy bases at one level and hard ones at the next from passing for a curve."""
        episodes = self.episodes
        by_levels = defaultdict(list)
        for base in grouped(episodes.base[rows], rows):
            # A search takes its bases in turn, so no base meets all of its levels.
            swept = self.level[base[~episodes.searched[base]]].tolist()
            by_levels[frozenset(swept or self.set.among(base))].append(base)
        parts = {levels: np.concatenate(bases) for levels, bases in by_levels.items()}
        if len(parts) == 1 or episodes.own[rows].all():
            yield from ((part, []) for part in parts.values())
            return
        # A user's table has no plan, so a gap in it is more likely a lost row than another sweep.
        complete = parts.get(frozenset(self.level[rows].tolist()), rows[:0])
        if 2 * len(complete) >= len(rows):
            lost = counted(len(rows) - len(complete), "episode")
            yield complete, [f"Left out: {lost} of scenarios that lack some levels."]
        else:
            yield rows, ["Its levels were run on different scenarios, which may shape the curve."]

    def _curve(
        self, rows: Array, clean: Array, task: str | None, notes: list[str]
    ) -> dict[str, Any]:
        episodes, first = self.episodes, rows[0]
        levels = grouped(np.unique(self.level[rows], return_inverse=True)[1], rows)
        points = [self._point(float(self.level[at[0]]), episodes.once(at)) for at in levels]
        top = self._point(None, clean)
        valid = [point for point in points if point["episodes"]]
        level, successes, played = (
            np.array([point[key] for point in valid]) for key in ("level", "successes", "episodes")
        )
        found = find_breaking_point(level, successes, played, top["successes"], top["episodes"])
        interval, located = list(found.interval), found.level is not None
        return {
            "policy": episodes.policy.at(first),
            "sets": [name for name in self.set.among(rows) if name],
            "task": task,
            "perturbation": self.perturbation.at(first) or None,
            "axis": self.axis.at(first),
            "fixed": json.loads(self.fixed.at(first) or "{}"),
            "searched": bool(episodes.searched[rows].any()),
            "points": [top, *points] if len(clean) else points,
            "harm": found.harm,
            "breaking_point": {"level": found.level, "interval": interval} if located else None,
            "bound": None if located or interval == [None, None] else interval,
            "reason": found.reason,
            "notes": notes,
        }

    def _point(self, level: float | None, rows: Array) -> dict[str, Any]:
        valid = rows[self.episodes.status[rows] == OK]
        successes = int(self.episodes.success[valid].sum())
        return {
            "level": level,
            "episodes": len(valid),
            "successes": successes,
            "excluded": len(rows) - len(valid),
            "rate": successes / len(valid) if len(valid) else None,
            "interval": list(rate_interval(successes, len(valid))) if len(valid) else None,
        }
