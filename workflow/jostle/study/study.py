"""A study: its two files, read and checked against each other."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from jostle.errors import JostleError, options
from jostle.scenes.backends import find_backend
from jostle.study.config import Config
from jostle.study.families import Member, members, without_swept_replans
from jostle.study.model import parse, refusal
from jostle.study.scenarios import Scenarios, ScenarioSet
from jostle.study.yaml_file import Keys, YamlFile, read_yaml

CONFIG = Path("config.yaml")


@dataclass(frozen=True)
class DeclaredSet:
    """A scenario set, and its place in the file that declares it."""

    keys: ScenarioSet
    file: YamlFile
    place: int | None
    """None for a set that a command made."""
    diagnoses: bool = False
    """Whether its `hunt` is for repairs, and not for weaknesses."""

    def where(self, *keys: str | int) -> str:
        """The file, line and set that open a message about one of this set's keys."""
        if self.place is None:
            return self.file.where(("scenes", self.keys.scene))
        return f"{self.file.where(('scenario_sets', self.place, *keys))}: set '{self.keys.id}'"


@dataclass(frozen=True)
class Study:
    config: Config
    file: YamlFile
    sets: list[DeclaredSet]
    members: dict[str, Member] = field(default_factory=dict)
    """What each of the config's policies was declared as."""
    faults: Sequence[str] = ()
    """Why some declared policies couldn't be turned into those that they stand for."""

    @property
    def folder(self) -> Path:
        return self.file.path.parent

    def where(self, *keys: str | int) -> str:
        match keys:
            case ("policies", str(name), *rest):
                return self.file.where(("policies", self.declared(name), *rest))
        return self.file.where(keys)

    def declared(self, policy: str) -> str:
        """A policy's name in config.yaml, which it may share with the rest of its family."""
        return self.members[policy].declared if policy in self.members else policy

    def named(self, name: str) -> list[str]:
        """The policies that a name stands for: a family's, or else just that one."""
        return [each for each in self.config.policies if self.declared(each) == name] or [name]

    @property
    def runs(self) -> dict[str, dict[str, str]]:
        """Each training run's policies, by checkpoint."""
        runs: dict[str, dict[str, str]] = {}
        for name, member in self.members.items():
            if member.run and member.checkpoint and name in self.config.policies:
                runs.setdefault(member.run, {})[member.checkpoint] = name
        return runs

    def tasks(self, scene: str, named: list[str] | None = None) -> list[str]:
        """The tasks `named`, or else the scene's, with a suite's indexes turned into names."""
        keys, suite = self.config.scenes[scene], self.suite(scene)
        by_index = {str(index): task for index, task in enumerate(suite)}
        tasks = named or keys.tasks or suite or find_backend(keys.backend).tasks
        return list(dict.fromkeys(by_index.get(task, task) for task in tasks))

    def suite(self, scene: str) -> Sequence[str]:
        """The tasks of the benchmark's suite that the scene's options name, if they name one."""
        keys = self.config.scenes[scene]
        return find_backend(keys.backend).suites.get(str(keys.options.get("suite")), ())

    def policies(self, scene: str) -> list[str]:
        policies = self.config.policies.items()
        return [name for name, keys in policies if keys.scenes is None or scene in keys.scenes]


def read_study(path: Path = CONFIG, overrides: Mapping[str, Any] | None = None) -> Study:
    study = read_config(path, overrides)
    sets = []
    for name in study.config.scenarios:
        scenarios = read_yaml(path.parent / name)
        declared = parse(Scenarios, scenarios, scenarios.content).scenario_sets
        sets += [DeclaredSet(keys, scenarios, place) for place, keys in enumerate(declared)]
    return checked(replace(study, sets=sets))


def read_config(path: Path, overrides: Mapping[str, Any] | None = None) -> Study:
    """A study without its sets, and not yet `checked`."""
    if not path.exists():
        raise JostleError(f"There is no {path} here. Go to a study, or make one: jostle init DIR")
    file = read_yaml(path)
    content = _merged(file.content, overrides) if overrides else file.content
    content, replans = without_swept_replans(content)
    return _with_families(Study(parse(Config, file, content), file, []), replans)


def _with_families(study: Study, replans: Mapping[str, Any]) -> Study:
    """The study with the policies that each declared one stands for."""
    config, found, faults = study.config, dict[str, Member](), []
    for name, keys in config.policies.items():
        where = f"{study.where('policies', name)}: policy '{name}'"
        try:
            family = list(members(name, keys, replans.get(name), study.folder))
        except JostleError as error:
            faults.append(f"{where}: {error}")
            family = [Member(name, keys, name)]  # Its scenes can still be probed.
        for member in family:
            if found.setdefault(member.name, member) is not member:
                faults.append(f"{where}: two policies would be called '{member.name}'. Rename one.")
    policies = {name: member.keys for name, member in found.items()}
    study = Study(config.model_copy(update={"policies": policies}), study.file, [], found, faults)
    # A family's first policy stands for it.
    baseline = config.baseline or (
        next(iter(config.policies)) if len(config.policies) == 1 else None
    )
    baseline = baseline and (baseline if baseline in policies else study.named(baseline)[0])
    return replace(study, config=study.config.model_copy(update={"baseline": baseline}))


def checked(study: Study) -> Study:
    """The study, unless its config and its sets contradict themselves or each other."""
    if faults := study.faults or [*_config_faults(study), *_set_faults(study)]:
        raise refusal(faults)
    return study


