"""Which episodes a search takes. The planner replays it against the store, and a job goes on."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from jostle.analysis.search import next_rung
from jostle.plan.plan import Cell, Episode, Plan
from jostle.store.store import Stored


def all_episodes(plan: Plan, stored: Mapping[str, Stored]) -> Iterator[Episode]:
    """The plan's episodes, with each search's as far as `stored` lets it go."""
    yield from plan.fixed_episodes()
    yield from searched_episodes(plan, stored)


def searched_episodes(plan: Plan, stored: Mapping[str, Stored]) -> Iterator[Episode]:
    """A search stops at an episode that is still not in `stored` once it has been yielded."""
    ladders: dict[tuple[str, str], list[Cell]] = defaultdict(list)
    for cell in plan.cells:
        if cell.search is not None:
            ladders[cell.set, cell.search].append(cell)
    for ladder in ladders.values():
        for policy in plan.setups_of(ladder[0], ladder[0].scenarios[0][0]):
            yield from _search(plan, ladder, policy, stored)


def _search(
    plan: Plan, ladder: list[Cell], policy: str, stored: Mapping[str, Stored]
) -> Iterator[Episode]:
    scenarios, seeds = len(ladder[0].scenarios), ladder[0].scenarios[0][2]
    turns = scenarios * seeds
    taken: dict[int, set[int]] = defaultdict(set)
    outcomes: list[tuple[int, bool]] = []
    for spent in range(ladder[0].search_episodes or 0):
        rung = next_rung(len(ladder), outcomes)
        # An episode says nothing the second time, so a level that has had them all gets new seeds.
        free = (turn % turns for turn in range(spent, spent + turns))
        turn = next((turn for turn in free if turn not in taken[rung]), len(taken[rung]))
        taken[rung].add(turn)
        cell = ladder[rung]
        scenario = cell.scenarios[turn % scenarios][0]
        setup = plan.setups_of(cell, scenario)[policy]
        episode = plan.episode(cell, scenario, turn // scenarios, setup)
        yield episode
        if episode.id not in stored:
            return
        # One that its perturbation missed isn't on the curve, but it does say to go harsher.
        if stored[episode.id].status != "error":
            outcomes.append((rung, bool(stored[episode.id].success)))
