"""The chooser behind `hunt`: it turns the method's trials into episodes, and back."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from jostle.analysis.hunting import hunt as method
from jostle.analysis.hunting.terms import BATCH, Axis, Findings, Levels, Outcome, Trial
from jostle.episode.perturbation import Perturbation, in_words
from jostle.episode.readings import ENDING, POLICY_ERROR
from jostle.errors import counted
from jostle.hashing import content_hash
from jostle.plan.axes import HuntAxis
from jostle.plan.exploration import Exploration
from jostle.plan.outcomes import Outcomes
from jostle.plan.plan import Episode, Plan, PlannedHunt, Scenario
from jostle.waiting import notify

NEWS_EVERY_S = 3


@dataclass(frozen=True)
class Hunt(Exploration):
    """One policy's hunt on one task."""

    planned: PlannedHunt

    @property
    def name(self) -> str:
        is_alone = sum(each.set == self.planned.set for each in self.plan.hunts) == 1
        task = "" if is_alone else f" on '{self.planned.task}'"
        return f"hunt '{self.planned.set}' of '{self.policies[0]}'{task}"

    @property
    def budget(self) -> int:
        return self.planned.options.episodes * len(self.policies)

    @property
    def batch_size(self) -> int:
        return BATCH

    @property
    def axes(self) -> tuple[HuntAxis, ...]:
        return self.planned.axes.axes if self.planned.axes else ()

    def perturbations(self, levels: Levels) -> list[Perturbation]:
        return [self.axes[axis].ladder[rung] for axis, rung in levels]

    def scenario(self, base: Scenario, levels: Levels) -> Scenario:
        planned, perturbations = self.planned, self.perturbations(levels)
        code = content_hash({each.type: planned.effects[each.type] for each in perturbations})
        rules = (planned.corrections.get(self.axes[axis].name, ()) for axis, _ in levels)
        return base.perturbed(perturbations, code, sorted(set().union(*rules)))

    def batches(self, outcomes: Outcomes) -> Iterator[list[Episode]]:
        return self.drive(self._method().batches(), _outcome, outcomes)

    def live_batches(self, outcomes: Outcomes) -> Iterator[list[Episode]]:
        hunt, told, told_at, count = self._method(), set[frozenset[int]](), time.monotonic(), 0
        for batch in self.drive(hunt.batches(), _outcome, outcomes):
            if time.monotonic() > told_at + NEWS_EVERY_S and self.unsettled(batch, outcomes):
                told_at = time.monotonic()
                for weakness in hunt.findings().weaknesses:
                    if (axes := frozenset(dict(weakness.levels))) not in told:
                        told.add(axes)
                        notify(
                            f"Suspect for '{self.policies[0]}' on {self.planned.task}, after "
                            f"{counted(count, 'episode')}: "
                            f"{in_words(self.perturbations(weakness.levels))}."
                        )
            count += len(batch)
            yield batch

    def follow(self, outcomes: Outcomes) -> tuple[list[Episode], bool]:
        return super().follow(outcomes) if self.axes else ([], False)

    def findings(self, outcomes: Outcomes) -> tuple[Findings, list[Episode], list[Episode]]:
        """What the store's episodes show, those episodes, and any that it can't get past."""
        hunt = self._method()
        batches = list(self.drive(hunt.batches(), _outcome, outcomes))
        taken = [episode for batch in batches for episode in batch]
        return hunt.findings(), taken, self.stopped_at(batches[-1], outcomes)

    def _method(self) -> method.Hunt:
        places, options = {axis.name: at for at, axis in enumerate(self.axes)}, self.planned.options
        axes = [
            Axis(
                len(axis.ladder),
                parts=tuple(places[name] for name in axis.parts),
                rivals=tuple(places[name] for name in axis.rivals),
            )
            for axis in self.axes
        ]
        against = options.against is not None
        return method.Hunt(axes, options.episodes, options.together, against, self.planned.starts)


def _outcome(trial: Trial, episode: Episode, outcomes: Outcomes) -> Outcome:
    row = outcomes[episode]
    if row.status == "error":
        ending = json.loads(row.readings or "{}").get(ENDING)
        return Outcome.CRASH if ending == POLICY_ERROR else Outcome.ERROR
    if row.status == "ok":
        return Outcome.SUCCESS if row.success else Outcome.FAILURE
    # One member of a group can end an episode before another fires. That is still a lead.
    is_a_lead = not (row.success or trial.fresh) and len(trial.levels) > 1
    return Outcome.FAILURE if is_a_lead else Outcome.MISSED


def hunts(plan: Plan) -> Iterator[Hunt]:
    for planned in plan.hunts:
        listed = [cell for cell in plan.cells if cell.set == planned.set]
        bases = [s for s in listed[0].scenarios if plan.scenarios[s.scenario].task == planned.task]
        cells, against = (
            [replace(cell, scenarios=bases) for cell in listed],
            planned.options.against,
        )
        for policy in plan.setups_of(cells[0], bases[0].scenario):
            if policy != against:
                yield Hunt(plan, cells, [policy, *filter(None, [against])], planned)
