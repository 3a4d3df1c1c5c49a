"""The global random generators."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


def seed_global_generators(seed: int) -> None:
    """Seed `random`, NumPy and torch, so that what draws from them depends on the seed alone.

    If torch isn't imported yet, it is seeded as soon as it is.
    """
    random.seed(seed)
    np.random.seed(seed)
    _LATE_TORCH.seed = seed
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    elif _LATE_TORCH not in sys.meta_path:
        sys.meta_path.insert(0, _LATE_TORCH)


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


class _SeedingTorchOnImport:
    """An import hook. Importing torch ahead of time would cost each worker seconds."""

    seed = 0

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name != "torch":
            return None
        found = (other.find_spec(name, path) for other in sys.meta_path if other is not self)
        spec: Any = next(filter(None, found), None)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_seed(torch: Any) -> None:
            with keeping_global_generators(with_torch=False):  # Later episodes skip the import.
                execute(torch)
            torch.manual_seed(self.seed)

        spec.loader.exec_module = execute_and_seed
        return spec


_LATE_TORCH = _SeedingTorchOnImport()
