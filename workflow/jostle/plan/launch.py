"""What a worker is told, to open a planned scene and policy."""

import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

from jostle.plan.plan import Plan, Setup
from jostle.policies.policy import PolicySettings
from jostle.scenes.scene import SceneSettings


def python_command(interpreter: str | None, folder: Path) -> str:
    """A path starts from the study's folder. It isn't resolved: a venv's Python is a link."""
    if interpreter and "/" in interpreter:
        return str((folder / Path(interpreter).expanduser()).absolute())
    return interpreter or sys.executable


def with_task(value: Any, task: str) -> Any:
    """Put the task in place of `{task}`, and leave other braces as they are."""
    if isinstance(value, dict):
        return {key: with_task(item, task) for key, item in value.items()}
    if isinstance(value, list):
        return [with_task(item, task) for item in value]
    return value.replace("{task}", task) if isinstance(value, str) else value


def scene_request(
    keys: dict[str, Any], task: str, versions: dict[str, str], effects: list[str]
) -> dict[str, Any]:
    return {
        "backend": keys["backend"],
        "task": task,
        "settings": {field.name: keys[field.name] for field in fields(SceneSettings)},
        "versions": versions,
        "effects": effects,
    }


def policy_request(plan: Plan, setup: Setup) -> dict[str, Any]:
    keys = plan.config["policies"][setup.policy]
    settings = {field.name: keys[field.name] for field in fields(PolicySettings)}
    return {"settings": settings | {"args": with_task(keys["args"], setup.task)}}
