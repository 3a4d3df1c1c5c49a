"""What a worker is told, to open a planned scene and policy, and to start an episode."""

import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

from jostle.files import at_home
from jostle.plan.plan import Plan, Scenario, Setup
from jostle.policies.policy import PolicySettings
from jostle.scenes.scene import SceneSettings


def python_command(interpreter: str | None, folder: Path) -> str:
    """A path starts from the study's folder. It isn't resolved: a venv's Python is a link."""
    if interpreter and "/" in interpreter:
        return str((folder / at_home(interpreter)).absolute())
    return interpreter or sys.executable


def with_task(value: Any, task: str) -> Any:
    """Put the task in place of `{task}`, and leave other braces as they are."""
    if isinstance(value, dict):
        return {key: with_task(item, task) for key, item in value.items()}
    if isinstance(value, list):
        return [with_task(item, task) for item in value]
    return value.replace("{task}", task) if isinstance(value, str) else value


def scene_request(
    keys: dict[str, Any], task: str, versions: dict[str, Any], effects: list[str]
) -> dict[str, Any]:
    return {
        "backend": keys["backend"],
        "task": task,
        "settings": {field.name: keys[field.name] for field in fields(SceneSettings)},
        "versions": versions,
        "effects": effects,
    }


def episode_request(scenario: Scenario, seed: int) -> dict[str, Any]:
    return {
        "start": [scenario.random_seed(seed), seed, scenario.params],
        "perturbations": scenario.perturbations,
    }


def policy_request(plan: Plan, setup: Setup, port: int | None = None) -> dict[str, Any]:
    """`port` is that of the server which the job has started."""
    keys = plan.config["policies"][setup.policy]
    # Half, so that a silent server is told apart from a simulator that hangs.
    settings = vars(policy_settings(keys, plan.config["episode_timeout_s"] / 2, port))
    if keys["vla_eval"]:
        suite = plan.config["scenes"][setup.scene]["options"].get("suite")
        settings["task"] = {"name": setup.task} | ({"suite": suite} if suite else {})
    return {"settings": settings | {"args": with_task(keys["args"], setup.task)}}


def policy_settings(keys: dict[str, Any], timeout_s: float, port: int | None) -> PolicySettings:
    given = {field.name: keys[field.name] for field in fields(PolicySettings) if field.name in keys}
    for protocol in ("openpi", "vla_eval") if port else ():
        given[protocol] = given[protocol] and given[protocol].replace("{port}", str(port))
    return PolicySettings(**given, timeout_s=timeout_s)
