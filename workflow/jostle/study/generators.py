"""From a set's `params` to the params of each of its scenarios."""

import itertools
import json
import math
import zlib
from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jostle.episode.record import plain
from jostle.errors import JostleError, describe, options
from jostle.loading import load
from jostle.study.scenarios import Param, ScenarioSet
from jostle.waiting import waiting_for

Params = dict[str, Any]
Quantiles = Callable[[np.random.Generator, int], NDArray[np.float64]]

GRID = "linspace_grid"
SAMPLERS: dict[str, Quantiles] = {
    "random_sample": lambda rng, count: rng.random(count),
    "latin_hypercube": lambda rng, count: (rng.permutation(count) + rng.random(count)) / count,
}
MOST_SCENARIOS = 5_000_000


def rounded(value: float) -> float:
    """A value to 12 digits, so that no machine's last bit changes an id, and 0.1 + 0.2 is 0.3."""
    return float(f"{value:.12g}")


def spaced(low: float, high: float, steps: int) -> list[float]:
    """Evenly spaced values, both ends included. They are whole where all of them can be."""
    gaps = max(steps - 1, 1)
    values = [rounded((low * (gaps - i) + high * i) / gaps) for i in range(steps)]
    # The weighted sum leaves 1e-18 where a grid passes through zero.
    values = [value if abs(value) > 1e-13 * abs(high - low) else 0.0 for value in values]
    return list(map(int, values)) if all(value.is_integer() for value in values) else values


def _name(keys: ScenarioSet) -> str:
    name = keys.generator.removeprefix("refractal.generators:")
    if ":" not in name and name not in (GRID, *SAMPLERS):
        raise JostleError(f"there is no generator '{name}'. {options(name, [GRID, *SAMPLERS])}")
    return name


def count_scenarios(keys: ScenarioSet) -> int:
    """How many scenarios a set has, without making them. A user's generator counts as 1."""
    if _name(keys) == GRID:
        return math.prod(p.steps or p.samples or len(p.choices) or 1 for p in keys.params.values())
    if _name(keys) not in SAMPLERS:
        return 1
    counts = {param.samples for param in keys.params.values() if param.samples}
    if len(counts) != 1:
        raise JostleError(
            f"{_name(keys)} draws all params together, so it needs one number of `samples`. "
            f"The params give {' and '.join(map(str, sorted(counts))) or 'none'}."
        )
    return counts.pop()


def generate(keys: ScenarioSet) -> list[Params]:
    """The params of each scenario of a set, in an order that the keys' order doesn't change."""
    generator = _name(keys)
    params = dict(sorted(keys.params.items()))
    if generator not in (GRID, *SAMPLERS):
        return _from_user(generator, keys)

    def sample(name: str, quantiles: Quantiles, count: int) -> list[Any]:
        rng = np.random.default_rng([keys.generator_seed, zlib.crc32(name.encode())])
        return _values_at(params[name], quantiles(rng, count).tolist())

    if generator == GRID:
        axes = [
            sample(name, SAMPLERS["random_sample"], param.samples)
            if param.samples
            else _grid(param)
            for name, param in params.items()
        ]
        return [dict(zip(params, row, strict=True)) for row in itertools.product(*axes)]
    columns = [sample(name, SAMPLERS[generator], count_scenarios(keys)) for name in params]
    return [dict(zip(params, row, strict=True)) for row in zip(*columns, strict=True)]


def _grid(param: Param) -> list[Any]:
    if (param.steps or 0) > MOST_SCENARIOS:
        raise JostleError(f"a param has more than {MOST_SCENARIOS:,} steps.")
    return spaced(*param.range, param.steps) if param.steps else param.choices or [param.value]


def _values_at(param: Param, quantiles: list[float]) -> list[Any]:
    if not param.samples:
        grid = _grid(param)
        return [grid[min(int(q * len(grid)), len(grid) - 1)] for q in quantiles]
    low, high = param.range
    if param.std is None:
        return [rounded(low + q * (high - low)) for q in quantiles]
    # Cut to the range, since clipping would pile draws on its ends.
    normal = NormalDist((low + high) / 2 if param.mean is None else param.mean, param.std)
    below, within = normal.cdf(low), normal.cdf(high) - normal.cdf(low)
    if within < 1e-6:
        raise JostleError(f"a normal distribution with mean {normal.mean:g} misses its range.")
    return [
        rounded(normal.inv_cdf(min(max(below + q * within, 1e-15), 1 - 1e-15))) for q in quantiles
    ]


def _from_user(generator: str, keys: ScenarioSet) -> list[Params]:
    function = load(generator)
    declared = {
        name: param.model_dump(mode="json", exclude_unset=True)
        for name, param in keys.params.items()
    }
    try:
        with waiting_for(f"the generator '{generator}'"):
            runs = [
                list(itertools.islice(function(declared, keys.generator_seed), MOST_SCENARIOS + 1))
                for _ in range(2)
            ]
        first, second = (json.loads(json.dumps(plain(rows))) for rows in runs)
    except Exception as error:
        raise JostleError(f"the generator '{generator}' failed: {describe(error)}") from error
    if not first or not all(isinstance(row, dict) for row in first):
        raise JostleError(f"the generator '{generator}' must return a list of dicts of params.")
    if first != second:
        raise JostleError(
            f"the generator '{generator}' gives other scenarios on each call. Draw only from the "
            "seed that it is given."
        )
    return list(first)
