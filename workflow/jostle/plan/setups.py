"""Identifying each policy on each task, and refusing those that can't be told apart or trusted."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

from jostle.episode import rollout
from jostle.errors import INSTALL, JostleError
from jostle.files import at_home
from jostle.hashing import content_hash
from jostle.plan.checkpoints import checkpoint_parts
from jostle.plan.corrections import robotwin_corrections
from jostle.plan.launch import with_task
from jostle.plan.plan import Identity, PlannedScene, Setup
from jostle.plan.servers import server_identity
from jostle.plan.sources import CondaEnvironment, Content, Interpreter, Sources, check_defined
from jostle.plan.wiring import WIRING_KEYS, wiring_identity
from jostle.policies import servers
from jostle.policies.checkpoints import KINDS
from jostle.scenes.backends import BACKENDS, find_backend
from jostle.study.config import PolicyConfig, SceneConfig
from jostle.study.study import Study

SCENE_KEYS_OUTSIDE_IDENTITY = {
    *("tasks", "files", "interpreter", "conda", "resources"),
    "idle_action",  # A correction puts it in the ids of the scenarios that it changes.
    *("measures", "milestones", "measure_sources", "measure_files"),
}
POLICY_KEYS_OUTSIDE_IDENTITY = {
    *("openpi", "vla_eval", "serve", "path", "api_key_env", "scenes", "workers", "resources"),
    *KINDS,  # A checkpoint counts by its content, wherever it lies.
    "files",  # Their names and their content are hashed apart.
    *("interpreter", "conda"),  # Only whether it has one counts.
    "ignore_greeting",
    "chunk_size",  # It enters the ids of only the episodes that it can change.
    *WIRING_KEYS,  # What they stand for counts instead.
}


def scene_identity(keys: SceneConfig) -> dict[str, Any]:
    """The keys that a base's id covers. Defaults are left out, so that a new key changes no id."""
    defaults = find_backend(keys.backend).default_options
    identity = keys.model_dump(exclude=SCENE_KEYS_OUTSIDE_IDENTITY, exclude_defaults=True)
    if keys.runs_to_its_end:  # Whatever the threshold, the same things happen.
        identity = {**identity, "success": False}
        identity.pop("success_at", None)
    options = {
        name: value
        for name, value in identity.pop("options", {}).items()
        if name not in defaults or defaults[name] != value
    }
    return identity | {"options": options} if options else identity


def policy_identity(keys: PolicyConfig) -> dict[str, Any]:
    identity = keys.model_dump(exclude=POLICY_KEYS_OUTSIDE_IDENTITY, exclude_defaults=True)
    if keys.is_hosted:  # It doesn't share the global random generators with its scene.
        identity["hosted"] = True
    return identity | wiring_identity(keys) | (server_identity(keys) if keys.url else {})


class SceneParts(NamedTuple):
    """What identifies one task of a scene, beyond its keys."""

    simulator: dict[str, str]
    source: Content
    files: Content


