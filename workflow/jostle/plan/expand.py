"""From one scenario set to its cells."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from jostle.effects.arguments import TIMING
from jostle.effects.registry import find_effect
from jostle.episode.perturbation import Perturbation
from jostle.errors import JostleError
from jostle.hashing import canonical_json, content_hash
from jostle.plan.corrections import Case, corrections
from jostle.plan.demands import Demands, Where
from jostle.plan.plan import Cell, Scenario, Seeds
from jostle.plan.setups import scene_identity
from jostle.plan.sources import Content, Interpreter, Sources
from jostle.scenes.backends import find_backend
from jostle.scenes.capabilities import Capabilities
from jostle.study.conditions import CLEAN, conditions, sweeps
from jostle.study.forms import count_values
from jostle.study.generators import Params, count_scenarios, generate
from jostle.study.model import UpTo
from jostle.study.perturbations import Checked, check
from jostle.study.scenarios import Declaration
from jostle.study.study import DeclaredSet, Study
from jostle.study.suite import SUITE_SEEDS, Branch, suite_branches
from jostle.study.task_config import read_task_config

HUNT_SEEDS = 2
"""What a hunt's set counts as having, for the checks that ask whether seeds differ."""


class Scenarios:
    """Every scenario of a plan, by its id."""

    def __init__(self, sources: Sources) -> None:
        self.by_id: dict[str, Scenario] = {}
        self.sources = sources
        self.users_effects = Content()
        self._code = cache(self._effects_code)

    def add_base(self, scene: dict[str, Any], task: str, params: Params) -> Scenario:
        id = content_hash({"scene": scene, "task": task, "params": params})
        return self.by_id.setdefault(id, Scenario(id, id, task, params))

    def add(
        self, base: Scenario, perturbations: list[Perturbation], corrections: Sequence[str] = ()
    ) -> Scenario:
        code = self._code(*(each.type for each in perturbations)) if perturbations else ""
        scenario = base.perturbed(perturbations, code, corrections)
        return self.by_id.setdefault(scenario.id, scenario)

    def _effects_code(self, *types: str) -> str:
        return content_hash({name: self.effect_code(name) for name in types})

    def effect_code(self, name: str) -> Any:
        """A bundled effect's revision, or a hash of the source of a user's."""
        if ":" not in name:
            return find_effect(name).revision
        source = self.sources.module(name, Interpreter(None, self.sources.folder))
        self.users_effects |= source
        return source.identity


