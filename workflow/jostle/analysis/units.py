"""Which episodes count as one piece of evidence: a scenario with all its seeds, or a seed."""

import numpy as np

from jostle.analysis.episodes import Episodes, combine
from jostle.analysis.inference.estimate import Array

UNITS = ("auto", "scenario", "seed")
FEWEST_SCENARIOS = 10
"""With fewer in a row, `auto` takes seeds as the units of its test."""


def scenario_units(episodes: Episodes, rows: Array) -> Array:
    """Label each row with its base or, where a task has only one base, with its seed."""
    bases = episodes.base[rows]
    first = np.unique(bases, return_index=True)[1]
    tasks, counts = np.unique(episodes.task.codes[rows[first]], return_counts=True)
    alone = np.isin(episodes.task.codes[rows], tasks[counts == 1])
    # Two scenes of one task start alike under one seed, so they share that unit.
    seeds = combine(episodes.task_name.codes[rows], episodes.seed[rows])
    return np.where(alone, len(episodes.base) + seeds, bases)


def seed_units(episodes: Episodes, rows: Array, by_scenario: Array) -> Array:
    """Split the bases among `by_scenario`, which `scenario_units` gave, into their seeds."""
    return np.where(by_scenario < len(episodes.base), episodes.start[rows], by_scenario)


def splits_a_base(episodes: Episodes, rows: Array, units: Array) -> bool:
    """Whether the seeds of some base are in different units."""
    bases = episodes.base[rows]
    return int(combine(bases, units).max(initial=-1)) + 1 > len(np.unique(bases))


def first_of_repeats(episodes: Episodes, left: Array, right: Array) -> Array:
    """For each pair of aligned rows, the left row of the first pair with the same trajectories.

    A pair that merely repeats another is no further evidence, so it joins that pair's unit.
    """
    if episodes.trajectory is None:
        return left
    same = combine(episodes.trajectory[left], episodes.trajectory[right])
    return np.asarray(left[np.unique(same, return_index=True)[1][same]])
