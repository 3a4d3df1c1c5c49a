"""Importing what a study names as `module:Name`."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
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
