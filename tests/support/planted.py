"""Made-up policies with known weaknesses, on which a hunt takes no physics."""

import math
from dataclasses import dataclass, field
from random import Random

from jostle.analysis.hunting.hunt import Hunt
from jostle.analysis.hunting.terms import Axis, Outcome

RUNGS = 10


def _logistic(x):
    return 1 / (1 + math.exp(-max(min(x, 50), -50)))


@dataclass
class World:
    """A policy's chance of success under any levels. A level is a share of its axis's range."""

    axes: list
    causes: list = field(default_factory=list)
    """Each maps its members to the level from which they break the policy together."""
    width: float = 0.0
    """The scale of a cause's logistic edge, or 0 for a sharp one."""
    flipped: float = 0.0
    loads: dict = field(default_factory=dict)
    """Harms that add up: success halves where the axes' loads, times their levels, sum to 1."""
    clean: float = 1.0
    hard_starts: bool = False
    """Whether a start's luck is the same under all levels, as in a deterministic simulator."""
    seed: int = 0

    def __post_init__(self):
        self._random = Random(self.seed)

    def shares(self, levels):
        return {axis: (rung + 1) / self.axes[axis].rungs for axis, rung in levels}

    def chance(self, levels):
        shares, chance = self.shares(levels), self.clean
        for cause in self.causes:
            if cause.keys() <= shares.keys():
                past = min(shares[axis] - edge for axis, edge in cause.items())
                chance *= _logistic(-past / self.width) if self.width else past < 0
        if self.loads:
            load = sum(self.loads.get(axis, 0) * share for axis, share in shares.items())
            chance *= _logistic((1 - load) / 0.12)
        return self.flipped + (1 - 2 * self.flipped) * chance

    def play(self, trial):
        luck = Random(self.seed * 100_003 + trial.seed) if self.hard_starts else self._random
        return Outcome.SUCCESS if luck.random() < self.chance(trial.levels) else Outcome.FAILURE


def planted(seed, axes=40, sizes=(1, 1, 1, 2, 2, 3), sharing=False, rivals=0, load=0, **keys):
    """A world with causes of these sizes. With `sharing`, the larger ones form a chain of axes.

    `load` is the most that an axis outside the causes harms by itself.
    """
    random = Random(f"planted {seed}")
    declared = [
        Axis(RUNGS, rivals=(axis + 1,) if axis < 2 * rivals and axis % 2 == 0 else ())
        for axis in range(axes)
    ]
    free = random.sample([a for a in range(axes) if a >= 2 * rivals or a % 2], sum(sizes))
    causes = []
    for size in sizes:
        members = [free.pop() for _ in range(size)]
        if sharing and size > 1 and causes and len(causes[-1]) > 1:
            members[0] = list(causes[-1])[-1]
        causes.append({axis: random.uniform(0.15, 0.8) for axis in members})
    loads = {a: random.uniform(0, load) for a in range(axes) if all(a not in c for c in causes)}
    return World(declared, causes, loads=loads if load else {}, seed=seed, **keys)


def follow(hunt, play):
    """Drive a hunt to its end, and return its batches."""
    batches, asked, outcomes = hunt.batches(), [], None
    while True:
        try:
            asked.append(batches.send(outcomes))
        except StopIteration:
            return asked
        outcomes = [play(trial) for trial in asked[-1]]


def hunt_in(world, episodes, method=Hunt, **keys):
    hunt = method(world.axes, episodes, **keys)
    follow(hunt, world.play)
    return hunt.findings()


def score(world, findings):
    """How many causes are confirmed, how many at the right levels too, and how much that is false.

    A level is right within a quarter of the range. Other members than a cause's are false, unless
    their loads do take away a quarter of the successes, and each of them has one.
    """
    named = sized = false = 0
    for levels in (each.levels for each in findings.weaknesses if each.confirmed):
        shares = world.shares(levels)
        if cause := next((cause for cause in world.causes if cause.keys() == shares.keys()), None):
            named += 1
            sized += all(abs(shares[axis] - edge) <= 0.25 for axis, edge in cause.items())
        else:
            harms = world.chance(levels) <= 0.75 * world.chance(())
            false += not (harms and shares.keys() <= world.loads.keys())
    return named, sized, false
