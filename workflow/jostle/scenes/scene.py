"""The Scene interface that every backend implements, and the types that it uses."""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from jostle.errors import JostleError
from jostle.scenes.watch import Watch

Array = NDArray[np.float64]
Picture = NDArray[np.uint8]
Offers = dict[str, dict[str, dict[str, Any]]]
"""Kind ("actuator", "body", ...) → name → the traits that a plan checks."""

PICTURE_PREFIX = "images."
OWN_PICTURES = "own pictures"
"""The key of `details` that lists a scene's `own_pictures`, for those who read stored episodes."""
UNREACHED = "beyond visual effects"
"""The key of `details` that lists those of them in which lights, cameras and surfaces stay."""
OUTCOME = "The `success` that the backend's `step` returned"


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
    idle_action: str | list[float] | None = None
    has_success: bool = True
    """False if the `success` that `step` returns is ignored: a measure decides, or nothing does."""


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


def as_success(value: Any, source: str) -> bool:
    """A simulator's verdict as a boolean. `source` names the value, for the refusal."""
    if type(value) in (bool, np.bool_):
        return bool(value)
    # A tensor may be on a GPU.
    verdict = np.asarray(value.tolist() if hasattr(value, "tolist") else value, dtype=object)
    if verdict.size == 1 and verdict.item() in (0, 1):
        return bool(verdict.item())
    raise JostleError(
        f"{source} is {reprlib.repr(verdict.tolist())}, and a success must be true, false, 0 or 1. "
        "Use a value that says whether the task is solved, such as a score compared with a "
        "threshold."
    )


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
    milestones: Sequence[str] = ()
    """The events on the way to the goal, in order, for a scene that gives no `milestones`."""
    own_pictures: Sequence[str] = ()
    """The fields of `observe` that are RGB pictures, which need no `cameras`."""
    deferred_pictures: Sequence[str] = ()
    """Those of them that `observe` leaves out, for `draw_field` to draw when they are read."""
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
        """Fresh copies of every field but the cameras'. Observing must have no side effects."""

    @abstractmethod
    def step(self, action: Array) -> Outcome: ...

    @abstractmethod
    def state(self) -> Array:
        """The simulator's state, which digests are taken of."""

    def render(self, camera: str) -> Picture:
        """An upright RGB picture from one of the settings' cameras."""
        raise JostleError(f"This backend can't render, so it has no camera '{camera}'.")

    def draw_field(self, field: str) -> Picture:
        """The value of one of the `drawn_fields`."""
        return self.render(field.removeprefix(PICTURE_PREFIX))

    def around_change(self) -> AbstractContextManager[None]:
        """A context around each change that a world effect makes, after which `observe` has it."""
        return nullcontext()

    def at_goal(self) -> bool:
        """Whether the task is solved right now. False if the scene can't tell between steps."""
        return False

    def idle_action(self) -> Array:
        """The action that asks the robot to stay as it is."""
        return np.zeros(self.action_size)

    @property
    def idle_rule(self) -> str:
        """What the robot gets before any action arrives, unless the key `idle_action` is set.

        "zeros" is a guess, "first" is the policy's first action, "own" is an `idle_action` that
        the backend worked out, and "hold" is one for which it also overrides the controller.
        """
        return "zeros" if type(self).idle_action is Scene.idle_action else "own"

    def zero_action(self) -> Array:
        """The valid action that is nearest to zero."""
        return np.zeros(self.action_size)

    def stand_in(self, first: Array) -> Array:
        """The action for the steps before any of the policy's arrives, given its first."""
        rule = self.settings.idle_action
        if rule is None:
            return first if self.idle_rule == "first" else self.idle_action()
        if isinstance(rule, str):
            return first if rule == "first" else self.zero_action()
        if len(rule) != self.action_size:
            raise JostleError(
                f"`idle_action` has {len(rule)} values, and an action of '{self.task}' has "
                f"{self.action_size}."
            )
        return np.array(rule, dtype=float)

    def idle_drift(self) -> float:
        """How far `idle_action` moves a hand, in metres, if known. The probe asks after a reset."""
        return 0.0

    def control_period(self) -> float | None:
        """The simulated seconds of one step, if known. The probe asks after a reset."""
        return None

    def action_widths(self) -> Array:
        """The width of each action value's range: infinite if unknown, and 0 if it is discrete."""
        return np.full(self.action_size, np.inf)

    def lagging(self) -> list[str]:
        """When the observation lags the simulator's state: at the "start", "later", or both.

        The probe asks, and resets the scene afterwards.
        """
        return []

    def happened(self, event: str) -> bool:
        raise JostleError(f"This scene has no event '{event}'.")

    def reward(self) -> float | None:
        """The simulator's reward for the last step, or None if it gives no rewards."""
        return None

    def info(self) -> Mapping[str, Any]:
        """What else the simulator said about the last step. Measures and milestones name keys."""
        return {}

    def timed_out(self) -> bool | None:
        """Whether the last step's `ended` was a time limit. None leaves that to the step count."""
        return None

    def watch(self) -> Watch:
        """A new observer for the episode that has just begun."""
        return Watch()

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

    @property
    def picture_fields(self) -> list[str]:
        cameras = sorted(self.settings.cameras)
        return [*(PICTURE_PREFIX + camera for camera in cameras), *self.own_pictures]

    @property
    def drawn_fields(self) -> list[str]:
        """The pictures that are drawn only when they are read."""
        cameras = self.settings.cameras
        return [*(PICTURE_PREFIX + camera for camera in cameras), *self.deferred_pictures]

    def part(self, kind: type[SomePart]) -> SomePart:
        for part in self.parts:
            if isinstance(part, kind):
                return part
        raise JostleError(f"This scene offers no {kind.__name__.lower()}.")
