"""Importing LIBERO, and reading the files that come with it."""

import importlib
import os
import pickle
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from jostle.errors import JostleError
from jostle.scenes.scene import Array

DOWNLOADED_ASSETS = "~/.cache/libero/assets"
ASSET_FOLDERS = (
    *("articulated_objects", "scenes", "stable_hope_objects", "stable_scanned_objects"),
    *("textures", "turbosquid_objects"),
)
GET_ASSETS = (
    f"Get them with `hf download lerobot/libero-assets --repo-type dataset --local-dir "
    f"{DOWNLOADED_ASSETS}`, or link that path to a copy."
)


def import_libero() -> Path:
    """Import LIBERO without its prompts, writes and downloads. Returns the package's folder."""
    # It reads its config file only for paths, and on import needs no more than that one exists.
    given = os.environ.get("LIBERO_CONFIG_PATH")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "config.yaml").touch()
        os.environ["LIBERO_CONFIG_PATH"] = scratch
        package: Any = importlib.import_module("libero.libero")
    os.environ["LIBERO_CONFIG_PATH"] = given or str(Path("~/.libero").expanduser())
    package.config_file = str(Path(os.environ["LIBERO_CONFIG_PATH"], "config.yaml"))
    folder = Path(package.__file__).parent
    package._assets_path_cache = str(_assets(folder))
    return folder


def _assets(package: Path) -> Path:
    """The folder of LIBERO's assets, searched for in the order that LIBERO uses."""
    folder = package / "assets"
    if not folder.exists():
        folder = Path(DOWNLOADED_ASSETS).expanduser()
    if missing := [name for name in ASSET_FOLDERS if not (folder / name).is_dir()]:
        raise JostleError(f"LIBERO's assets are missing: no {folder / missing[0]}. {GET_ASSETS}")
    return folder


def read_starts(path: Path) -> Array:
    """A task's start states, one per row, from torch's zip of a pickled NumPy array."""
    with zipfile.ZipFile(path) as archive, archive.open("archive/data.pkl") as file:
        array = _InertUnpickler(file).load()
    match getattr(array, "state", None):
        case (_, shape, _Inert(arguments=("f8", *_), state=(_, "<", *_)), False, content):
            return np.frombuffer(content.arguments[0].encode("latin1"), "<f8").reshape(shape)
    raise JostleError(f"{path} doesn't hold LIBERO's start states. Install LIBERO again.")


class _Inert:
    """A stand-in for any class that a pickle names. It only stores its arguments and state."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _InertUnpickler(pickle.Unpickler):
    """An unpickler that imports nothing, so that the file can run no code."""

    def find_class(self, module: str, name: str) -> Any:
        return _Inert
