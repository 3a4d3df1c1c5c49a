"""LIBERO's suites, for planning without importing it. tasks.json lists tasks in LIBERO's order."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from jostle.errors import JostleError

SUITES: dict[str, list[str]] = json.loads(Path(__file__).with_name("tasks.json").read_bytes())
STEP_LIMITS = {
    "libero_spatial": 220,
    "libero_object": 280,
    "libero_goal": 300,
    "libero_10": 520,
    "libero_90": 400,
}
STARTS = 50
START_PARAM = "init_state_index"


def check_starts(scenarios: Iterable[Mapping[str, Any]], seeds: int) -> None:
    for params in scenarios:
        index = params.get(START_PARAM, 0)
        if type(index) is not int or not 0 <= index < STARTS:
            raise JostleError(
                f"`{START_PARAM}` must be a whole number from 0 to {STARTS - 1}, not {index!r}."
            )
        if START_PARAM not in params and seeds > STARTS:
            raise JostleError(
                f"LIBERO has {STARTS} starts for a task, so {seeds} seeds would count some twice. "
                f"Use at most {STARTS}. To repeat starts, give the set the param "
                f"`{START_PARAM}: {{range: [0, {STARTS - 1}], steps: {STARTS}}}`."
            )


def count_starts(scenarios: Iterable[Mapping[str, Any]]) -> int:
    return sum(1 if START_PARAM in params else STARTS for params in scenarios)


def instruction(task: str) -> str:
    """LIBERO's instruction for a task: its name, without a prefix such as KITCHEN_SCENE3."""
    return " ".join(word for word in task.split("_") if not word[0].isupper())
