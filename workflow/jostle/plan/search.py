"""The chooser behind `search`: one policy's levels, picked to find its breaking point."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from jostle.analysis.search import next_rung
from jostle.plan.chooser import Chooser
from jostle.plan.outcomes import Outcomes
from jostle.plan.plan import Cell, Episode, Plan
from jostle.study.study import Study


class Search(Chooser):
    """Its cells are the rungs of a ladder of levels, from mild to severe."""

    @property
    def name(self) -> str:
        return f"search '{self.cells[0].set}' of '{self.policies[0]}'"

    @property
    def budget(self) -> int:
        return self.cells[0].search_episodes or 0

    def batches(self, outcomes: Outcomes) -> Iterator[list[Episode]]:
        scenarios = len(self.cells[0].scenarios)
        turns = scenarios * self.cells[0].scenarios[0].stop
        taken: dict[int, set[int]] = defaultdict(set)
        seen: list[tuple[int, bool]] = []
        for spent in range(self.budget):
            rung = next_rung(len(self.cells), seen)
            # A repeated episode says nothing, so a level that has had them all gets new seeds.
            free = (turn % turns for turn in range(spent, spent + turns))
            turn = next((turn for turn in free if turn not in taken[rung]), len(taken[rung]))
            taken[rung].add(turn)
            cell = self.cells[rung]
            scenario = cell.scenarios[turn % scenarios].scenario
            episode = self.plan.episode(cell, scenario, turn // scenarios, self.policies[0])
            yield [episode]
            # One that its perturbation missed isn't on the curve, but it does say to go harsher.
            if outcomes[episode].status != "error":
                seen.append((rung, bool(outcomes[episode].success)))


def searches(plan: Plan) -> Iterator[Search]:
    ladders: dict[tuple[str, str], list[Cell]] = defaultdict(list)
    for cell in plan.cells:
        if cell.search is not None:
            ladders[cell.set, cell.search].append(cell)
    for ladder in ladders.values():
        for policy in plan.setups_of(ladder[0], ladder[0].scenarios[0].scenario):
            yield Search(plan, ladder, [policy])


def search_faults(study: Study, cells: Sequence[Cell]) -> Iterator[str]:
    searching = {cell.set for cell in cells if cell.search is not None}
    for declared in (each for each in study.sets if each.keys.id in searching):
        if study.config.scenes[declared.keys.scene].success is False:
            yield (
                f"{declared.where('perturbations')}: a search looks for where success breaks, and "
                f"scene '{declared.keys.scene}' has `success: false`. Give it a threshold, as in "
                "`success: {measure: return, at_least: 1000}`, or use `sweep`."
            )
