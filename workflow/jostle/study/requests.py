"""Studies that a command makes from config.yaml alone, and publishes beside `latest`."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from jostle.errors import JostleError, options
from jostle.study.config import SensitivityOptions
from jostle.study.model import refusal
from jostle.study.scenarios import HuntOptions, ScenarioSet
from jostle.study.study import DeclaredSet, Study, checked, read_config

VARIABLE = "JOSTLE_REQUEST"
"""The environment variable that carries a request from the command to the Snakefile."""


@dataclass(frozen=True)
class HuntRequest:
    """The arguments of `jostle hunt`. An empty list stands for all."""

    options: HuntOptions
    policies: list[str]
    scenes: list[str]
    tasks: list[str]
    link: Literal["hunt"] = "hunt"
    """The name, in results/, of the link to its run."""

    def study(self, config: Path, overrides: Mapping[str, Any]) -> Study:
        """A study with a hunt on each scene that one of the policies runs on."""
        study, against = read_config(config, overrides), self.options.against
        if study.faults:
            raise refusal(study.faults)
        known = study.config.policies
        named = [policy for name in self.policies for policy in study.named(name)]
        _refuse_unknown("policy", filter(None, [*named, against]), known)
        _refuse_unknown("scene", self.scenes, study.config.scenes)
        study = with_policies(study, [*(named or known), *filter(None, [against])])
        usable = [
            scene
            for scene in study.config.scenes
            if set(study.policies(scene)) - {against} and against in (None, *study.policies(scene))
        ]
        scenes = list(dict.fromkeys(self.scenes or usable or study.config.scenes))
        sets = [
            ScenarioSet(
                id="hunt" if len(scenes) == 1 else f"hunt-{scene}",
                scene=scene,
                tasks=list(dict.fromkeys(self.tasks)) or None,
                hunt=self.options,
            )
            for scene in scenes
        ]
        return checked(replace(study, sets=[DeclaredSet(keys, study.file, None) for keys in sets]))


@dataclass(frozen=True)
class DiagnosisRequest:
    """The arguments of `jostle diagnose`."""

    episodes: int
    policy: str | None
    scene: str | None
    tasks: list[str]
    link: Literal["diagnosis"] = "diagnosis"

    def study(self, config: Path, overrides: Mapping[str, Any]) -> Study:
        """A study of that policy alone, with one set."""
        study = read_config(config, overrides)
        if study.faults:
            raise refusal(study.faults)
        policy = _the_one("policy", self.policy, study.config.policies)
        study = with_policies(study, [policy])
        scenes = {name: name for name in study.config.scenes if study.policies(name)}
        keys = ScenarioSet(
            id="diagnosis",
            scene=_the_one("scene", self.scene, scenes or study.config.scenes),
            tasks=list(dict.fromkeys(self.tasks)) or None,
            hunt=HuntOptions(episodes=self.episodes),
        )
        return checked(replace(study, sets=[DeclaredSet(keys, study.file, None, diagnoses=True)]))


Request = HuntRequest | DiagnosisRequest


def with_policies(study: Study, names: list[str]) -> Study:
    """The study with only these policies, and without the keys that name others or its sets."""
    policies = {name: study.config.policies[name] for name in names}
    keys = {"policies": policies, "baseline": names[0], "sensitivity": SensitivityOptions()}
    return replace(study, config=study.config.model_copy(update=keys))


def _refuse_unknown(kind: str, names: Iterable[str], known: Mapping[str, Any]) -> None:
    for name in (name for name in names if name not in known):
        raise JostleError(f"The study has no {kind} '{name}'. {options(name, known)}")


def _the_one(kind: str, name: str | None, known: Mapping[str, Any]) -> str:
    if not name and len(known) > 1:
        raise JostleError(f"Name one {kind}, with --{kind}. {options('', known)}")
    _refuse_unknown(kind, filter(None, [name]), known)
    return name or next(iter(known))


def send(request: Request) -> None:
    os.environ[VARIABLE] = TypeAdapter(Request).dump_json(request).decode()


def received() -> Request | None:
    """The request of the command that started this workflow, if one did."""
    text = os.environ.get(VARIABLE)
    return TypeAdapter(Request).validate_json(text) if text else None
