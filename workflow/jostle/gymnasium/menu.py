"""The conditions that a wrapper draws from, read and checked as a study's are."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from jostle.episode.chance import stream
from jostle.episode.perturbation import Perturbation
from jostle.episode.record import plain
from jostle.episode.schedule import changes_the_world
from jostle.errors import JostleError, options, require
from jostle.loading import importing_from
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.scene import SceneSettings
from jostle.study.conditions import CLEAN, conditions, sweeps
from jostle.study.config import SceneConfig
from jostle.study.generators import Params, count_scenarios, generate
from jostle.study.model import Model, SomeModel, parse, refusal
from jostle.study.perturbations import Checked, check, scene_faults, scene_warnings
from jostle.study.scenarios import Declaration, Scenarios, ScenarioSet
from jostle.study.study import DeclaredSet
from jostle.study.yaml_file import YamlFile, read_yaml

SCENE_KEYS = ("actuator_limits", "idle_action")
MOST_CHOICES = 100_000
"""The most conditions, and the most params, of one set. Every environment holds them all."""

Where = Callable[..., str]
"""Gives the start of a message about a fault, from the keys that lead to it."""


class _Listed(Model):
    perturbations: list[Declaration]


@dataclass
class Menu:
    """Conditions by name, each with its perturbations and the params that it can have."""

    perturbations: dict[str, list[Perturbation]] = field(default_factory=dict)
    params: dict[str, list[Params]] = field(default_factory=dict)
    checked: list[tuple[Checked, Where]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def draw(self, seed: int) -> tuple[str, Params]:
        """A condition's name and params, each with an equal chance."""
        rng = stream(seed, 0, "condition")
        name = list(self.params)[rng.integers(len(self.params))]
        return name, self.params[name][rng.integers(len(self.params[name]))]

    def add(
        self, name: str, declared: Sequence[Declaration], params: list[Params], where: Where
    ) -> None:
        """Add a condition for each combination of the declared sweeps."""
        own, faults = [], []
        for place, declaration in enumerate(declared):
            at = partial(where, "perturbations", place)
            try:
                own.append(check(declaration))
            except JostleError as error:
                faults.append(f"{at('type')}: {error}")
            else:
                faults += [f"{at(*keys)}: {fault}" for keys, fault in own[-1].faults]
                self.checked.append((own[-1], at))
        self.faults += faults
        if faults or not own:
            return
        _limit(math.prod(len(sweep.values) for sweep in sweeps(own).values()), "conditions")
        for condition in conditions(name, own):
            self.perturbations[condition.name] = condition.perturbations
            self.params[condition.name] = params

    def add_clean(self, params: list[Params]) -> None:
        self.perturbations[CLEAN] = []
        self.params.setdefault(CLEAN, []).extend(params)

    def refuse_faults(self, task: str, offered: Capabilities) -> None:
        """Raise all the faults at once: those of the text, and those against the scene."""
        faults = list(self.faults)
        for checked, where in self.checked:
            faults += [
                f"{where(key)}: {text}" for key, text in scene_faults(checked, task, offered)
            ]
            faults += [f"{where()}: {text}" for text in _wrapper_faults(checked)]
        if faults:
            raise refusal(faults)
        for checked, where in self.checked:
            for text in scene_warnings(checked, offered):
                warnings.warn(f"{where()}: {text}", stacklevel=2)


def _limit(count: int, things: str) -> None:
    if count > MOST_CHOICES:
        raise JostleError(
            f"{count:,} {things} are more than the {MOST_CHOICES:,} that a wrapper can hold. "
            "Take fewer, or draw an argument with {uniform: [low, high]}."
        )


def _wrapper_faults(checked: Checked) -> Iterator[str]:
    """What a study can do and a wrapper can't."""
    name, effect = checked.fixed.type, checked.fixed.effect
    for module in effect.libraries:
        require(module)
    for args in checked.possible_args():
        if name == "drop_observation" and args["fill"] == "missing":
            yield "an observation space has no missing fields. Use `fill: zeros` or `fill: last`."
        if changes_the_world(checked.fixed) and not effect.needs and effect.why_endless(args):
            yield (
                f"{name} would stay in force in later episodes, since a wrapper can't build its "
                "environment anew. Give the effect an `undo`."
            )


