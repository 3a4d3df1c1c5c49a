"""From a study to its plan."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

import jostle
from jostle.episode.installed import version
from jostle.errors import INSTALL, JostleError
from jostle.hashing import content_hash
from jostle.loading import importing_from
from jostle.plan.demands import Demands
from jostle.plan.expand import Scenarios, SetExpansion
from jostle.plan.hunt_planning import planned_diagnoses, planned_hunts, users_effects
from jostle.plan.launch import scene_request
from jostle.plan.plan import (
    Cell,
    Plan,
    PlannedConfig,
    PlannedDiagnosis,
    PlannedHunt,
    PlannedSet,
    Setup,
)
from jostle.plan.probes import Probe, trials
from jostle.plan.search import search_faults
from jostle.plan.servers import declared_policies
from jostle.plan.setups import Setups, scene_identity
from jostle.plan.sources import Interpreter, Sources
from jostle.plan.waves import in_waves, wave_faults
from jostle.plan.wiring import PolicyDemands
from jostle.scenes.backends import find_backend
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.wordings import check_wordings
from jostle.store.hashes import file_hash
from jostle.store.layout import Results
from jostle.study.study import Study
from jostle.study.yaml_file import read_yaml

MOST_EPISODES = 5_000_000
ANALYSIS_FOLDERS = ("analysis", "report", "stages")
ANALYSIS_LIBRARIES = ("numpy", "scipy", "scikit-learn", "sbi", "torch", "pyarrow", "snakemake")


@dataclass(frozen=True)
class Draft:
    """A plan, before it is checked against its scenes. With `faults`, it must not be run."""

    plan: Plan
    demands: list[Demands]
    probes: list[Probe]
    policies: list[PolicyDemands]
    faults: list[str]
    warnings: list[str]

    def probes_for(self, setups: Iterable[Setup]) -> list[Probe]:
        tasks = {(setup.scene, setup.task) for setup in setups}
        return [probe for probe in self.probes if (probe.scene, probe.task) in tasks]


Prober = Callable[[list[Probe]], Mapping[tuple[str, str], Capabilities]]
"""Gives what each scene and task offers. It leaves out those that it can't probe."""


def make_plan(
    study: Study, results: Results, use_conda: bool = False, prober: Prober = lambda probes: {}
) -> Draft:
    """Plan a study. `prober` is called only if some ids depend on what a scene offers."""
    sources = Sources(study.folder, results)
    scenarios = Scenarios(sources)
    with importing_from(study.folder.resolve()):
        sets = [SetExpansion(study, declared) for declared in study.sets]
        _refuse_too_many(sets)
        for expansion in sets:
            expansion.read()
        _refuse_too_many(sets)
        cells = in_waves([cell for expansion in sets for cell in _cells(expansion, scenarios)])
        for expansion in sets:
            _identify_hunted_effects(expansion, scenarios)
    faults = [*wave_faults(study, cells), *search_faults(study, cells)]
    policies = declared_policies(study)
    faults += (fault for policy in policies for fault in policy.faults())
    config = _resolved_config(study, faults)
    setups = Setups(study, sources, use_conda)
    for scene in dict.fromkeys(each.keys.scene for each in sets):
        config.scenes[scene] = setups.with_measure_sources(scene, config.scenes[scene])
    used = dict.fromkeys((each.keys.scene, task) for each in sets for task in each.tasks)
    made = [setup for pair in used for setup in setups.make(*pair, scenarios.users_effects)]
    faults += [*_twin_scene_faults(study, made), *_library_faults(sets, setups)]
    probes = list(_probes(study, config, sets, setups))
    needed = {(each.keys.scene, case.task) for each in sets for case in each.unsettled}
    needed |= {(each.keys.scene, task) for each in sets if each.keys.hunt for task in each.tasks}
    hunts: list[PlannedHunt] = []
    diagnoses: list[PlannedDiagnosis] = []
    if needed:
        offered = prober([probe for probe in probes if (probe.scene, probe.task) in needed])
        for each in sets:
            each.offered = {t: found for (s, t), found in offered.items() if s == each.keys.scene}
        scenarios.by_id.clear()
        with importing_from(study.folder.resolve()):
            cells = in_waves([cell for expansion in sets for cell in _cells(expansion, scenarios)])
            identified = {scene for scene, _ in setups.scene_parts}
            for each in (each for each in sets if each.keys.scene in identified):
                if each.declared.diagnoses:
                    diagnoses += planned_diagnoses(each)
                else:
                    hunts += planned_hunts(each, scenarios, setups.interpreter(each.keys.scene))
    faults[:0] = (fault for expansion in sets for fault in expansion.faults)
    plan = Plan(
        config=config,
        sets=[PlannedSet(**s.keys.model_dump(mode="json", exclude_defaults=True)) for s in sets],
        scenes={name: scene_identity(keys) for name, keys in study.config.scenes.items()},
        setups=made,
        scenarios=scenarios.by_id,
        cells=cells,
        versions=analysis_versions(),
        study_files=[] if faults else sorted(set(_study_files(study, config, sources))),
        hunts=hunts,
        diagnoses=diagnoses,
    )
    return Draft(
        plan,
        demands=[expansion.demands() for expansion in sets],
        probes=probes,
        policies=[policy.demands() for policy in policies],
        faults=faults + setups.faults,
        warnings=[
            *(warning for expansion in sets for warning in expansion.warnings()),
            *(warning for policy in policies for warning in policy.warnings(plan)),
        ],
    )


