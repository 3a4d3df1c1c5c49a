"""A resolved study, as plan.json holds it. Its episodes follow from it without the study."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, TypeAdapter

from jostle.effects.effect import ObservationTransform
from jostle.episode.perturbation import Perturbation
from jostle.errors import JostleError
from jostle.files import read_json
from jostle.hashing import content_hash
from jostle.plan.axes import Axes
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.scene import Start
from jostle.store.layout import FORMAT
from jostle.study.config import Config, PolicyConfig, SceneConfig
from jostle.study.scenarios import HuntOptions

ENTRY_COLUMNS = ["episode", "set", "condition", "scenario", "seed", "policy"]
"""The columns of episodes.parquet that identify a planned episode: see `Episode.entry`."""


class PlannedScene(SceneConfig):
    """A scene's keys, with every task named."""

    instructions: Any = None
    """The content of the file of wordings, in place of its path."""
    measure_sources: dict[str, str] = {}
    """A hash of the source behind each `python` of its measures."""
    measure_files: dict[str, str] = {}
    """The SHA-256 of each file of that source, by its path from the study's folder."""

    def reading_key(self, name: str) -> str:
        """The hash of the definition of one of its measures, under which the values are stored."""
        measure = self.measures[name]
        source = self.measure_sources.get(measure.python or "")
        return content_hash([measure.info, measure.python, source, measure.take])[:16]


class PlannedConfig(Config):
    """config.yaml, with nothing left to look up in another file."""

    scenes: dict[str, PlannedScene]  # type: ignore[assignment]
    baseline: str
    runs: dict[str, dict[str, str]] = {}
    """Each training run's policies, by checkpoint."""


class PlannedSet(BaseModel, extra="allow", frozen=True):
    """A scenario set's keys. Those without a field here are kept only for readers of plan.json."""

    id: str
    scene: str
    suite: str | None = None
    severity: float | dict[str, float] | None = None


@dataclass(frozen=True)
class PlannedHunt:
    """A set's hunt on one task: all that it needs to make its scenarios as it goes."""

    set: str
    task: str
    options: HuntOptions
    axes: Axes | None
    """None until the task has been probed."""
    effects: dict[str, Any] = field(default_factory=dict)
    """The revision, or a hash of the source, of each effect of the axes."""
    corrections: dict[str, list[str]] = field(default_factory=dict)
    """The corrected rules that apply to an axis, by its name."""
    starts: int | None = None
    """How many different starts the task has, if their number is limited."""


@dataclass(frozen=True)
class PlannedDiagnosis:
    """What `jostle diagnose` needs to know of its scene, to make its scenarios as it goes."""

    set: str
    episodes: int
    starts: int | None
    """How many different starts each task has, if their number is limited."""
    offered: Capabilities | None
    """None until the scene has been probed."""


@dataclass(frozen=True)
class Identity:
    """What an episode's id covers, apart from its scenario and its seed. Each text is a hash."""

    simulator: dict[str, str]
    """The version of each of the simulator's distributions."""
    scene_source: str
    scene_files: str
    policy_keys: str
    policy_source: str
    policy_files: str
    step_loop: int = 1
    """The step loop's revision."""

    @cached_property
    def stored(self) -> dict[str, Any]:
        """Its form in ids and files. The first release had the first loop, and no key for it."""
        return {k: v for k, v in _fields(self).items() if (k, v) != ("step_loop", 1)}


@dataclass(frozen=True)
class Setup:
    """A policy on one task of a scene: what a worker loads."""

    scene: str
    task: str
    policy: str
    identity: Identity
    files: dict[str, str]
    """The SHA-256 of each file behind `identity`, by its path from the study's folder."""
    chunk_size: int = 1
    """The policy looks at one in this many of the observations that it is sent."""

    @property
    def names(self) -> tuple[str, str, str]:
        return self.scene, self.task, self.policy

    @cached_property
    def digest(self) -> str:
        return content_hash(self.identity.stored)


