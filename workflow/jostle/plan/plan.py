"""A resolved study, as plan.json holds it. Its episodes follow from it without the study."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from jostle.errors import JostleError
from jostle.files import read_json
from jostle.hashing import content_hash
from jostle.store.layout import FORMAT


@dataclass(frozen=True)
class Setup:
    """A policy on one task of a scene: what a worker loads."""

    scene: str
    task: str
    policy: str
    identity: dict[str, Any]
    """The simulator's versions, and a hash each of the policy's keys, the files and the source."""
    files: dict[str, str]
    """The SHA-256 of each file behind `identity`, by its path from the study's folder."""

    @cached_property
    def digest(self) -> str:
        return content_hash(self.identity)


@dataclass(frozen=True, slots=True)
class Scenario:
    base: str
    task: str
    params: dict[str, Any]
    perturbations: list[dict[str, Any]]
    effects: str
    """A hash of the effects' revisions or source."""

    def random_seed(self, seed: int) -> int:
        """The same for every policy and every level, and small enough for any simulator."""
        return int(content_hash([self.task, self.params, seed])[:8], 16) >> 1


@dataclass(frozen=True)
class Cell:
    """One condition of one set."""

    set: str
    scene: str
    condition: str
    scenarios: list[tuple[str, int, int]]
    """Each scenario's id, its first seed, and one past its last."""
    swept: dict[str, Any] = field(default_factory=dict)
    axis: str | None = None
    level: float | None = None
    search: str | None = None
    """Shared by the cells that are one search's ladder, from mild to severe."""
    search_episodes: int | None = None


class Episode(NamedTuple):
    id: str
    cell: Cell
    scenario: str
    seed: int
    setup: Setup


@dataclass(frozen=True)
class Plan:
    config: dict[str, Any]
    """config.yaml with every default spelled out, and the content of `instructions`."""
    sets: list[dict[str, Any]]
    scenes: dict[str, dict[str, Any]]
    """What the identity of each scene's bases covers."""
    setups: list[Setup]
    scenarios: dict[str, Scenario]
    cells: list[Cell]
    versions: dict[str, str]
    """Of Jostle and what its analyses use. A setup has the simulator's."""
    study_files: list[str]
    """The files that the study is made of, beside the setups'."""

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            **{name: getattr(self, name) for name in self.__dataclass_fields__},
            "setups": list(map(_fields, self.setups)),
            "scenarios": {id: _fields(scenario) for id, scenario in self.scenarios.items()},
            "cells": list(map(_fields, self.cells)),
        }

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Plan":
        if content["format"] > FORMAT:
            raise JostleError(f"This plan has format {content['format']}. Upgrade Jostle.")
        parts = {name: content[name] for name in cls.__dataclass_fields__}
        parts["setups"] = [Setup(**setup) for setup in content["setups"]]
        parts["scenarios"] = {id: Scenario(**item) for id, item in content["scenarios"].items()}
        parts["cells"] = [Cell(**cell) for cell in content["cells"]]
        return cls(**parts)

    @classmethod
    def read(cls, path: Path) -> "Plan":
        return cls.from_json(read_json(path))

    @cached_property
    def _setups(self) -> dict[tuple[str, str], dict[str, Setup]]:
        setups: dict[tuple[str, str], dict[str, Setup]] = defaultdict(dict)
        for setup in self.setups:
            setups[setup.scene, setup.task][setup.policy] = setup
        return setups

    def setups_of(self, cell: Cell, scenario: str) -> dict[str, Setup]:
        """By policy."""
        return self._setups[cell.scene, self.scenarios[scenario].task]

    def episode(self, cell: Cell, scenario: str, seed: int, setup: Setup) -> Episode:
        # Canonical JSON, spelled out: this runs once for every episode of every run.
        text = (
            f'{{"effects":"{self.scenarios[scenario].effects}","scenario":"{scenario}",'
            f'"seed":{seed},"setup":"{setup.digest}"}}'
        )
        return Episode(hashlib.sha256(text.encode()).hexdigest(), cell, scenario, seed, setup)

    def fixed_episodes(self) -> Iterator[Episode]:
        """All but the searches'. One that several sets share comes once for each."""
        for cell in self.cells:
            if cell.search is None:
                for scenario, first, stop in cell.scenarios:
                    for setup in self.setups_of(cell, scenario).values():
                        for seed in range(first, stop):
                            yield self.episode(cell, scenario, seed, setup)

    def only(self, setups: list[Setup], scenarios: Iterable[str], cells: list[Cell]) -> "Plan":
        """The part that one job needs."""
        kept = {id: self.scenarios[id] for id in scenarios}
        return replace(self, sets=[], setups=setups, scenarios=kept, cells=cells, study_files=[])


def _fields(item: Any) -> dict[str, Any]:
    return {name: getattr(item, name) for name in item.__dataclass_fields__}
