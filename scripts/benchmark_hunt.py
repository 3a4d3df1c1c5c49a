"""Hunts for planted causes, beside random search and one axis at a time on the same budget.

The two baselines differ only in how they come by a suspect. They shrink, size and confirm it with
the hunt's own code.
"""

import argparse
import sys
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from jostle.analysis.hunting.hunt import Hunt
from jostle.analysis.hunting.questions import Asking, answers
from jostle.analysis.hunting.search import Search
from jostle.analysis.hunting.terms import BATCH
from support.planted import hunt_in, planted, score


class OneAtATime(Search):
    def _stages(self) -> Asking[None]:
        yield from self._succeeds_when_clean(self._ask)
        yield from answers(self._accuse([axis]) for axis in self._free())


class AtRandom(Search):
    """Draws groups of the largest size that is sought, at their harsh ends."""

    def _stages(self) -> Asking[None]:
        yield from self._succeeds_when_clean(self._ask)
        random = Random(0)
        for _ in count():
            orders = [
                random.sample(self._space.wholes, len(self._space.wholes)) for _ in range(BATCH)
            ]
            groups = [self._space.pack(order, self._together) for order in orders]
            passed = yield from answers(map(self._passes_once, groups))
            yield from answers(
                self._accuse(g) for g, ok in zip(groups, passed, strict=True) if not ok
            )


METHODS = {
    "hunt": Hunt,
    "at random": type("RandomHunt", (Hunt,), {"searching": AtRandom}),
    "one at a time": type("SingleHunt", (Hunt,), {"searching": OneAtATime}),
}
GRADUAL = 0.05  # Success falls from 90% to 10% of the way over 0.22 of the range.
NOISY = {"flipped": 0.1}
WORLDS: dict[str, tuple[int, dict[str, Any]]] = {
    "6 causes among 40 axes, sharp": (800, NOISY),
    "gradual": (800, NOISY | {"width": GRADUAL}),
    "sharing axes": (800, NOISY | {"sharing": True}),
    "sharing axes, gradual": (800, NOISY | {"sharing": True, "width": GRADUAL}),
    "nothing flipped": (800, {}),
    "clean 80%, by the start": (800, {"clean": 0.8, "hard_starts": True}),
    "30 axes": (800, NOISY | {"axes": 30}),
    "100 axes": (800, NOISY | {"axes": 100}),
    "100 axes, more episodes": (1200, NOISY | {"axes": 100}),
    "fewer episodes": (400, NOISY),
    "far fewer episodes": (200, NOISY),
    "and harms that add up, 20 to halve": (800, NOISY | {"load": 0.1}),
    "and harms that add up, 8 to halve": (800, NOISY | {"load": 0.25}),
    "no cause": (800, NOISY | {"sizes": ()}),
    "no cause, clean 65%": (800, {"sizes": (), "clean": 0.65}),
    "only harms that add up, 20 to halve": (800, NOISY | {"sizes": (), "load": 0.1}),
    "only harms that add up, 8 to halve": (800, NOISY | {"sizes": (), "load": 0.25}),
    "only harms that add up, 5 to halve": (800, NOISY | {"sizes": (), "load": 0.4}),
}


def measure(method: Any, budget: int, keys: dict[str, Any], hunts: int) -> str:
    causes = named = sized = wrong = episodes = 0
    for seed in range(hunts):
        world = planted(seed, **keys)
        findings = hunt_in(world, budget, method)
        scored = score(world, findings)
        causes += len(world.causes)
        named, sized, wrong = named + scored[0], sized + scored[1], wrong + bool(scored[2])
        episodes += findings.episodes
    found = f"{named / causes:6.1%} {sized / causes:6.1%}" if causes else " " * 13
    return f"{found} {wrong / hunts:5.1%} {episodes / hunts:4.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hunts", type=int, default=200, help="for each world and method")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    arguments = parser.parse_args()
    print("Causes confirmed, those at the right levels too, hunts with something false, episodes")
    print(f"{'':37} budget", *(f"{name:24}" for name in arguments.methods), sep=" | ")
    for name, (budget, keys) in WORLDS.items():
        cells = [measure(METHODS[m], budget, keys, arguments.hunts) for m in arguments.methods]
        print(f"{name:37} {budget:6}", *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
