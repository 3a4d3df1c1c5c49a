"""What is known of an episode once it is over."""

import json
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass
class Receipt:
    index: int
    type: str
    target: str | None
    event: str
    specified_step: int | None
    fired_step: int | None = None
    reason: str | None = None
    before: str | None = None
    after: str | None = None
    applications: int = 0
    checked: int = 0
    changed: int = 0
    exposure: float | None = None
    read: bool | None = None


@dataclass
class Record:
    status: str
    reason: str | None = None
    success: bool | None = None
    steps: int | None = None
    start_digest: str | None = None
    trajectory_digest: str | None = None
    draws: list[dict[str, Any]] = field(default_factory=list)
    """What each perturbation drew."""
    receipts: list[Receipt] = field(default_factory=list)
    actions: bytes = b""
    """The policy's, before any transform: a row of little-endian float64 for each step."""
    step_digests: bytes = b""
    """A little-endian CRC-32 of the state after each step."""


def plain(value: Any) -> Any:
    """A value that was read from a simulator, in JSON's types."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_text(value: Any) -> str:
    return json.dumps(plain(value))
