"""The standard table as arrays of integer codes, which is what makes a million episodes quick."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jostle.analysis import exceptions
from jostle.analysis.inference.estimate import Array
from jostle.analysis.reading.standard import CLEAN, STATUSES, standardise
from jostle.errors import JostleError

OK, NEVER_FIRED, NO_EFFECT, ERROR = range(len(STATUSES))
ABSENT = -1


class Column:
    """Text as a code for each row, and the name of each code in order of first appearance."""

    def __init__(self, text: pa.ChunkedArray) -> None:
        encoded = text.combine_chunks().dictionary_encode()
        self.codes: Array = encoded.indices.to_numpy().astype(np.int64)
        self._dictionary = encoded.dictionary

    @cached_property
    def names(self) -> list[str]:
        return list(self._dictionary.to_pylist())

    def equals(self, name: str) -> Array:
        return np.asarray(self.codes == self._dictionary.index(name).as_py())

    def at(self, row: int) -> str:
        return str(self._dictionary[int(self.codes[row])].as_py())

    def among(self, rows: Array) -> list[str]:
        return [self.names[code] for code in np.unique(self.codes[rows])]


def combine(first: Array, *others: Array) -> Array:
    """A code for each distinct combination of codes."""
    for other in others:
        first = np.unique(first * (other.max(initial=0) + 1) + other, return_inverse=True)[1]
    return first


def grouped(codes: Array, rows: Array) -> Iterator[Array]:
    """The rows for each code that they have, in the codes' order. `codes` is aligned to `rows`."""
    order = np.argsort(codes, kind="stable")
    if len(rows):
        yield from np.split(rows[order], np.flatnonzero(np.diff(codes[order])) + 1)


def task_labels(table: pa.Table) -> pa.ChunkedArray:
    """The `task` column, with SCENE/TASK wherever several scenes have a task of one name."""
    task, scene = Column(table["task"]), Column(table["scene"])
    if len(scene.names) < 2:
        return table["task"]
    # A base keeps its first scene's name, so runs still join after a scene has been renamed.
    base = combine(task.codes, Column(table["base"]).codes)
    first = np.unique(base, return_index=True)[1][base]
    each = np.unique(combine(task.codes, scene.codes[first]), return_index=True)[1]
    shared = np.bincount(task.codes[each])[task.codes] > 1
    scenes = table["scene"].take(first)
    labels = pc.binary_join_element_wise(scenes, table["task"], "/")
    return pc.if_else(shared & ~scene.equals("")[first], labels, table["task"])