@dataclass(frozen=True, slots=True)
class Scenario:
    """One task of a scene, with its params and its perturbations."""

    id: str
    base: str
    """The id of the same scenario without its perturbations."""
    task: str
    params: dict[str, Any]
    perturbations: Sequence[Perturbation] = ()
    effects: str = ""
    """A hash of the effects' revisions or source."""
    corrections: Sequence[str] = ()
    """The corrected rules that `id` covers: see plan/corrections.py."""
    wiring: dict[str, Any] | None = None
    """In a diagnosis, the keys that are written over the policy's own."""

    @property
    def may_change_observations(self) -> bool:
        """A user's effect is assumed to, since a plan can be read without the user's code."""
        return any(
            ":" in each.type or issubclass(each.effect, ObservationTransform)
            for each in self.perturbations
        )

    def perturbed(
        self, perturbations: Sequence[Perturbation], effects: str, corrections: Sequence[str] = ()
    ) -> "Scenario":
        """This base with these perturbations."""
        if not perturbations:
            return self
        identity = {"base": self.id, "perturbations": [each.stored for each in perturbations]}
        id = content_hash(identity | {"corrections": corrections} if corrections else identity)
        return Scenario(id, self.id, self.task, self.params, perturbations, effects, corrections)

    def repaired(
        self, wiring: dict[str, Any], perturbations: Sequence[Perturbation], effects: str
    ) -> "Scenario":
        """This base with a diagnosis's repairs. The order of `inputs` can matter."""
        made = self.perturbed(perturbations, effects)
        return replace(made, id=content_hash([made.id, json.dumps(wiring)]), wiring=wiring)

    def start(self, seed: int) -> Start:
        """The start of the episodes with this seed number, for every policy and every level."""
        small_enough_anywhere = int(content_hash([self.task, self.params, seed])[:8], 16) >> 1
        return Start(small_enough_anywhere, seed, self.params)

    def to_json(self) -> dict[str, Any]:
        perturbations = [each.stored for each in self.perturbations]
        own = {"base": self.base, "task": self.task, "params": self.params}
        own |= {"corrections": list(self.corrections)} if self.corrections else {}
        own |= {} if self.wiring is None else {"wiring": self.wiring}
        return own | {"perturbations": perturbations, "effects": self.effects}

    @classmethod
    def from_json(cls, id: str, content: dict[str, Any]) -> "Scenario":
        perturbations: Any = [Perturbation(**each) for each in content["perturbations"]]
        return cls(id, **content | {"perturbations": perturbations})


class Seeds(NamedTuple):
    """The seed numbers that one scenario runs with: `range(first, stop)`."""

    scenario: str
    first: int
    stop: int


@dataclass(frozen=True)
class Cell:
    """One condition of one set, on all of the set's scenarios."""

    set: str
    scene: str
    condition: str
    scenarios: list[Seeds]
    swept: dict[str, Any] = field(default_factory=dict)
    axis: str | None = None
    level: float | None = None
    search: str | None = None
    """The name, within its set, of the search that has this cell among its levels."""
    search_episodes: int | None = None
    up_to: int | None = None
    """The most seeds, if its set has `seeds: {up_to: N}`."""
    waves: int | None = None
    """The number of waves, in a study that stops early. Cells with fixed seeds have it too."""
    hunted: bool = False
    """Whether a hunt or a diagnosis makes its episodes. It then lists only bases, and no seeds."""

    @property
    def searched(self) -> bool:
        """Whether its levels follow from outcomes, which keeps it out of the comparisons."""
        return self.search is not None or self.hunted

    @property
    def is_chosen(self) -> bool:
        """Whether a chooser decides which of its episodes are run."""
        return self.searched or self.waves is not None

    def wave_of(self, seed: int) -> int | None:
        """The wave, from 1, in which a seed runs; None if the cell's seeds are fixed."""
        return seed * self.waves // self.up_to + 1 if self.waves and self.up_to else None


class Episode(NamedTuple):
    """One policy on one scenario with one seed, and the cell that asks for it."""

    id: str
    cell: Cell
    scenario: Scenario
    seed: int
    setup: Setup

    @classmethod
    def of(cls, cell: Cell, scenario: Scenario, seed: int, setup: Setup) -> "Episode":
        # A server's queue changes the receipts of perturbed observations, and nothing else.
        is_queued = setup.chunk_size > 1 and scenario.may_change_observations
        queue = f'"chunk_size":{setup.chunk_size},' if is_queued else ""
        # Canonical JSON, spelled out: this runs once for every episode of every run.
        text = (
            f'{{{queue}"effects":"{scenario.effects}","scenario":"{scenario.id}",'
            f'"seed":{seed},"setup":"{setup.digest}"}}'
        )
        return cls(hashlib.sha256(text.encode()).hexdigest(), cell, scenario, seed, setup)

    @property
    def entry(self) -> tuple[str, str, str, str, int, str]:
        """Its form in files, as ENTRY_COLUMNS, from which `Plan.look_up` finds it again."""
        cell = self.cell
        return self.id, cell.set, cell.condition, self.scenario.id, self.seed, self.setup.policy