def plan_hash(plan: Plan) -> str:
    return content_hash(plan.to_json())


def _refuse_too_many(sets: list[SetExpansion]) -> None:
    total = sum(expansion.count_episodes() for expansion in sets)
    if total > MOST_EPISODES:
        largest = max(sets, key=SetExpansion.count_episodes)
        raise JostleError(
            f"{largest.declared.where()} has {largest.count_episodes():,} episodes, and a study "
            f"may have {MOST_EPISODES:,} in all. Use fewer steps, levels or seeds."
        )


def _cells(expansion: SetExpansion, scenarios: Scenarios) -> list[Cell]:
    try:
        return [] if expansion.faults else list(expansion.cells(scenarios))
    except JostleError as error:
        expansion.faults.append(f"{expansion.declared.where('perturbations')}: {error}")
        return []


def _identify_hunted_effects(expansion: SetExpansion, scenarios: Scenarios) -> None:
    """Setups list the files of users' effects, and are made before a hunt's axes are known."""
    try:
        for name in users_effects(expansion):
            scenarios.effect_code(name)
    except JostleError as error:
        expansion.faults.append(f"{expansion.declared.where('hunt')}: {error}")


def _twin_scene_faults(study: Study, setups: list[Setup]) -> Iterator[str]:
    """Scenes that share episodes count each once, so they must measure and judge them alike."""
    judging = attrgetter("measures", "milestones", "success")
    scenes, first = study.config.scenes, dict[str, str]()
    for setup in setups:
        keys = scenes[setup.scene]
        shared = content_hash([scene_identity(keys), setup.task, setup.digest])
        twin = first.setdefault(shared, setup.scene)
        if judging(keys) != judging(scenes[twin]):
            yield (
                f"{study.where('scenes', setup.scene)}: the scenes '{twin}' and '{setup.scene}' "
                "have the same episodes. Give them the same `measures`, `milestones` and "
                "`success`. To try another threshold, change it and run again."
            )


def _library_faults(sets: list[SetExpansion], setups: Setups) -> Iterator[str]:
    """The effects that a scene's interpreter lacks a library for. No cached probe could tell."""
    identified = {scene for scene, _ in setups.scene_parts}
    for each in (each for each in sets if each.keys.scene in identified):
        interpreter = setups.interpreter(each.keys.scene)
        for checked, where in each.checked:
            for module in checked.fixed.effect.libraries:
                if not interpreter.has(module):
                    yield (
                        f"{where['type']}: {checked.fixed.type} needs {module}, which "
                        f"{interpreter.command or 'this Python'} lacks. {INSTALL[module]}"
                    )


def _resolved_config(study: Study, faults: list[str]) -> PlannedConfig:
    config = study.config.model_dump(mode="json")
    config["baseline"] = config["baseline"] or next(iter(config["policies"]))
    config["runs"] = study.runs
    for name, scene in config["scenes"].items():
        scene["tasks"] = study.tasks(name)
        if path := scene["instructions"]:
            try:
                scene["instructions"] = read_yaml(study.folder / path).content
                check_wordings(scene["instructions"])
            except JostleError as error:
                scene["instructions"] = None
                faults.append(f"{study.where('scenes', name, 'instructions')}: {error}")
    return PlannedConfig.model_validate(config)


def _probes(
    study: Study, config: PlannedConfig, sets: list[SetExpansion], setups: Setups
) -> Iterator[Probe]:
    for (scene, task), parts in setups.scene_parts.items():
        users = [each for each in sets if each.keys.scene == scene and task in each.tasks]
        keys = config.scenes[scene]
        # An engine that a conda file doesn't pin could change with no trace in the identity.
        unpinned = dict.fromkeys(find_backend(keys.backend).engines)
        yield Probe(
            scene,
            task,
            where=study.where("scenes", scene),
            interpreter=keys.interpreter,
            request=scene_request(keys, task, unpinned | parts.simulator, effects=[]),
            params=next(iter(users[0].params), {}),
            trials={name: pair for each in users for name, pair in trials(each.params).items()},
            code=content_hash([parts.source.identity, parts.files.identity]),
        )


def _study_files(study: Study, config: PlannedConfig, sources: Sources) -> Iterator[str]:
    yield study.file.path.name
    if any(declared.place is not None for declared in study.sets):
        yield from study.config.scenarios
    yield from (name for keys in config.scenes.values() for name in keys.measure_files)
    yield from (keys.conda for keys in study.config.scenes.values() if keys.conda)
    yield from (keys.conda for keys in study.config.policies.values() if keys.conda)
    for keys in (declared.keys for declared in study.sets):
        if keys.task_config:
            yield keys.task_config
        if re.match(r"(?!refractal\.generators:).*:", keys.generator):
            yield from sources.module(keys.generator, Interpreter(None, study.folder)).files


def analysis_versions() -> dict[str, str]:
    package = Path(jostle.__file__).parent
    code = {
        path.relative_to(package).as_posix(): file_hash(path)
        for folder in ANALYSIS_FOLDERS
        for path in (package / folder).rglob("*.*")
        if path.suffix != ".pyc"
    }
    libraries = {name: found for name in ANALYSIS_LIBRARIES if (found := version(name))}
    return {"jostle": jostle.__version__, "analysis code": content_hash(code)[:16], **libraries}
