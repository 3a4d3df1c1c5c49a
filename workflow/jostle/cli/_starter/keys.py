"""From `--env` and `--policy` to the keys of a scene and of its policies."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from jostle.errors import JostleError, options
from jostle.files import at_home
from jostle.policies.checkpoints import KINDS
from jostle.scenes.backends import BACKENDS
from jostle.study.families import CHECKPOINT
from jostle.study.model import reference

Keys = dict[str, Any]
LIBERO_CAMERAS = ("agentview", "robot0_eye_in_hand")


def scene_keys(env: str, interpreter: str | None, folder: Path) -> tuple[str, Keys]:
    """The scene's name and its keys."""
    backend, _, task = env.partition(":")
    if backend not in BACKENDS or not task:
        backend, task = "gymnasium", env
    keys: Keys = {"backend": backend, "tasks": [task]}
    if BACKENDS[backend].suites:
        keys |= {"options": {"suite": task}, "tasks": [0]}
    if backend == "libero":  # As its published policies were trained.
        keys["cameras"] = {name: {"width": 256, "height": 256} for name in LIBERO_CAMERAS}
        keys["state"] = "robosuite"
    if interpreter:
        keys["interpreter"] = _command(interpreter, folder)
    return _as_name(re.sub(r".*[:/]|-v\d+$", "", task)).lower(), keys


def module_here(name: str) -> Path | None:
    """The file or package in this folder that `module:Name` imports first, if there is one."""
    module, colon, _ = name.partition(":")
    top = module.partition(".")[0]
    found = colon and top.isidentifier() and PathFinder.find_spec(top, [str(Path.cwd())])
    if not found:
        return None
    return Path(next(iter(found.submodule_search_locations or [str(found.origin)])))


def policies_keys(given: Sequence[str], folder: Path) -> dict[str, Keys]:
    """Each policy's keys, under the shortest end of its path that no other has."""
    keys = [_policy_keys(text, folder) for text in given]
    words = [_words(next(iter(each.values()))) for each in keys]
    for length in range(1, max(map(len, words)) + 1):
        if len(names := {"-".join(each[-length:]): None for each in words}) == len(keys):
            return dict(zip(names, keys, strict=True))
    if len(set(map(repr, keys))) < len(keys):
        raise JostleError("A policy is named twice. Give each `--policy` once.")
    return {f"{words[place][-1]}-{place + 1}": each for place, each in enumerate(keys)}


def _policy_keys(text: str, folder: Path) -> Keys:
    path = at_home(text)
    kind = next((kind for kind, adapter in KINDS.items() if adapter.recognises(path)), None)
    if CHECKPOINT in text and not kind:  # A folder shows its kind by what it holds.
        start, _, end = str(path).partition(CHECKPOINT)
        matches = Path(f"{start}*").parent.glob(f"{Path(f'{start}*').name}{end}")
        kind = next((k for each in matches for k in KINDS if KINDS[k].recognises(each)), None)
    if kind:
        return {kind: _from_the_study(text, folder)}
    if path.is_dir():
        return _policy_keys(str(Path(text) / _series_in(path)), folder)
    if Path(f"{path}.zip").is_file():  # Stable-Baselines3 adds the suffix itself.
        return _policy_keys(f"{text}.zip", folder)
    try:
        keys = {"python": reference(text)}
    except ValueError:
        what = "is no checkpoint that Jostle knows" if path.exists() else "is missing"
        raise JostleError(
            f"'{text}' {what}. Give a checkpoint of {', '.join(KINDS)}, or a class as "
            "`module:Class`."
        ) from None
    elsewhere = module_here(text) and folder.resolve() != Path.cwd()
    return keys | {"path": _from_the_study(".", folder)} if elsewhere else keys


def _series_in(folder: Path) -> str:
    """The name that a folder's numbered checkpoints share, with `{checkpoint}` for the number."""
    names = [p.name for p in folder.iterdir() if any(k.recognises(p) for k in KINDS.values())]
    patterns = Counter(re.sub(r"\d+(?=\D*$)", CHECKPOINT, name) for name in sorted(names))
    series = [pattern for pattern, count in patterns.items() if count > 1]
    if len(series) != 1:
        found = f"Name one. {options('', series or names)}" if names else "Name a checkpoint."
        raise JostleError(f"'{folder}' doesn't hold one series of numbered checkpoints. {found}")
    return series[0]


def _from_the_study(path: str, folder: Path) -> str:
    """A path that was given from here. A link isn't resolved: a venv's Python is one."""
    if path.startswith(("/", "~")):
        return path
    parent, name = Path(path).parent.resolve(), Path(path).name
    return os.path.relpath(parent / name, folder.resolve())


def _command(interpreter: str, folder: Path) -> str:
    if "/" not in interpreter:
        return interpreter
    path = _from_the_study(interpreter, folder)
    return path if "/" in path else f"./{path}"


def _words(text: str) -> list[str]:
    *folders, last = re.split("[/:]", text)
    parts = [*folders, Path(last).stem]
    if CHECKPOINT in text:
        parts = [*text.partition(CHECKPOINT)[0].split("/")[:-1], "run"]
    return [_as_name(part) for part in parts if part.strip(".~")] or ["policy"]


def _as_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text).strip("-") or "unnamed"
