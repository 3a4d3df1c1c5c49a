"""What to probe. A result is cached by all that determines it, so a scene is probed once."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jostle import __version__
from jostle.hashing import content_hash
from jostle.scenes.capabilities import Capabilities
from jostle.store.cache import read_entry
from jostle.store.layout import Results
from jostle.study.generators import Params

REVISION = 4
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
        found = read_entry(self.cached_at(results))
        return Capabilities(**found) if found else None


def trials(params: list[Params]) -> dict[str, tuple[Params, Params]]:
    """For each param with several values, two sets of params that differ in it alone."""
    first = params[0] if params else {}
    return {
        name: (first, first | {name: other[name]})
        for name, value in first.items()
        if (other := next((p for p in reversed(params) if p.get(name, value) != value), None))
    }
