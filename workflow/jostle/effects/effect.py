"""What every effect declares, and the two ways in which one can act."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from jostle.effects.arguments import Argument
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.scene import PICTURE_PREFIX, Part, Scene

ACTION = "action"
MISSING: Any = object()
"""What a transform returns to take a field out of the observation."""


class Effect:
    """One perturbation in one episode. The class's docstring is its entry in `jostle effects`."""

    revision: ClassVar[int] = 1
    """Part of the episode's identity: raise it when a bundled effect's behaviour changes."""
    arguments: ClassVar[dict[str, Argument]] = {}
    level: ClassVar[str | None] = None
    """The argument that a curve groups by."""
    identity: ClassVar[dict[str, Any]] = {}
    """Arguments at which the effect rightly changes nothing."""
    needs: ClassVar[tuple[type[Part], ...]] = ()
    target_kinds: ClassVar[tuple[str, ...]] = ()
    """What `target` may name. Empty if the effect takes none."""
    target_required: ClassVar[bool] = True

    def __init__(
        self, scene: Scene, targets: list[str], args: dict[str, Any], rng: np.random.Generator
    ) -> None:
        self.scene = scene
        self.targets = targets or self.default_targets()
        self.args = args
        self.rng = rng
        self.drawn: dict[str, Any] = {}
        """What the effect itself drew from `rng`, for `variations`."""
        self.prepare()

    def prepare(self) -> None:
        """Draw or compute what holds for the whole episode. The scene has just been reset."""

    def default_targets(self) -> list[str]:
        return []

    def is_identity(self) -> bool:
        """Whether this episode is valid even if nothing changed."""
        return any(self.args[name] == value for name, value in self.identity.items())

    @classmethod
    def spell_target(cls, target: str) -> str:
        """The one spelling of a target that has several."""
        return target

    @classmethod
    def why_endless(cls, args: dict[str, Any]) -> str | None:
        """Why the effect can't end, or None if it can. `args` is empty to ask in general."""
        return None

    @classmethod
    def check_target(
        cls, target: str, traits: dict[str, Any], args: dict[str, Any]
    ) -> Iterator[str]:
        """Why the plan must be refused, given the traits of a target that exists."""
        yield from ()

    @classmethod
    def check_scene(cls, capabilities: Capabilities, args: dict[str, Any]) -> Iterator[str]:
        """Why the plan must be refused, given a scene that has the parts in `needs`."""
        yield from ()


class WorldEffect(Effect, ABC):
    """Changes the simulator once, and stays. It can end if it defines `undo`."""

    @abstractmethod
    def measure(self) -> Any:
        """Read what the effect changes back from the simulator, for the receipt."""

    @abstractmethod
    def apply(self) -> None: ...

    def undo(self) -> None:
        """Apply the inverse. Putting back a remembered value would clobber other effects."""

    @classmethod
    def why_endless(cls, args: dict[str, Any]) -> str | None:
        return "it has no inverse" if cls.undo is WorldEffect.undo else None


class Timing(Protocol):
    def may_apply(self, step: int) -> bool:
        """Exact up to the current step. For a later one, True unless it is ruled out."""


@dataclass(slots=True)
class Moment:
    """Where a transform is being applied."""

    field: str
    step: int
    rng: Callable[[], np.random.Generator]
    """Gives this field's and this step's own stream, whichever other steps get computed."""


class Transform(Effect, ABC):
    """Changes a value on each step of its window."""

    @property
    def removes(self) -> bool:
        """Whether `transform` returns MISSING."""
        return False

    @property
    def keeps_history(self) -> bool:
        """Whether to ask `wants` at all."""
        return type(self).wants is not Transform.wants

    @abstractmethod
    def transform(self, value: Any, moment: Moment) -> Any:
        """Return the new value, and leave `value` as it is."""

    def wants(self, step: int, timing: Timing) -> bool:
        """Whether `keep` needs this step's value. A picture is rendered to provide it."""
        return False

    def keep(self, value: Any, moment: Moment) -> None:
        """Hold on to a value for a later step. Called before `transform`."""


class ObservationTransform(Transform, ABC):
    target_kinds = ("field",)


class PictureTransform(ObservationTransform, ABC):
    """Acts on the cameras in `target`, or on all of them."""

    target_required = False

    def default_targets(self) -> list[str]:
        return [PICTURE_PREFIX + camera for camera in sorted(self.scene.settings.cameras)]

    @classmethod
    def spell_target(cls, target: str) -> str:
        return PICTURE_PREFIX + target.removeprefix(PICTURE_PREFIX)

    @classmethod
    def check_scene(cls, capabilities: Capabilities, args: dict[str, Any]) -> Iterator[str]:
        if not any(name.startswith(PICTURE_PREFIX) for name in capabilities.offers["field"]):
            yield "it changes pictures, and the scene has none. Give the scene `cameras`."


class ActionTransform(Transform, ABC):
    def default_targets(self) -> list[str]:
        return [ACTION]