def _parse_arguments(model: type[SomeModel], content: dict[str, Any]) -> SomeModel:
    file = YamlFile(Path("Perturb"), plain(content), {})
    return parse(model, file, file.content)


def scene_settings(keys: dict[str, Any]) -> SceneSettings:
    for name in keys:
        if name not in SCENE_KEYS:
            raise JostleError(f"Perturb has no argument '{name}'. {options(name, SCENE_KEYS)}")
    config = _parse_arguments(SceneConfig, {"backend": "gymnasium", **keys})
    return SceneSettings(**config.model_dump(include=set(keys)))


def from_list(perturbations: Any) -> Menu:
    def where(*keys: str | int) -> str:
        return f"perturbations[{keys[1]}]"

    declared = _parse_arguments(_Listed, {"perturbations": perturbations}).perturbations
    menu = Menu()
    menu.add("perturbed", declared, [{}], where)
    if not declared:
        menu.add_clean([{}])
    return menu


def from_file(path: Path, task: str | None, scene: str | None, names: Sequence[str] | None) -> Menu:
    """Read the sets of a scenarios.yaml that are for this scene and task.

    `names` picks conditions. A set's id stands for all of its perturbed ones.
    """
    file, menu = read_yaml(path), Menu()
    every = parse(Scenarios, file, file.content).scenario_sets
    sets = _sets_for([DeclaredSet(keys, file, at) for at, keys in enumerate(every)], task, scene)
    ids = [declared.keys.id for declared in sets]
    with importing_from(path.parent.resolve()):
        for id, declared in zip(ids, sets, strict=True):
            is_wanted = names is None or any(_is_within(name, id) for name in names)
            try:
                if ids.count(id) > 1:
                    raise JostleError("another set has the same id.")
                _add_set(menu, declared.keys, declared.where, is_wanted)
            except JostleError as error:
                menu.faults.append(f"{declared.where()}: {error}")
    if all(declared.keys.hunt for declared in sets):
        raise JostleError(f"{path} has only hunts, which list no conditions. Use their found.yaml.")
    if names is not None and not menu.faults:
        for name in names or [""]:
            if not any(_is_within(known, name) for known in menu.params):
                known = {*menu.params, *(each.keys.id for each in sets if each.keys.perturbations)}
                known -= {each.keys.id for each in sets if each.keys.hunt}
                raise JostleError(f"{path} has no condition '{name}'. {options(name, known)}")
        menu.params = {
            condition: params
            for condition, params in menu.params.items()
            if any(_is_within(condition, name) for name in names)
        }
    return menu


def _is_within(condition: str, name: str) -> bool:
    return condition == name or condition.startswith(f"{name}/")


def _sets_for(sets: list[DeclaredSet], task: str | None, scene: str | None) -> list[DeclaredSet]:
    path, scenes = sets[0].file.path, {declared.keys.scene for declared in sets}
    if scene is None and len(scenes) > 1:
        raise JostleError(f"{path} has several scenes, so pass `scene=`. {options('', scenes)}")
    if scene is not None and scene not in scenes:
        raise JostleError(f"{path} has no scene '{scene}'. {options(scene, scenes)}")
    found, others = [], set()
    for declared in sets:
        if scene in (None, declared.keys.scene):
            # Gymnasium's id leaves out the `module:` of a task.
            ids = {name.rpartition(":")[2] for name in declared.keys.tasks or ()}
            if not ids or task is None or task in ids:
                found.append(declared)
            others |= ids
    if not found:
        raise JostleError(f"{path} has no set for the task '{task}'. {options(str(task), others)}")
    return found


def _add_set(menu: Menu, keys: ScenarioSet, where: Where, is_wanted: bool) -> None:
    """Add the set's clean condition, and its perturbed ones if they are wanted."""
    if keys.hunt:
        return
    _limit(count_scenarios(keys), "sets of params")
    params = generate(keys)
    if keys.clean:
        menu.add_clean(params)
    if is_wanted and (keys.suite or keys.task_config):
        raise JostleError("a wrapper can't run a suite. Leave the set out, with `conditions=`.")
    if is_wanted:
        menu.add(keys.id, keys.perturbations, params, where)
