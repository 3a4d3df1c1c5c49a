"""What to probe. A result is cached by all that determines it, so a scene is probed once."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jostle import __version__
from jostle.hashing import content_hash
from jostle.scenes.capabilities import Capabilities
from jostle.store.cache import read_entry, write_entry
from jostle.store.hashes import cached_file_hash
from jostle.store.layout import Results
from jostle.study.generators import Params

REVISION = 8
"""Raise it when a probe finds more or other things, so that older results aren't reused."""
RENDERER_VARIABLES = ("MUJOCO_GL", "VK_ICD_FILENAMES", "VK_DRIVER_FILES")


@dataclass(frozen=True)
class Probe:
    """The order to find out what one task of a scene offers."""

    scene: str
    task: str
    where: str
    interpreter: str | None
    request: dict[str, Any]
    """The worker's request that opens the scene."""
    params: Params
    trials: dict[str, tuple[Params, Params]]
    code: str
    """A hash of the scene's source and files."""

    def cached_at(self, results: Results) -> Path:
        renderer = [os.environ.get(name) for name in RENDERER_VARIABLES]
        inputs = [REVISION, self.interpreter, self.request, self.params, self.trials, self.code]
        return results.cache / "probes" / f"{content_hash([__version__, renderer, inputs])}.json"

    def cached(self, results: Results) -> Capabilities | None:
        """What the task offered when it was last probed, unless a file that it read has changed."""
        entry = read_entry(self.cached_at(results))
        is_current = entry and entry["read"] == _hashes(entry["read"], results)
        return Capabilities(**entry["found"]) if is_current else None

    def keep(self, results: Results, found: dict[str, Any], read: Iterable[str]) -> None:
        """Cache a probe's answer, with the hashes of the files that the scene read to give it."""
        names = (os.path.relpath(path, results.root.parent.resolve()) for path in read)
        write_entry(self.cached_at(results), {"found": found, "read": _hashes(names, results)})


def _hashes(names: Iterable[str], results: Results) -> dict[str, str | None]:
    hashes: dict[str, str | None] = dict.fromkeys(names)
    for name in hashes:
        with suppress(OSError):
            hashes[name] = cached_file_hash(results.root.parent.resolve() / name, results)
    return hashes


def trials(params: list[Params]) -> dict[str, tuple[Params, Params]]:
    """For each param with several values, two sets of params that differ in it alone."""
    first = params[0] if params else {}
    return {
        name: (first, first | {name: other[name]})
        for name, value in first.items()
        if (other := next((p for p in reversed(params) if p.get(name, value) != value), None))
    }
