"""The global random generators."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from jostle.import_hooks import Execute, around_import


def seed_global_generators(seed: int) -> None:
    """Seed `random`, NumPy and torch, so that what draws from them depends on the seed alone.

    If torch isn't imported yet, it is seeded as soon as it is.
    """
    random.seed(seed)
    np.random.seed(seed)
    _LATE_TORCH.seed = seed
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    else:
        around_import("torch", _LATE_TORCH.import_and_seed)


@contextmanager
def keeping_global_generators(with_torch: bool = True) -> Iterator[None]:
    """Put the global generators back as they were, whatever the block draws or seeds."""
    torch = sys.modules.get("torch") if with_torch else None
    states = random.getstate(), np.random.get_state(), torch and torch.get_rng_state()
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
        if torch:
            torch.set_rng_state(states[2])


class _LateTorch:
    """The seed that torch gets when it is imported."""

    seed = 0

    def import_and_seed(self, torch: Any, execute: Execute) -> None:
        with keeping_global_generators(with_torch=False):  # Later episodes skip the import.
            execute(torch)
        torch.manual_seed(self.seed)


_LATE_TORCH = _LateTorch()