class SetExpansion:
    """One scenario set on its way to cells. It can be counted before anything is expanded."""

    def __init__(self, study: Study, declared: DeclaredSet) -> None:
        self.study = study
        self.declared = declared
        self.keys = keys = declared.keys
        self.tasks = study.tasks(keys.scene, keys.tasks)
        self.backend = find_backend(study.config.scenes[keys.scene].backend)
        self.faults: list[str] = []
        self.params: list[Params] = []
        self.branches: dict[str, Branch] = {}
        """The branches of a suite or a task config, by the names of their conditions."""
        self.checked: list[tuple[Checked, Where]] = []
        self.declared_seeds = HUNT_SEEDS if keys.hunt else keys.seeds or study.config.seeds
        self.scenario_count = 0
        self.offered: dict[str, Capabilities] = {}
        """The probes that ids have needed, by task."""
        self.unsettled: list[Case] = []
        """The scenarios whose ids, in the last call of `cells`, lacked a probe."""
        try:
            self.scenario_count = count_scenarios(keys)
            self._read_branches()
        except JostleError as error:
            self.faults.append(f"{declared.where()}: {error}")

    @property
    def seeds(self) -> int:
        """The most seeds that a scenario runs with."""
        declared = self.declared_seeds
        return declared.up_to if isinstance(declared, UpTo) else declared

    def _read_branches(self) -> None:
        keys = self.keys
        if keys.suite:
            branches = suite_branches(keys.suite, keys.branches, keys.severity)
            self.branches = {f"{keys.id}/{branch.name}": branch for branch in branches}
            self.declared_seeds = keys.seeds or SUITE_SEEDS
        elif keys.task_config:
            read = read_task_config(self.study.folder / keys.task_config)
            self.branches = {keys.id: read.branch} if read.branch else {}
            self.declared_seeds = keys.seeds or read.seeds or self.declared_seeds

    def count_episodes(self) -> int:
        policies = len(self.study.policies(self.keys.scene))
        if hunt := self.keys.hunt:
            hunts = len(self.tasks) * (2 * (policies - 1) if hunt.against else policies)
            return max(hunts * hunt.episodes, len(self.tasks) * self.scenario_count)
        declared = [
            value
            for item in self.keys.perturbations
            for value in [*item.args.values(), *(getattr(item, name) for name in TIMING)]
        ]
        perturbed = math.prod(map(count_values, declared)) if declared else len(self.branches)
        per_condition = self.scenario_count * len(self.tasks) * self.seeds * policies
        return per_condition * (perturbed + self.keys.clean)

    def read(self) -> None:
        """Check the perturbations, and run the generator."""
        for place, declaration in enumerate(self.keys.perturbations):
            self._check(declaration, "perturbations", place)
        for branch in self.branches.values():
            for possible in self._usable(branch.possible):
                self._check(possible, "suite" if self.keys.suite else "task_config")
        try:
            if self.scenario_count:
                self.params = list({canonical_json(p): p for p in generate(self.keys)}.values())
                self.scenario_count = len(self.params)
        except JostleError as error:
            self.faults.append(f"{self.declared.where('generator')}: {error}")
        try:
            if self.backend.check_starts:
                self.backend.check_starts(self.params, self.seeds)
        except JostleError as error:
            self.faults.append(f"{self.declared.where()}: {error}")

    def _usable(self, declared: list[dict[str, Any]]) -> list[Declaration]:
        left_out = self.backend.left_out_of_suites
        return [Declaration(**item) for item in declared if item["type"] not in left_out]

    def _check(self, declaration: Declaration, *keys: str | int) -> None:
        where = self.declared.where
        try:
            checked = check(declaration)
        except JostleError as error:
            self.faults.append(f"{where(*keys, 'type')}: {error}")
            return
        self.faults += [f"{where(*keys, *more)}: {fault}" for more, fault in checked.faults]
        lines = {key: where(*keys, key) for key in ("", "type", "target", "when", "at_step")}
        self.checked.append((checked, lines))

    def demands(self) -> Demands:
        names = {name for params in self.params for name in params}
        return Demands(
            scene=self.keys.scene,
            tasks=self.tasks,
            seeds=self.seeds,
            where=self.declared.where(),
            params={name: self.declared.where("params", name) for name in sorted(names)},
            perturbations=self.checked,
            unsettled=self.unsettled,
            lacks_axes=[task for task in self.tasks if self.keys.hunt and task not in self.offered],
        )

    def warnings(self) -> Iterator[str]:
        if self.keys.hunt:  # It compares no policies, and gives each axis a stream.
            return
        for checked, where in self.checked:
            if checked.fixed.when or checked.latest_start > 0:
                yield (
                    f"{where['']}: {checked.fixed.type} fires after step 0. An episode that "
                    "ends before then is left out, which favours a policy that finishes early."
                )
        listed = [checked.fixed for checked, _ in self.checked if self.keys.perturbations]
        defaults = {place for place, each in enumerate(listed) if each.stream is None}
        for place, each in enumerate(listed):
            if each.stream in defaults:
                yield (
                    f"{self.declared.where('perturbations', place, 'stream')}: {each.type} has the "
                    f"`stream` that {listed[each.stream].type} has by its place, so they get the "
                    "same coins and draws. If you mean that, give both the key."
                )

    def cells(self, scenarios: Scenarios) -> Iterator[Cell]:
        """The set's cells. A search has a budget of its own, so `up_to` leaves it alone."""
        for cell in self._cells(scenarios):
            in_waves = isinstance(self.declared_seeds, UpTo) and cell.search is None
            yield replace(cell, up_to=self.seeds) if in_waves else cell

    def _cells(self, scenarios: Scenarios) -> Iterator[Cell]:
        keys, self.unsettled = self.keys, []
        scene = scene_identity(self.study.config.scenes[keys.scene])
        bases = [
            scenarios.add_base(scene, task, params)
            for params in self.params
            for task in sorted(self.tasks)
        ]
        if keys.hunt:
            listed = [Seeds(base.id, 0, 0) for base in bases]
            yield from (Cell(keys.id, keys.scene, n, listed, hunted=True) for n in (CLEAN, keys.id))
            return
        if keys.clean:
            yield Cell(keys.id, keys.scene, CLEAN, [Seeds(b.id, 0, self.seeds) for b in bases])
        for name, branch in self.branches.items():
            yield Cell(keys.id, keys.scene, name, list(self._branch(branch, bases, scenarios)))
        if not keys.perturbations:
            return
        checked = [item for item, _ in self.checked]
        budget = max((s.search_episodes or 0 for s in sweeps(checked).values()), default=0)
        for condition in conditions(keys.id, checked):
            yield Cell(
                keys.id,
                keys.scene,
                condition.name,
                [
                    Seeds(id, 0, self.seeds)
                    for id in self._add(scenarios, bases, condition.perturbations)
                ],
                swept=condition.swept,
                axis=condition.axis,
                level=condition.level,
                search=condition.search,
                search_episodes=budget or None,
            )

    def _branch(
        self, branch: Branch, bases: list[Scenario], scenarios: Scenarios
    ) -> Iterator[Seeds]:
        for place, base in enumerate(bases):
            for seed in range(self.seeds):
                entropy = [base.start(seed).seed, zlib.crc32(branch.name.encode())]
                position = place // len(self.tasks) + seed
                declared = branch.perturbations(position, np.random.default_rng(entropy))
                resolved = [check(item).resolve() for item in self._usable(declared)]
                (id,) = self._add(scenarios, [base], resolved)
                yield Seeds(id, seed, seed + 1)

    def _add(
        self, scenarios: Scenarios, bases: list[Scenario], perturbations: list[Perturbation]
    ) -> list[str]:
        """Add each base with these perturbations, and return the scenarios' ids."""
        scene, names = self.study.config.scenes[self.keys.scene], {}
        for task, has_params in sorted({(base.task, bool(base.params)) for base in bases}):
            case = Case.of(scene, task, has_params, perturbations)
            names[task, has_params], is_settled = corrections(case, self.offered.get(task))
            if not is_settled:
                self.unsettled.append(case)
        return [scenarios.add(b, perturbations, names[b.task, bool(b.params)]).id for b in bases]
