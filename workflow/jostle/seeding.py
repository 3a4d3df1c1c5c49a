"""The global random generators."""

import random
import sys

import numpy as np


def seed_global_generators(seed: int) -> None:
    """For simulators and policies that draw from them, so that no episode depends on the last."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
