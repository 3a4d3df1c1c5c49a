"""The record of an episode: its outcome, its receipts and its trajectory."""

import hashlib
import json
import math
import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass
class Receipt:
    """The measured record of one event of a perturbation: a row of receipts.parquet."""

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
    """The result of an episode, as the worker hands it to the store."""

    status: str
    reason: str | None = None
    success: bool | None = None
    steps: int | None = None
    start_digest: str | None = None
    trajectory_digest: str | None = None
    draws: list[dict[str, Any]] = field(default_factory=list)
    """The values that each perturbation drew, by name."""
    receipts: list[Receipt] = field(default_factory=list)
    actions: bytes = b""
    """The policy's actions before any transform: a row of little-endian float64 for each step."""
    step_digests: bytes = b""
    """A little-endian CRC-32 of the state after each step."""
    readings: dict[str, Any] | None = None
    """What its measures are made from: see episode/readings.py."""


class Trajectory:
    """The policy's action and the scene's state on each step, as bytes."""

    def __init__(self) -> None:
        self.actions: list[bytes] = []
        self.states: list[bytes] = []

    def copy_to(self, record: Record) -> None:
        record.actions = b"".join(self.actions)
        record.step_digests = np.array([*map(zlib.crc32, self.states)], dtype="<u4").tobytes()
        if record.success is not None:
            record.trajectory_digest = hashlib.sha256(b"".join(self.states)).hexdigest()[:16]


def plain(value: Any) -> Any:
    """Convert a value that may hold NumPy's types to JSON's. NaN and infinity become None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_text(value: Any) -> str:
    return json.dumps(plain(value))
