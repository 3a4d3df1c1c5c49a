"""Every random choice in an episode. Each has a stream of its own, so none can shift another."""

import zlib
from typing import Any

import numpy as np

from jostle.effects.arguments import Argument, Number

DRAWS = ("uniform", "choice")
COINS_AHEAD = 128


def stream(seed: int, number: int, purpose: str) -> np.random.Generator:
    """The generator for one purpose of one perturbation, given its stream's number."""
    return np.random.default_rng([seed, number, zlib.crc32(purpose.encode())])


class StepStreams:
    """A random stream for each step. Jumping a generator is ten times as fast as making one."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.bits: Any = rng.bit_generator
        self.origin = self.bits.state

    def at(self, step: int) -> np.random.Generator:
        self.bits.state = self.origin
        # The golden ratio's stride: PCG's streams are correlated a power of two apart.
        self.bits.advance(step * 0x9E3779B97F4A7C15F39CC0605CEDC835 % (1 << 128))
        return self.rng


class Coins(dict[int, bool]):
    """Whether a transform applies, by step. A higher probability adds steps to a lower one's.

    They are flipped a block at a time, since an episode in a training loop may have no limit.
    """

    def __init__(self, seed: int, number: int, probability: float) -> None:
        self.probability = probability
        self.rng = None if probability == 1 else stream(seed, number, "coins")

    def __missing__(self, step: int) -> bool:
        count = step + COINS_AHEAD - len(self)
        flips = (self.rng.random(count) < self.probability).tolist() if self.rng else [True] * count
        self.update(enumerate(flips, len(self)))
        return self[step]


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
