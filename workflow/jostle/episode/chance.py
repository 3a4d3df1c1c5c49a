"""Every random choice in an episode. Each has a stream of its own, so none can shift another."""

import zlib
from typing import Any

import numpy as np

from jostle.effects.arguments import Argument, Number

DRAWS = ("uniform", "choice")


def stream(seed: int, index: int, purpose: str) -> np.random.Generator:
    """For the episode's seed, a perturbation's place in the list, and one use within it."""
    return np.random.default_rng([seed, index, zlib.crc32(purpose.encode())])


class StepStreams:
    """A stream for each step. Jumping one generator is ten times as fast as making a new one."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.bits: Any = rng.bit_generator
        self.origin = self.bits.state

    def at(self, step: int) -> np.random.Generator:
        self.bits.state = self.origin
        # The golden ratio's stride: PCG's streams are correlated a power of two apart.
        self.bits.advance(step * 0x9E3779B97F4A7C15F39CC0605CEDC835 % (1 << 128))
        return self.rng


def coins(seed: int, index: int, probability: float, steps: int) -> list[bool]:
    """Whether a transform applies on each step. A higher rate adds steps to a lower one's."""
    if probability == 1:
        return [True] * steps
    flips: list[bool] = (stream(seed, index, "coins").random(steps) < probability).tolist()
    return flips


def is_draw(value: Any) -> bool:
    return isinstance(value, dict) and len(value) == 1 and next(iter(value)) in DRAWS


def extremes(value: Any) -> list[Any]:
    """The values that a check must hold for: a draw's ends or choices, or the value itself."""
    return list(*value.values()) if is_draw(value) else [value]


def draw(declared: dict[str, Any], argument: Argument, rng: np.random.Generator) -> Any:
    if "choice" in declared:
        return declared["choice"][rng.integers(len(declared["choice"]))]
    low, high = np.array(declared["uniform"], dtype=float)
    if isinstance(argument, Number) and argument.whole:
        return int(rng.integers(low, high, endpoint=True))
    return (low + (high - low) * rng.random(low.shape)).tolist()