def read_scenes(path: Path = CONFIG) -> Study:
    """The study with a plain set for each scene that has none, or none that can be read."""
    try:
        study = read_study(path)
    except JostleError:
        study = read_config(path)
        if faults := [fault for name in study.config.scenes for fault in _task_faults(study, name)]:
            raise refusal(faults) from None
    used = {declared.keys.scene for declared in study.sets}
    plain = [ScenarioSet(id=name, scene=name) for name in study.config.scenes if name not in used]
    return replace(study, sets=[*study.sets, *(DeclaredSet(keys, study.file, 0) for keys in plain)])


def _merged(content: Any, override: Any) -> Any:
    if not (isinstance(content, dict) and isinstance(override, Mapping)):
        return override
    return content | {key: _merged(content.get(key), item) for key, item in override.items()}


def _config_faults(study: Study) -> Iterator[str]:
    config = study.config

    def unknown(keys: Keys, kind: str, names: list[str] | None, known: Any) -> Iterator[str]:
        for name in names or ():
            if name not in known:
                yield f"{study.where(*keys)}: there is no {kind} '{name}'. {options(name, known)}"

    if config.baseline:
        yield from unknown(("baseline",), "policy", [config.baseline], config.policies)
    elif len(config.policies) > 1:
        yield (
            f"{study.where('policies')}: with two or more policies, name the one to compare with, "
            f"as in `baseline: {next(iter(config.policies))}`."
        )
    for name, policy in config.policies.items():
        yield from unknown(("policies", name, "scenes"), "scene", policy.scenes, config.scenes)
    ids = [declared.keys.id for declared in study.sets]
    yield from unknown(("sensitivity", "sets"), "set", config.sensitivity.sets, ids)
    yield from unknown(("compare",), "measure", config.compare.named, ["success", *config.measures])
    yield from _margin_faults(study)
    for name in config.scenes:
        yield from _task_faults(study, name)
    yield from _measure_faults(study)


def _measure_faults(study: Study) -> Iterator[str]:
    first: dict[str, tuple[str, str, Any]] = {}
    for scene, keys in study.config.scenes.items():
        for name, measure in keys.measures.items():
            other, *its = first.setdefault(name.casefold(), (scene, name, measure.about))
            if its != [name, measure.about]:
                yield (
                    f"{study.where('scenes', scene, 'measures', name)}: '{name}' shares a column "
                    f"with '{its[0]}' of scene '{other}', but they differ in case, `better` or "
                    "`range`. Make them agree, or rename one."
                )


def _margin_faults(study: Study) -> Iterator[str]:
    compare, scenes = study.config.compare, study.config.scenes.values()
    has_success = any(keys.success is not False for keys in scenes)
    if "success" in compare.named and not has_success:
        yield f"{study.where('compare')}: no scene has success, so it can't gate. Name the return."
    gate = (compare.measures or ["success" if has_success else "return"])[0]
    margins = compare.margin if isinstance(compare.margin, dict) else {gate: compare.margin or 0}
    if margins.get("success", 0) >= 1:
        yield (
            f"{study.where('compare', 'margin')}: a margin of success is a share that is less than "
            "1: 0.05 is 5 points. For another measure, write `margin: {return: 50}`."
        )


def _task_faults(study: Study, scene: str) -> Iterator[str]:
    keys, suite = study.config.scenes[scene], study.suite(scene)
    if (suites := find_backend(keys.backend).suites) and not suite:
        known = options(str(keys.options.get("suite", "")), suites)
        yield f"{study.where('scenes', scene, 'options')}: `options` must name a `suite`. {known}"
    elif not study.tasks(scene):
        yield f"{study.where('scenes', scene)}: scene '{scene}' needs `tasks`."
    for task in study.tasks(scene):
        if suite and task not in suite:
            yield (
                f"{study.where('scenes', scene, 'tasks')}: the suite has no task '{task}'. Give an "
                f"index from 0 to {len(suite) - 1}, or a name. {options(task, suite)}"
            )


def _set_faults(study: Study) -> Iterator[str]:
    seen: dict[str, DeclaredSet] = {}
    for declared in study.sets:
        name, scene = declared.keys.id, declared.keys.scene
        if (first := seen.setdefault(name, declared)) is not declared:
            yield f"{declared.where('id')} has the same id as {first.where('id')}."
        if scene not in study.config.scenes:
            known = options(scene, study.config.scenes)
            yield f"{declared.where('scene')}: there is no scene '{scene}'. {known}"
            continue
        if not study.policies(scene):
            yield f"{declared.where('scene')}: no policy lists '{scene}' among its `scenes`."
        for task in study.tasks(scene, declared.keys.tasks):
            if task not in study.tasks(scene):
                known = options(task, study.tasks(scene))
                yield f"{declared.where('tasks')}: scene '{scene}' has no task '{task}'. {known}"
        if declared.keys.hunt:
            yield from _hunt_faults(study, declared, declared.keys.hunt.against)


def _hunt_faults(study: Study, declared: DeclaredSet, against: str | None) -> Iterator[str]:
    scene, policies = declared.keys.scene, study.policies(declared.keys.scene)
    if study.config.scenes[scene].success is False:
        aim = (
            "a diagnosis looks for what restores"
            if declared.diagnoses
            else "a hunt looks for what breaks"
        )
        yield (
            f"{declared.where('hunt')}: {aim} success, and scene '{scene}' "
            "has `success: false`. Give it a threshold, as in "
            "`success: {measure: return, at_least: 1000}`."
        )
    where = declared.where("hunt", "against")
    if against and against not in policies:
        yield f"{where}: scene '{scene}' has no policy '{against}'. {options(against, policies)}"
    elif [against] == policies:
        yield f"{where}: '{against}' is the only policy on scene '{scene}'. Add one to hunt."
