"""The global random generators."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


def seed_global_generators(seed: int) -> None:
    """Seed `random`, NumPy and torch, so that what draws from them depends on the seed alone."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


@contextmanager
def keeping_global_generators() -> Iterator[None]:
    """Put the global generators back as they were, whatever the block draws or seeds."""
    torch = sys.modules.get("torch")
    states = random.getstate(), np.random.get_state(), torch and torch.get_rng_state()
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
        if torch:
            torch.set_rng_state(states[2])