@dataclass(frozen=True)
class Plan:
    config: PlannedConfig
    sets: list[PlannedSet]
    scenes: dict[str, dict[str, Any]]
    """The keys of each scene that its bases' ids cover."""
    setups: list[Setup]
    scenarios: dict[str, Scenario]
    cells: list[Cell]
    versions: dict[str, str]
    """The versions of Jostle and of the libraries behind its analyses."""
    study_files: list[str]
    """The files that the study is made of, beside those of its setups."""
    hunts: list[PlannedHunt] = field(default_factory=list)
    diagnoses: list[PlannedDiagnosis] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            **_fields(self),
            "config": self.config.model_dump(mode="json"),
            "sets": [each.model_dump(exclude_unset=True) for each in self.sets],
            "setups": [_fields(each) | {"identity": each.identity.stored} for each in self.setups],
            "scenarios": {id: scenario.to_json() for id, scenario in self.scenarios.items()},
            "cells": list(map(_fields, self.cells)),
            **{
                name: _adapter(kind).dump_python(own, mode="json", exclude_defaults=True)
                for name, kind in _EXPLORATIONS.items()
                if (own := getattr(self, name))
            },
        }

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Plan":
        if content["format"] > FORMAT:
            raise JostleError(f"This plan has format {content['format']}. Upgrade Jostle.")
        content = dict.fromkeys(_EXPLORATIONS, ()) | content  # The first release had none.
        parts = {name: content[name] for name in cls.__dataclass_fields__}
        for name, kind in _EXPLORATIONS.items():
            parts[name] = _adapter(kind).validate_python(parts[name]) if parts[name] else []
        parts["config"] = PlannedConfig.model_validate(content["config"])
        parts["sets"] = [PlannedSet(**each) for each in content["sets"]]
        parts["setups"] = [
            Setup(**each | {"identity": Identity(**each["identity"])}) for each in content["setups"]
        ]
        parts["scenarios"] = {
            id: Scenario.from_json(id, each) for id, each in content["scenarios"].items()
        }
        parts["cells"] = [
            Cell(**each | {"scenarios": [Seeds(*seeds) for seeds in each["scenarios"]]})
            for each in content["cells"]
        ]
        return cls(**parts)

    @classmethod
    def read(cls, path: Path) -> "Plan":
        return cls.from_json(read_json(path))

    @property
    def only_hunts(self) -> bool:
        return all(cell.hunted for cell in self.cells)

    def scene_keys(self, setup: Setup) -> PlannedScene:
        return self.config.scenes[setup.scene]

    def policy_keys(self, setup: Setup) -> PolicyConfig:
        return self.config.policies[setup.policy]

    def simulator(self, scene: str) -> dict[str, str]:
        """The version of each distribution that a scene's episodes were planned for."""
        return next(setup.identity.simulator for setup in self.setups if setup.scene == scene)

    @cached_property
    def _setups(self) -> dict[tuple[str, str], dict[str, Setup]]:
        setups: dict[tuple[str, str], dict[str, Setup]] = defaultdict(dict)
        for setup in self.setups:
            setups[setup.scene, setup.task][setup.policy] = setup
        return setups

    def setups_of(self, cell: Cell, scenario: str) -> dict[str, Setup]:
        """The setups that run one of a cell's scenarios, by policy."""
        return self._setups[cell.scene, self.scenarios[scenario].task]

    def episode(self, cell: Cell, scenario: str, seed: int, policy: str) -> Episode:
        setup = self.setups_of(cell, scenario)[policy]
        return Episode.of(cell, self.scenarios[scenario], seed, setup)

    def fixed_episodes(self) -> Iterator[Episode]:
        """The episodes that no chooser decides on. One that sets share comes once for each."""
        for cell in self.cells:
            if not cell.is_chosen:
                yield from self.episodes_of(cell)

    def episodes_of(self, cell: Cell) -> Iterator[Episode]:
        """Every policy's episodes on all of a cell's scenarios and seeds."""
        for scenario, first, stop in cell.scenarios:
            for setup in self.setups_of(cell, scenario).values():
                for seed in range(first, stop):
                    yield Episode.of(cell, self.scenarios[scenario], seed, setup)

    def look_up(self, entries: Iterable[Sequence[Any]]) -> list[Episode]:
        """The episodes that have these values of `Episode.entry`."""
        cells = {(cell.set, cell.condition): cell for cell in self.cells}
        return [
            self.episode(cells[set_id, condition], scenario, seed, policy)
            for _, set_id, condition, scenario, seed, policy in entries
        ]

    def only(self, setups: list[Setup], scenarios: Iterable[Scenario], cells: list[Cell]) -> "Plan":
        """The part of the plan that one job needs."""
        kept = {scenario.id: scenario for scenario in scenarios}
        sets, tasks = {cell.set for cell in cells}, {setup.task for setup in setups}
        hunts = [each for each in self.hunts if each.set in sets and each.task in tasks]
        parts: dict[str, Any] = {"setups": setups, "scenarios": kept, "cells": cells}
        return replace(self, **parts, hunts=hunts, sets=[], study_files=[])

    def with_scenarios(self, scenarios: Iterable[Scenario]) -> "Plan":
        """The plan, with the scenarios that its hunts or its diagnosis have made."""
        if not (self.hunts or self.diagnoses):
            return self
        return replace(self, scenarios=self.scenarios | {each.id: each for each in scenarios})


_EXPLORATIONS: dict[str, Any] = {"hunts": list[PlannedHunt], "diagnoses": list[PlannedDiagnosis]}
_adapter = cache(TypeAdapter)


def _fields(item: Any) -> dict[str, Any]:
    return {name: getattr(item, name) for name in item.__dataclass_fields__}
