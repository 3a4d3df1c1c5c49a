"""The base classes of effects: world effects change the simulator, transforms change values."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import starmap
from typing import Any, ClassVar, Protocol

import numpy as np

from jostle.effects.arguments import REQUIRED, Argument
from jostle.effects.ranges import Range
from jostle.effects.targets import PICTURES, Targets
from jostle.effects.words import amount, fill, named
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.scene import PICTURE_PREFIX, Part, Scene

ACTION = "action"
MISSING: Any = object()
"""The value that a transform returns to take a field out of the observation."""


class Effect:
    """One perturbation in one episode. The class's docstring is its entry in `jostle effects`."""

    revision: ClassVar[int] = 1
    """Part of the episode's identity: raise it when a bundled effect's behaviour changes."""
    arguments: ClassVar[dict[str, Argument]] = {}
    level: ClassVar[str | None] = None
    """The argument that a curve groups by."""
    identity: ClassVar[dict[str, Any]] = {}
    """Argument values at which the effect is meant to change nothing, such as `factor: 1`."""
    needs: ClassVar[tuple[type[Part], ...]] = ()
    """The parts that the scene must have."""
    libraries: ClassVar[tuple[str, ...]] = ()
    """The modules in `errors.INSTALL` that the scene's interpreter must have."""
    target_kinds: ClassVar[tuple[str, ...]] = ()
    """The kinds of thing that `target` may name, such as "body". Empty if it takes no target."""
    target_required: ClassVar[bool] = True
    words: ClassVar[tuple[str, ...]] = ()
    """Templates of what it does, such as "a delay of {steps:step}". The first that fits is used."""
    ranges: ClassVar[tuple[Range, ...]] = ()
    """What a hunt tries, if it is given no perturbations."""
    instant: ClassVar[bool] = False
    """Whether it is over at once, like a push, so that it happens "at" a step, not "from" it."""

    def __init__(
        self, scene: Scene, targets: list[str], args: dict[str, Any], rng: np.random.Generator
    ) -> None:
        self.scene = scene
        self.targets = targets or self.default_targets()
        self.args = args
        self.rng = rng
        self.drawn: dict[str, Any] = {}
        """Values that the effect itself drew from `rng`, by name, for `variations`."""
        self.prepare()

    def prepare(self) -> None:
        """Draw or compute what holds for the whole episode. The scene has just been reset."""

    def default_targets(self) -> list[str]:
        return []

    def is_identity(self) -> bool:
        """Whether this episode is valid even if nothing changed."""
        return any(self.args[name] == value for name, value in self.identity.items())

    @classmethod
    def in_words(cls, targets: list[str], args: dict[str, Any]) -> str:
        """What the effect does, to follow "fails with". `args` has the arguments that are given."""
        defaults = {n: a.default for n, a in cls.arguments.items() if a.default is not REQUIRED}
        values = defaults | args | {"target": named(targets)}
        plain = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", cls.__name__).lower()
        plain += f" on {named(targets)}" if targets else ""
        text, said = fill(cls.words, values) or (plain, set())
        rest = ", ".join(f"{name} {amount(args[name])}" for name in args if name not in said)
        return f"{text} ({rest})" if rest else text

    @classmethod
    def spell_target(cls, target: str) -> str:
        """The canonical name of a target that can be written in several ways."""
        return target

    @classmethod
    def find_target(cls, target: str, known: Collection[str]) -> str:
        """A scene's own name for a target in its canonical spelling, given the names it has."""
        return target

    @classmethod
    def why_endless(cls, args: dict[str, Any]) -> str | None:
        """Why the effect can't end, or None if it can. `args` is empty to ask in general."""
        return None

    @classmethod
    def check_target(
        cls, target: str, traits: dict[str, Any], args: dict[str, Any]
    ) -> Iterator[str]:
        """Reasons to refuse the plan, given the traits of a target that exists."""
        yield from ()

    @classmethod
    def check_scene(cls, capabilities: Capabilities, args: dict[str, Any]) -> Iterator[str]:
        """Reasons to refuse the plan, given a scene that has the parts in `needs`."""
        yield from ()

    @classmethod
    def targets_of(cls, declared: Range) -> Targets | None:
        """The targets that one of its `ranges` is for, if it names any."""
        if declared.on or not (cls.target_kinds and cls.target_required):
            return declared.on
        return Targets(cls.target_kinds[0], f"every {cls.target_kinds[0]}")

    @classmethod
    def why_idle(cls, capabilities: Capabilities, args: dict[str, Any]) -> str | None:
        """Why a scene that accepts these arguments would stay as it is, so a hunt omits them."""
        return None

    @classmethod
    def warn_of_target(
        cls, target: str, traits: dict[str, Any], args: dict[str, Any]
    ) -> Iterator[str]:
        """Warnings for the plan, given the traits of a target that exists."""
        yield from ()


class WorldEffect(Effect, ABC):
    """An effect that changes the simulator once. The change lasts until `undo`, if it has one."""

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
    """The steps on which a transform applies."""

    def may_apply(self, step: int) -> bool:
        """Whether the transform applies on a step. For a future step: whether it still could."""


@dataclass(slots=True)
class Moment:
    """The field and the step that a transform is being applied to."""

    field: str
    step: int
    rng: Callable[[], np.random.Generator]
    """Returns this field's and step's generator, independent of which other steps are computed."""


class Transform(Effect, ABC):
    """An effect that changes an observation's field or the action on each step of its window."""

    @property
    def removes(self) -> bool:
        """Whether `transform` returns MISSING."""
        return False

    @property
    def keeps_history(self) -> bool:
        """Whether the transform needs earlier values, so that `wants` and `keep` are called."""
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
    """An effect on fields of the observation, on their way to the policy."""

    target_kinds = ("field",)


class PictureTransform(ObservationTransform, ABC):
    """A transform of the pictures in `target`, or of all: the cameras' and the scene's own."""

    target_required = False

    def default_targets(self) -> list[str]:
        return self.scene.picture_fields

    @classmethod
    def targets_of(cls, declared: Range) -> Targets:
        return declared.on or PICTURES

    @classmethod
    def spell_target(cls, target: str) -> str:
        return PICTURE_PREFIX + target.removeprefix(PICTURE_PREFIX)

    @classmethod
    def find_target(cls, target: str, known: Collection[str]) -> str:
        bare = target.removeprefix(PICTURE_PREFIX)
        return bare if target not in known and bare in known else target

    @classmethod
    def check_target(
        cls, target: str, traits: dict[str, Any], args: dict[str, Any]
    ) -> Iterator[str]:
        if not _is_picture(target, traits):
            yield f"'{target}' isn't a picture, which is height × width × 3 bytes."

    @classmethod
    def check_scene(cls, capabilities: Capabilities, args: dict[str, Any]) -> Iterator[str]:
        if not any(starmap(_is_picture, capabilities.offers["field"].items())):
            yield "it changes pictures, and the scene has none. Give the scene `cameras`."


def _is_picture(field: str, traits: dict[str, Any]) -> bool:
    return bool(traits.get("picture")) or field.startswith(PICTURE_PREFIX)


class ActionTransform(Transform, ABC):
    """An effect on the action, on its way to the robot."""

    def default_targets(self) -> list[str]:
        return [ACTION]
