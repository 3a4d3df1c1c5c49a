"""The Scene interface that every backend implements, and the types that it uses."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from jostle.errors import JostleError

Array = NDArray[np.float64]
Picture = NDArray[np.uint8]
Offers = dict[str, dict[str, dict[str, Any]]]
"""Kind ("actuator", "body", ...) → name → the traits that a plan checks."""

PICTURE_PREFIX = "images."


@dataclass(frozen=True)
class SceneSettings:
    """A scene's keys in config.yaml, as far as a backend needs them."""

    max_steps: int | None = None
    cameras: dict[str, dict[str, int]] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    state: str = "canonical"
    success: str | None = None
    success_at: str = "first"
    seed_option: str | None = None
    actuator_limits: dict[str, float] = field(default_factory=dict)
    instructions: Any = None
    """The parsed content of the scene's `instructions` file."""


class Start(NamedTuple):
    """Everything that determines an episode's initial state."""

    seed: int
    """The random seed, made from the task, the params and `number`."""
    number: int
    """The seed's number in the study, for a benchmark that pins its starts."""
    params: dict[str, Any]


class Outcome(NamedTuple):
    """The result of a step: whether the task is solved, and whether the simulator ended it."""

    success: bool
    ended: bool = False


class Part:
    """An aspect of a scene that effects act on, such as its actuators or its lights."""

    def offers(self) -> Offers:
        """The targets that perturbations can name in this part, with their traits."""
        return {}

    def remember(self) -> None:
        """Save what `restore` needs. Called after the reset, if the episode has a world effect."""

    def restore(self) -> None:
        """Undo everything that the episode's effects changed, so that the next starts clean."""


SomePart = TypeVar("SomePart", bound=Part)


class Scene(ABC):
    """One task on one simulator. A backend is a subclass, built as `Backend(task, settings)`."""

    action_size: int
    step_limit: int | None = None
    """The task's own limit, for a scene that gives no `max_steps`."""
    parts: Sequence[Part] = ()
    params: Sequence[str] | None = None
    """The params that `reset` reads, or None if the scene can't tell."""
    events: Sequence[str] = ()
    details: Mapping[str, str] = {}
    """Choices that the scene made by itself, such as a fast path, for plan.json."""

    def __init__(self, task: str, settings: SceneSettings) -> None:
        self.task = task
        self.settings = settings

    @abstractmethod
    def reset(self, start: Start) -> None:
        """Begin an episode. The state must depend on `start` alone."""

    @abstractmethod
    def observe(self) -> dict[str, Any]:
        """Fresh copies of every field but the pictures. Observing must have no side effects."""

    @abstractmethod
    def step(self, action: Array) -> Outcome: ...

    @abstractmethod
    def state(self) -> Array:
        """The simulator's state, which digests are taken of."""

    def render(self, camera: str) -> Picture:
        """An upright RGB picture from one of the settings' cameras."""
        raise JostleError(f"This backend can't render, so it has no camera '{camera}'.")

    def at_goal(self) -> bool:
        """Whether the task is solved right now. False if the scene can't tell between steps."""
        return False

    def idle_action(self) -> Array:
        """The action that asks the robot to stay as it is."""
        return np.zeros(self.action_size)

    def happened(self, event: str) -> bool:
        raise JostleError(f"This scene has no event '{event}'.")

    def alternatives(self, field: str) -> dict[str, list[str]]:
        """Other representations of a field, by kind. A picture can come from another camera."""
        cameras = [name for name in self.settings.cameras if PICTURE_PREFIX + name != field]
        return {"camera": cameras} if field.startswith(PICTURE_PREFIX) and cameras else {}

    def alternative(self, field: str, kind: str, name: str) -> Any:
        return self.render(name)

    def close(self) -> None:  # noqa: B027 (optional)
        """Release the simulator."""

    @property
    def max_steps(self) -> int:
        limit = self.settings.max_steps or self.step_limit
        if limit is None:
            raise JostleError(f"'{self.task}' has no step limit. Give the scene `max_steps`.")
        return limit

    def part(self, kind: type[SomePart]) -> SomePart:
        for part in self.parts:
            if isinstance(part, kind):
                return part
        raise JostleError(f"This scene offers no {kind.__name__.lower()}.")
