"""Importing what a study names as `module:Name`."""

import functools
import importlib
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import machinery
from pathlib import Path
from typing import Any

from jostle.errors import JostleError, describe, options
from jostle.waiting import waiting_for

INSTALLED = {"site-packages", "dist-packages"}


def load(reference: str) -> Any:
    """The object that `module:Name` refers to."""
    module_name, _, name = reference.partition(":")
    try:
        with waiting_for(f"'{module_name}' to be imported"):
            module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        raise JostleError(f"Can't import '{module_name}': {describe(error)}.") from error
    if not hasattr(module, name):
        public = [key for key, value in vars(module).items() if callable(value) and key[:1] != "_"]
        raise JostleError(f"Module '{module_name}' has no '{name}'. {options(name, public)}")
    return getattr(module, name)


def is_users_class(kind: type) -> bool:
    """Whether a class comes from a study's own code, and not from a library or from Jostle."""
    return _is_users_package(str(kind.__module__).partition(".")[0])


@functools.cache
def _is_users_package(package: str) -> bool:
    if package == __package__ or package in sys.stdlib_module_names:
        return False
    # A module that a policy's `path` has shadowed is gone, and was the user's.
    module = sys.modules.get(package)
    folders = getattr(module, "__path__", None) or [getattr(module, "__file__", None) or ""]
    return not any(INSTALLED & {*Path(folder).parts} for folder in folders)


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))


def prefer_folder(folder: Path) -> None:
    """Import from `folder` from now on, even what was already imported from elsewhere."""
    sys.path.insert(0, str(folder))
    shadowing = {path.stem for path in folder.glob("*.py")}
    shadowing |= {path.parent.name for path in folder.glob("*/*.py")}
    for name in list(sys.modules):
        top = name.partition(".")[0]
        if top in shadowing and top != __package__ and top not in sys.stdlib_module_names:
            del sys.modules[name]


class _StampedByContent(machinery.SourceFileLoader):
    """A loader that stamps bytecode with a checksum of its source, in place of a time."""

    def path_stats(self, path: str) -> dict[str, int]:
        source = self.get_data(path)
        return {"mtime": zlib.crc32(source), "size": len(source)}


def distrust_file_times() -> None:
    """Make Python recompile a user's module whenever its content has changed.

    By default it reuses bytecode while the source keeps its size and its time, to the second. An
    edit that kept both would run the old code under the new code's identity.
    """
    finder = machinery.FileFinder.path_hook(
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (_StampedByContent, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )
    ours = {Path(os.__file__).parent, Path(__file__).parent}

    def for_users_code(entry: str) -> Any:
        path = Path(entry)
        if INSTALLED & {*path.parts} or ours & {path, *path.parents}:
            raise ImportError
        return finder(entry)

    sys.path_hooks.insert(0, for_users_code)
    sys.path_importer_cache.clear()
