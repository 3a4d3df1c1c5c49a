"""What every kind of checkpoint provides, to the planner and to the worker."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from jostle.errors import JostleError, counted, options
from jostle.files import at_home


class Needs(NamedTuple):
    """The files and the libraries on which a checkpoint's actions depend."""

    files: dict[str, Path]
    """Files or folders, by their role. The identity has the role, so they may be moved."""
    libraries: tuple[str, ...]
    """Distributions, as pip names them."""
    label: str | None = None
    """What identifies weights that aren't in `files`, such as a hub's id and revision."""


class MisfitError(ValueError):
    """An observation or an action isn't what a checkpoint was made for.

    Before a run it is a refusal. In an episode, where a perturbation may have removed a field, it
    is the policy's own exception.
    """


class Offer(NamedTuple):
    """What a scene gives a policy and takes from it, through the policy's wiring."""

    observation: Mapping[str, Any]
    """Zeros, in the shape of each field."""
    action_size: int
    action_reach: float | None
    """Half the narrowest range of an action's values: 0 if they are discrete, None if unknown."""
    max_steps: int

    def check_action_size(self, size: int) -> None:
        if size != self.action_size:
            raise MisfitError(
                f"its action has {counted(size, 'number')}, and the scene takes "
                f"{self.action_size}. Was it trained on another environment?"
            )


class Adapter(ABC):
    """A checkpoint, with the methods of a user's policy class.

    A subclass is built from the checkpoint's path and the policy's `args`. It imports its library
    only then, since the planner calls the class methods in an environment that may lack it.
    """

    revision: ClassVar[int] = 1
    """Part of the identity: raise it when the adapter's actions change."""
    refused_keys: ClassVar[dict[str, str]] = {}
    """The keys of a policy that don't go with this kind, each with why, and what to do."""

    @abstractmethod
    def __init__(self, path: str, **args: Any) -> None: ...

    @classmethod
    @abstractmethod
    def recognises(cls, path: Path) -> bool:
        """Whether a path looks like a checkpoint of this kind."""

    @classmethod
    @abstractmethod
    def needs(cls, folder: Path, path: str, args: Mapping[str, Any]) -> Needs:
        """Look at a checkpoint without loading it. Paths are from the study's `folder`."""

    @classmethod
    def check_args(cls, args: Mapping[str, Any]) -> None:
        """Refuse `args` that the constructor doesn't take."""
        check_keywords(args, cls, positional=1)

    @classmethod  # noqa: B027 (optional)
    def check_fit(cls, folder: Path, path: str, args: Mapping[str, Any], offer: Offer) -> None:
        """Raise a `MisfitError` if a look at the checkpoint shows that it can't play a scene."""

    @classmethod
    def args_for(cls, path: Path, offer: Offer) -> dict[str, Any]:
        """The `args` that a new study gives the checkpoint."""
        return {}

    @abstractmethod
    def reset(self, seed: int) -> None: ...

    @abstractmethod
    def act(self, observation: Mapping[str, Any]) -> Any: ...


def check_keywords(args: Mapping[str, Any], function: Callable[..., Any], positional: int) -> None:
    """Refuse the `args` that a function doesn't take after its first `positional` ones."""
    taken = list(inspect.signature(function).parameters.values())[positional:]
    if not any(each.kind is each.VAR_KEYWORD for each in taken):
        known = [each.name for each in taken]
        if unknown := [name for name in args if name not in known]:
            raise JostleError(f"it has no argument '{unknown[0]}'. {options(unknown[0], known)}")


def existing_file(folder: Path, name: str) -> Path:
    """A file that a study names, unless it is absent, empty or a pointer to its content."""
    path = folder / at_home(name)
    if not path.is_file():
        inside = path if path.is_dir() else path.parent
        others = [each.name for each in inside.glob("*") if each.is_file()]
        what = "a folder, not a file" if path.is_dir() else "missing"
        hint = f" {options(path.name, others)}" if others else ""
        raise JostleError(f"'{name}' is {what}.{hint}")
    with path.open("rb") as file:
        start = file.read(100)
    if not start:
        raise JostleError(f"'{name}' is empty. Copy or save it again.")
    if start.startswith(b"version ") and b"git-lfs" in start:
        raise JostleError(f"'{name}' is a Git LFS pointer. Get its content with `git lfs pull`.")
    return path
