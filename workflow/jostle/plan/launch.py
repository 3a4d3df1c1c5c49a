"""What a worker is told, to open a planned scene and policy."""

from dataclasses import fields
from typing import Any

from jostle.plan.plan import Plan, Setup
from jostle.policies.policy import PolicySettings
from jostle.scenes.scene import SceneSettings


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
