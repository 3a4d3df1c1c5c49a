"""An episode's readings: the raw values behind its measures, as the store keeps them.

They are a JSON object. A value is null if the scene can't give it, and `{"fault": reason}` if
taking it failed. A key stands for one definition: if a reading's meaning changes, so must its key.
"""

from dataclasses import dataclass, field
from typing import Any

Readings = dict[str, Any]

RETURN = "return"
ROUGHNESS = "roughness"
COLLISION_FORCE = "collision_force"
MISHAP = "mishap"
ENDING = "ending"
"""POLICY_ERROR, TERMINATED or TIMED_OUT. None if it was stopped at its first success."""
MILESTONES = "milestones"
"""The names of the backend's default milestones."""
ADVANCED_AT = "advanced at"
"""The share of the step limit that had passed when it last reached a milestone."""
UNREPLAYED = "unreplayed"
"""Why the last replay couldn't add the readings that the episode lacks."""
FAULT = "fault"

POLICY_ERROR = "policy error"
TERMINATED = "terminated"
TIMED_OUT = "timed out"


def milestone_key(name: str) -> str:
    return f"reached {name}"


def fault_of(reading: Any) -> str | None:
    return reading[FAULT] if isinstance(reading, dict) else None


@dataclass(frozen=True)
class MeterSettings:
    """What a scene asks to have measured, beyond the default readings."""

    measures: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The `name`, `info`, `python` and `take` of each of its own measures, by the reading's key."""
    milestones: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each source file behind those keys, by its path from the study's folder."""
    judged_by: str | None = None
    """The measure that success is judged by."""
