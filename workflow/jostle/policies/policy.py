"""A policy as the step loop sees it, whether it is a Python class, a checkpoint or a server."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from jostle.errors import JostleError
from jostle.policies.wiring.wiring import Wiring
from jostle.scenes.scene import Array


class UnavailableError(JostleError):
    """The policy or the scene can't run any episode for now, so its shard should stop."""


class PolicyError(Exception):
    """A fault of the policy itself: the only kind that `on_error: fail` counts as a failure."""


@dataclass(frozen=True)
class PolicySettings:
    """A policy's keys in config.yaml, as far as the worker needs them."""

    python: str | None = None
    kind: str | None = None
    """The key that says what the policy is."""
    checkpoint: str | None = None
    """The path under that key, if it is one of `checkpoints.KINDS`."""
    args: dict[str, Any] = field(default_factory=dict)
    path: str | None = None
    openpi: str | None = None
    vla_eval: str | None = None
    preset: str | None = None
    inputs: dict[str, Any] = field(default_factory=dict)
    keep_fields: bool = False
    history: int | None = None
    outputs: dict[str, Any] = field(default_factory=dict)
    api_key_env: str | None = None
    replan: int | None = None
    chunk_size: int | None = None
    ignore_greeting: list[str] = field(default_factory=list)
    on_error: str = "retry"
    timeout_s: float = 900
    """How long a server may take over one answer."""
    task: dict[str, Any] = field(default_factory=dict)
    """What a vla-eval server is told as an episode starts."""


class Policy(ABC):
    greeting: dict[str, Any] | None = None
    """What a server said of itself as the last episode began."""

    def __init__(self, settings: PolicySettings) -> None:
        self.settings = settings
        self.wiring = Wiring(settings)
        self._rewired: dict[str, Any] = {}

    def rewire(self, keys: dict[str, Any]) -> None:
        """Play the next episodes with these keys of the wiring written over its own."""
        if keys != self._rewired:
            self._rewired = keys
            self.set_wiring(keys)

    def set_wiring(self, keys: dict[str, Any]) -> None:
        self.wiring = Wiring(replace(self.settings, **keys))

    def begin(self, seed: int) -> None:  # noqa: B027 (optional)
        """Start an episode, with no memory of earlier ones."""

    def check_attention(self, observation: Mapping[str, Any], seed: int) -> None:  # noqa: B027
        """Refuse an episode, before `begin`, if it is unknown which observations get ignored."""

    def answer(self, steps: Sequence[Mapping[str, Any]]) -> Any:
        """One action or a chunk, given the last steps' observations, the current one last."""
        return self.act(self.wiring.show(steps))

    @abstractmethod
    def act(self, observation: Mapping[str, Any]) -> Any:
        """One action or a chunk, given what the wiring shows."""

    def end(self, success: bool | None) -> None:  # noqa: B027 (optional)
        """Finish an episode. `success` is None after an error, or if the scene doesn't judge it."""

    def close(self) -> None:  # noqa: B027 (optional)
        """Release what the policy holds."""


def as_numbers(answer: Any) -> Array:
    """A policy's answer as an array of any shape."""
    try:
        if answer is not None:  # A tensor may be on a GPU, or need its gradient.
            return np.array(answer.tolist() if hasattr(answer, "detach") else answer, dtype="<f8")
    except (TypeError, ValueError):
        pass
    raise JostleError("the policy's `act` must return numbers: an action, or a chunk of them.")
