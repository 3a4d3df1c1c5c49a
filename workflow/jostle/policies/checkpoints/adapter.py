"""What every kind of checkpoint provides, to the planner and to the worker."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from jostle.errors import JostleError, options
from jostle.files import at_home


class Needs(NamedTuple):
    """The files and the libraries on which a checkpoint's actions depend."""

    files: dict[str, Path]
    """Files or folders, by their role. The identity has the role, so they may be moved."""
    libraries: tuple[str, ...]
    """Distributions, as pip names them."""
    label: str | None = None
    """What identifies weights that aren't in `files`, such as a hub's id and revision."""


class Adapter(ABC):
    """A checkpoint, with the methods of a user's policy class.

    A subclass is built from the checkpoint's path and the policy's `args`. It imports its library
    only then, since the planner calls the class methods in an environment that may lack it.
    """

    revision: ClassVar[int] = 1
    """Part of the identity: raise it when the adapter's actions change."""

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
        taken = list(inspect.signature(cls).parameters.values())[1:]
        if not any(each.kind is each.VAR_KEYWORD for each in taken):
            known = [each.name for each in taken]
            if unknown := [name for name in args if name not in known]:
                raise JostleError(
                    f"it has no argument '{unknown[0]}'. {options(unknown[0], known)}"
                )

    @abstractmethod
    def reset(self, seed: int) -> None: ...

    @abstractmethod
    def act(self, observation: Mapping[str, Any]) -> Any: ...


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