class Setups:
    """Makes a study's setups. It leaves out those it can't identify, and says why in `faults`."""

    def __init__(self, study: Study, sources: Sources, use_conda: bool) -> None:
        self.study = study
        self.sources = sources
        self.use_conda = use_conda
        self.faults = [*_twin_servers(study), *_twin_hosts(study)]
        self.interpreter = cache(self._interpreter)
        self._own_interpreter = cache(self._interpreter_of_policy)
        self.scene_parts: dict[tuple[str, str], SceneParts] = {}
        """The parts of each scene and task that could be identified."""

    def make(self, scene: str, task: str, effects: Content) -> Iterator[Setup]:
        with self._noting("scenes", "scene", scene):
            self.scene_parts[scene, task] = self._scene_parts(scene, task)
        for policy in self.study.policies(scene) if (scene, task) in self.scene_parts else ():
            with self._noting("policies", "policy", self.study.declared(policy)):
                own = self.scene_parts[scene, task]
                source, files = self._policy_parts(scene, task, policy)
                identity = Identity(
                    simulator=own.simulator,
                    scene_source=content_hash(own.source.identity),
                    scene_files=content_hash(own.files.identity),
                    policy_keys=content_hash(policy_identity(self.study.config.policies[policy])),
                    policy_source=content_hash(source.identity),
                    policy_files=content_hash(files.identity),
                    step_loop=rollout.REVISION,
                )
                hashed = own.source | own.files | source | files | effects
                chunk_size = self.study.config.policies[policy].chunk_size or 1
                yield Setup(scene, task, policy, identity, hashed.files, chunk_size)

    @contextmanager
    def _noting(self, section: str, kind: str, name: str) -> Iterator[None]:
        try:
            yield
        except (JostleError, OSError) as error:
            self.faults.append(f"{self.study.where(section, name)}: {kind} '{name}': {error}")

    def with_measure_sources(self, scene: str, keys: PlannedScene) -> PlannedScene:
        """A scene's keys, with the hashes of the source behind its measures."""
        sources: dict[str, Content] = {}
        for reference in filter(None, (measure.python for measure in keys.measures.values())):
            with self._noting("scenes", "scene", scene):
                sources[reference] = self.sources.module(reference, self.interpreter(scene))
        hashes = {reference: content_hash(each.identity) for reference, each in sources.items()}
        files = {name: sha256 for each in sources.values() for name, sha256 in each.files.items()}
        return keys.model_copy(update={"measure_sources": hashes, "measure_files": files})

    def _interpreter(self, scene: str) -> Interpreter:
        return Interpreter.of(self.study.config.scenes[scene], self.study.folder, self.use_conda)

    def _interpreter_of_policy(self, policy: str) -> Interpreter:
        keys = self.study.config.policies[policy]
        interpreter = Interpreter.of(keys, self.study.folder, self.use_conda)
        if interpreter.command and not interpreter.has("numpy"):
            python = shlex.quote(interpreter.command)
            raise JostleError(f"its interpreter needs NumPy: {python} -m pip install numpy")
        return interpreter

    def _scene_parts(self, scene: str, task: str) -> SceneParts:
        keys = self.study.config.scenes[scene]
        backend, interpreter = find_backend(keys.backend, task), self.interpreter(scene)
        versions = interpreter.versions(*backend.simulators, *backend.engines)
        if missing := [name for name in backend.simulators if not versions[name]]:
            raise JostleError(f"it can't be probed: {_how_to_get(missing[0], keys, interpreter)}")
        source = Content({"revision": backend.revision})
        if keys.backend not in BACKENDS:
            source = self.sources.module(keys.backend, interpreter)
        elif ":" in task:
            source |= self.sources.module(task, interpreter)
        if backend.source_files:
            paths = backend.source_files(self.study.folder, keys.options, task)
            source |= Content({"checkout": list(map(self.sources.hash, paths))})
        if keys.backend == "robotwin":
            corrected = robotwin_corrections(self.study.folder, keys, task)
            source |= Content(dict.fromkeys(corrected, True))
        named = [*keys.files, keys.instructions] if keys.instructions else keys.files
        files = self.sources.files(with_task(named, task))
        return SceneParts({name: found for name, found in versions.items() if found}, source, files)

    def _policy_parts(self, scene: str, task: str, policy: str) -> tuple[Content, Content]:
        """A policy's source and its files."""
        keys = self.study.config.policies[policy]
        files, source = self.sources.files(with_task(keys.files, task)), Content()
        interpreter = self._own_interpreter(policy) if keys.is_hosted else self.interpreter(scene)
        if keys.python:
            source = self.sources.module(keys.python, interpreter, keys.path)
            check_defined(keys.python, (self.study.folder / name for name in source.files))
        elif keys.checkpoint:
            source, saved = checkpoint_parts(keys, task, self.sources, interpreter)
            files |= saved
        elif not isinstance(interpreter, CondaEnvironment):
            installed = interpreter.versions(*servers.LIBRARIES)
            servers.check_libraries(installed, interpreter.command or "python")
        for text in _texts(with_task(keys.args, task)):
            if self._names_an_unhashed_file(text, files | source):
                raise JostleError(
                    f"its `args` name '{text}', which its `files` don't cover, so new content "
                    "there would go unnoticed. Add it to `files`."
                )
        return source, files

    def _names_an_unhashed_file(self, text: str, hashed: Content) -> bool:
        folder = self.study.folder
        # os.path, since any text must be safe to ask about, even a long prompt.
        path = folder / at_home(text)
        if not text.strip("./") or not os.path.exists(path):  # noqa: PTH110
            return False
        covered = {(folder / name).resolve() for name in hashed.files}
        inside = (file.resolve() for file in self.sources.walk(path))
        first = next(inside, None)
        return first is not None and first not in covered and covered.isdisjoint(inside)


def _how_to_get(distribution: str, keys: SceneConfig, interpreter: Interpreter) -> str:
    if isinstance(interpreter, CondaEnvironment):
        return (
            f"{keys.conda} must pin the version of {distribution}, as in `{distribution}==1.2.3`."
        )
    if keys.conda and not keys.interpreter:
        return f"{distribution} isn't installed here. To use {keys.conda}, pass `--sdm conda`."
    where = keys.interpreter or "Jostle's environment"
    advice = INSTALL.get(distribution, "Install it.")
    return f"{distribution} isn't installed in {where}. {advice} Or set the scene's `interpreter`."


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _twin_hosts(study: Study) -> Iterator[str]:
    """No identity covers all that an interpreter has installed, so it can't tell two apart."""
    first: dict[str, str] = {}
    policies, environment = study.config.policies, attrgetter("interpreter", "conda")
    for name, keys in policies.items():
        alike = content_hash([policy_identity(keys), keys.checkpoint, keys.path, keys.files])
        if environment(policies[twin := first.setdefault(alike, name)]) != environment(keys):
            yield (
                f"{study.where('policies', name)}: the policies '{twin}' and '{name}' differ only "
                "in their interpreters, so one's episodes could stand for the other's. Give each "
                "its own `version`."
            )


def _twin_servers(study: Study) -> Iterator[str]:
    first: dict[str, str] = {}
    for name, keys in study.config.policies.items():
        if keys.url:
            identity = content_hash([policy_identity(keys), sorted(keys.files)])
            if (twin := first.setdefault(identity, name)) != name:
                yield (
                    f"{study.where('policies', name, 'version')}: the servers '{twin}' and "
                    f"'{name}' have one identity, so one's episodes would stand for the other's. "
                    "Give each its own `version`."
                )
