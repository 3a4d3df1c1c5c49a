"""Simulated pairs of policies with a known truth, for the benchmarks of `jostle compare`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from jostle import api
from jostle.analysis.inference.estimate import Array

random = np.random.default_rng(0)


@dataclass(frozen=True)
class Case:
    """A design, and the world in which it is run."""

    tasks: int
    scenarios: int
    """In each task."""
    seeds: int
    rate: float = 0.9
    world: str = "equal"
    """`uniform`: every scenario has the same rate. `equal`: scenarios differ in difficulty only.
    `symmetric`: each also favours one policy. `rare failures`: the candidate always fails on a
    few, and makes up for it on the others. `rare loss`: its whole drop is such failures."""
    drop: float = 0.0
    conditions: int = 1
    """Clean, and the levels of one sweep. They have the same rates."""
    candidates: int = 1
    uneven: bool = False
    """Each scenario has from 1 to `seeds` seeds."""

    def __str__(self) -> str:
        more = f", {self.conditions} conditions" * (self.conditions > 1)
        more += f", {self.candidates + 1} policies" * (self.candidates > 1)
        return f"{self.tasks} × {self.scenarios} × {'1 to ' * self.uneven}{self.seeds}{more}"

    def chances(self) -> tuple[Array, Array]:
        """The baseline's and a candidate's chance of success in each scenario."""
        count = self.tasks * self.scenarios
        if self.world == "rare failures":
            share = min(0.1, (1 - self.rate) * 0.9)
            chance = _difficulty(self.rate / (1 - share), count)
            return chance * (1 - share), chance * (random.random(count) >= share)
        chance = np.full(count, self.rate)
        if self.world != "uniform":
            chance = _difficulty(self.rate, count)
        if self.world == "rare loss":
            return chance, chance * (random.random(count) >= self.drop / self.rate)
        lean = np.minimum(chance, 1 - chance) * random.choice([-0.8, 0.8], count)
        lean *= self.world == "symmetric"
        return chance + lean, (chance - lean) * (1 - self.drop / self.rate)

    def counts(self) -> tuple[Array, Array, Array]:
        """Each scenario's pairs, and each policy's successes in it."""
        sizes = self._sizes()
        return sizes, *(random.binomial(sizes, chance) for chance in self.chances())

    def table(self) -> pa.Table:
        """The episodes, with the baseline named 0. A start's conditions share its luck."""
        chances, sizes = np.array(self.chances()), self._sizes()
        shape = self.candidates + 1, self.conditions, len(sizes), self.seeds
        policy, level, scenario, seed = np.indices(shape).reshape(4, -1)
        shared = random.random((shape[0], *shape[2:]))[policy, scenario, seed]
        luck = np.where(random.random(len(seed)) < 0.5, shared, random.random(len(seed)))
        columns = {"policy": policy, "task": scenario % self.tasks, "scenario": scenario}
        columns |= {"seed": seed, "level": pa.array(level, mask=level == 0)}
        columns["success"] = luck < chances[np.minimum(policy, 1), scenario]
        return pa.table(columns).filter(seed < sizes[scenario])

    def compare(self, **options: Any) -> api.Comparison:
        return api.compare(self.table(), baseline="0", **options)

    def _sizes(self) -> Array:
        count = self.tasks * self.scenarios
        return random.integers(1 if self.uneven else self.seeds, self.seeds + 1, count)


def _difficulty(rate: float, scenarios: int) -> Array:
    return random.beta(6 * rate, 6 * (1 - rate), scenarios)


def share(outcomes: list[bool]) -> str:
    """A simulated share, with one standard error."""
    mean = float(np.mean(outcomes))
    return f"{mean:5.1%} ± {100 * (mean * (1 - mean) / len(outcomes)) ** 0.5:.1f}"
