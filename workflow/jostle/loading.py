"""Importing what a study names as `module:Name`."""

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


def load(reference: str) -> Any:
    module_name, _, name = reference.partition(":")
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        raise JostleError(f"Can't import '{module_name}': {describe(error)}.") from error
    if not hasattr(module, name):
        public = [key for key, value in vars(module).items() if callable(value) and key[:1] != "_"]
        raise JostleError(f"Module '{module_name}' has no '{name}'. {options(name, public)}")
    return getattr(module, name)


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
    def path_stats(self, path: str) -> dict[str, int]:
        source = self.get_data(path)
        return {"mtime": zlib.crc32(source), "size": len(source)}


def distrust_file_times() -> None:
    """Python reuses bytecode while its source keeps its size and its time, to the second.

    An edit that kept both would run the old code under the new code's identity.
    """
    finder = machinery.FileFinder.path_hook(
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (_StampedByContent, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )
    ours = {Path(os.__file__).parent, Path(__file__).parent}

    def for_users_code(entry: str) -> Any:
        path = Path(entry)
        if {"site-packages", "dist-packages"} & {*path.parts} or ours & {path, *path.parents}:
            raise ImportError
        return finder(entry)

    sys.path_hooks.insert(0, for_users_code)
    sys.path_importer_cache.clear()
