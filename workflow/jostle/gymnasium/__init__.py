"""Jostle's perturbations in a training loop. docs/training.md describes them."""

from jostle.errors import JostleError
from jostle.gymnasium.wrapper import Perturb

__all__ = ["JostleError", "Perturb"]
