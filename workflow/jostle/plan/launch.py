"""What a worker is told, to open a planned scene and policy, and to start an episode."""

import sys
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from jostle.episode.readings import MeterSettings
from jostle.files import at_home
from jostle.plan.plan import Plan, PlannedScene, Scenario, Setup
from jostle.policies.policy import PolicySettings
from jostle.scenes.scene import SceneSettings
from jostle.study.config import Config, PolicyConfig
from jostle.study.families import filled
from jostle.study.measures import Threshold


def python_command(interpreter: str | None, folder: Path) -> str:
    """The command for an `interpreter` key. Its path isn't resolved: a venv's Python is a link."""
    if interpreter and "/" in interpreter:
        return str((folder / at_home(interpreter)).absolute())
    return interpreter or sys.executable


def with_task(value: Any, task: str) -> Any:
    return filled(value, "{task}", task)


def scene_request(
    keys: PlannedScene, task: str, versions: Mapping[str, str | None], effects: list[str]
) -> dict[str, Any]:
    settings = keys.model_dump(mode="json", include={f.name for f in fields(SceneSettings)})
    if keys.runs_to_its_end:
        settings |= {"success": None, "success_at": "end", "has_success": False}
    return {
        "backend": keys.backend,
        "task": task,
        "settings": settings,
        "versions": versions,
        "effects": effects,
        "measuring": vars(_meter_settings(keys)),
    }


def _meter_settings(keys: PlannedScene) -> MeterSettings:
    measures = {
        keys.reading_key(name): {
            "name": name,
            **each.model_dump(include={"info", "python", "take"}),
        }
        for name, each in keys.measures.items()
    }
    judged_by = keys.success.measure if isinstance(keys.success, Threshold) else None
    return MeterSettings(measures, keys.milestones, keys.measure_files, judged_by)


def episode_request(scenario: Scenario, seed: int) -> dict[str, Any]:
    perturbations = [each.stored for each in scenario.perturbations]
    return {"start": scenario.start(seed), "perturbations": perturbations}


def policy_request(plan: Plan, setup: Setup, port: int | None = None) -> dict[str, Any]:
    """The request that opens a setup's policy. `port` is that of a server that the job started."""
    keys = plan.policy_keys(setup)
    settings = vars(policy_settings(keys, answer_timeout_s(plan.config), port))
    if keys.vla_eval:
        suite = plan.scene_keys(setup).options.get("suite")
        settings["task"] = {"name": setup.task} | ({"suite": suite} if suite else {})
    return {
        "settings": settings
        | {key: with_task(settings[key], setup.task) for key in ("args", "checkpoint")}
    }


def answer_timeout_s(config: Config) -> float:
    """A server's time for one answer: half an episode's, to tell its silence from a hung scene."""
    return config.episode_timeout_s / 2


def policy_settings(keys: PolicyConfig, timeout_s: float, port: int | None) -> PolicySettings:
    given = keys.model_dump(mode="json", include={f.name for f in fields(PolicySettings)})
    for protocol in ("openpi", "vla_eval") if port else ():
        given[protocol] = given[protocol] and given[protocol].replace("{port}", str(port))
    return PolicySettings(**given, kind=keys.kind, checkpoint=keys.checkpoint, timeout_s=timeout_s)