class Episodes:
    """A table of episodes, with the codes by which they are grouped and paired."""

    def __init__(self, table: pa.Table, clean: str | None = None) -> None:
        self.table = table = standardise(table, clean=clean)
        self.policy, self.task_name = Column(table["policy"]), Column(table["task"])
        self.task = Column(task_labels(table))
        """The task's name, with its scene's where that is needed to tell two apart."""
        self.condition = Column(table["condition"])
        self.clean = self.condition.equals(CLEAN)
        status = Column(table["status"])
        self.status = np.array([STATUSES.index(name) for name in status.names])[status.codes]
        self.success: Array = table["success"].fill_null(False).to_numpy() & (self.status != ERROR)
        self.has_success: Array = table["success"].is_valid().to_numpy()
        self.searched: Array = table["searched"].to_numpy()
        base, seed, scenario = (Column(table[name]) for name in ("base", "seed", "scenario"))
        self.own = ~scenario.equals("")
        """Whether Jostle simulated the episode."""
        self.base = combine(self.task.codes, base.codes)
        self.paired = self._can_pair(~(base.equals("") & seed.equals("")))
        self.seed = np.where(self.paired, seed.codes, np.arange(len(table)) + len(table))
        self.start = combine(self.base, self.seed)
        """A code for the base and seed, whatever was then done to them."""
        done = np.where(self.own, scenario.codes + len(table), self.condition.codes)
        self.trial = combine(self.start, done)
        """A code shared by episodes that differ only in their policy."""
        self.chosen = self._choose_among_copies()
        """For each row, the row that stands for its episode, which several sets may list."""

    def once(self, rows: Array) -> Array:
        """The rows that stand for these rows' episodes, each once."""
        return np.asarray(np.unique(self.chosen[rows]))

    def started_differently(self, left: Array, right: Array) -> Array:
        """For aligned rows, whether both have a digest of their start, and the two differ."""
        digest = self._start_digest
        return np.asarray(
            (digest[left] != digest[right]) & (digest[left] >= 0) & (digest[right] >= 0)
        )

    @cached_property
    def failure(self) -> Column:
        """The label of how each episode failed; empty if it has none."""
        return Column(self.table["failure"])

    @cached_property
    def is_exception(self) -> Array:
        """For each row, whether it failed by the policy's exception."""
        labelled = self.failure.equals("policy error") & (self.status == OK)
        return np.asarray(exceptions.is_exception(self.table) | labelled)

    def on_exceptions(self, rows: Array, whose: str) -> list[str]:
        """A note on the exceptions among these rows' failures, if there are any."""
        rows = self.once(rows)
        judged = self.has_success[rows] | self.is_exception[rows]
        failed = rows[(self.status[rows] == OK) & judged & ~self.success[rows]]
        if not len(raised := failed[self.is_exception[failed]]):
            return []
        return [exceptions.exceptions_note(self.table, raised, len(failed), whose)]

    @cached_property
    def _start_digest(self) -> Array:
        column = Column(self.table["start_digest"])
        return np.where(column.equals(""), ABSENT, column.codes)

    @cached_property
    def trajectory(self) -> Array | None:
        """A code shared by episodes with one trajectory; None if no two starts share any."""
        column = Column(self.table["trajectory_digest"])
        if (unknown := column.equals("")).all():
            return None
        codes = combine(self.task_name.codes, column.codes)
        # Where one trajectory has both outcomes, the scene's state leaves out what matters.
        wins = np.bincount(codes, self.success)[codes]
        mixed = ~unknown & (wins > 0) & (wins < np.bincount(codes)[codes])
        unknown |= np.isin(self.task.codes, self.task.codes[mixed])
        codes = np.where(unknown, len(codes) + self.chosen, codes)
        witness = np.zeros(2 * len(codes), dtype=np.int64)
        witness[codes] = self.start
        return codes if (witness[codes] != self.start).any() else None

    @cached_property
    def wave(self) -> Array:
        """The wave of early stopping that played the episode, from 1; 0 with fixed seeds."""
        return self._whole_numbers("wave")

    @cached_property
    def waves(self) -> Array:
        """The number of waves that the episode's study planned; 0 with fixed seeds."""
        return self._whole_numbers("waves")

    def _whole_numbers(self, name: str) -> Array:
        column = Column(self.table[name])
        return np.array([int(float(text or 0)) for text in column.names])[column.codes]

    def drift(self, rows: Array) -> str | None:
        """Describe the simulator versions or scene files that differ within a base, if any do."""
        for what, (column, length) in self._versions.items():
            known = rows[~column.equals("")[rows]]
            witness = np.zeros(len(self.base), dtype=np.int64)
            witness[self.base[known]] = known
            differs = known[column.codes[known] != column.codes[witness[self.base[known]]]]
            if len(differs):
                one, other = differs[0], witness[self.base[differs[0]]]
                return f"{what} ({column.at(one)[:length]} against {column.at(other)[:length]})"
        return None

    @cached_property
    def _versions(self) -> dict[str, tuple[Column, int | None]]:
        """What can drift, and how much of each value a message shows."""
        return {
            "simulator versions": (Column(self.table["simulator"]), None),
            "scene files": (Column(self.table["scene_files"]), 12),
        }

    def _can_pair(self, has_ids: Array) -> Array:
        """Without a scenario or a seed, a task pairs only if the policy played it just once."""
        if has_ids.all():
            return has_ids
        played = combine(self.policy.codes, self.task.codes, self.condition.codes)
        repeats = ~has_ids & (np.bincount(played)[played] > 1)
        return np.asarray(has_ids | ~np.isin(self.policy.codes, self.policy.codes[repeats]))

    def _choose_among_copies(self) -> Array:
        key = combine(self.policy.codes, self.trial)
        # A valid row beats an error, as it does in the store.
        order = np.argsort(self.status == ERROR, kind="stable")
        chosen: Array = order[np.unique(key[order], return_index=True)[1]][key]
        copies = np.flatnonzero(chosen != np.arange(len(key)))
        if not len(copies):
            return chosen
        ids, originals = Column(self.table["episode"]).codes, chosen[copies]
        disagrees = (self.status[copies] != ERROR) & (
            self.success[copies] != self.success[originals]
        )
        # Two checkouts of a policy can share ids. An episode with no record could be either's.
        loaded = Column(self.table["loaded"])
        recorded = np.flatnonzero(~loaded.equals(""))
        witness = np.zeros(len(key), dtype=np.int64)
        witness[key[recorded]] = loaded.codes[recorded]
        other_files = recorded[loaded.codes[recorded] != witness[key[recorded]]]
        disagrees |= np.isin(key[copies], key[other_files])
        clashes = copies[~self.own[copies] | (ids[copies] != ids[originals]) | disagrees]
        if len(clashes):
            raise JostleError(self._describe_clash(int(clashes[0])))
        return chosen

    def _describe_clash(self, row: int) -> str:
        values = self.table.slice(row, 1).to_pylist()[0]
        values["scenario"] = values["base"][:12] if self.own[row] else values["base"]
        names = ("policy", "task", "scenario", "seed", "condition")
        where = ", ".join(f"{name} '{values[name]}'" for name in names if values[name])
        if self.own[row]:
            return (
                f"Two different episodes have {where}: the runs differ in the policy, the "
                "simulator or its files. Name each run's policy with NAME=PATH, or leave one out."
            )
        return (
            f"Two rows have {where}. Remove the duplicate, or name the column that tells them "
            "apart, as in --column seed=NAME. If they are different policies, use NAME=PATH."
        )
