"""The chooser behind `jostle diagnose`: it turns the method's trials into episodes, and back."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from jostle.analysis import diagnosis as method
from jostle.analysis.hunting.terms import Levels, Trial
from jostle.episode.perturbation import Perturbation
from jostle.hashing import content_hash
from jostle.plan.exploration import Exploration
from jostle.plan.outcomes import Outcomes
from jostle.plan.plan import Episode, Plan, PlannedDiagnosis, Scenario
from jostle.plan.repairs import STATES, Repairs


@dataclass(frozen=True)
class Diagnosis(Exploration):
    """One policy's diagnosis, over all tasks of a scene."""

    planned: PlannedDiagnosis

    @property
    def name(self) -> str:
        return f"diagnosis of '{self.policies[0]}'"

    @property
    def budget(self) -> int:
        return self.planned.episodes

    @property
    def batch_size(self) -> int:
        return method.BATCH

    @cached_property
    def repairs(self) -> Repairs:
        assert self.planned.offered
        config = self.plan.config
        policy, scene = config.policies[self.policies[0]], config.scenes[self.cells[0].scene]
        return Repairs(policy, scene, self.planned.offered)

    def scenario(self, base: Scenario, levels: Levels) -> Scenario:
        """A perturbation stands for the scene's key, so that one worker serves every variant."""
        if not levels:
            return base
        swaps = [
            Perturbation("substitute_observation", [STATES], {"kind": "state", "name": name})
            for name in self.repairs.scene_keys(levels).values()
        ]
        code = content_hash({each.type: each.effect.revision for each in swaps})
        return base.repaired(self.repairs.policy_keys(levels), swaps, code)

    def batches(self, outcomes: Outcomes) -> Iterator[list[Episode]]:
        return self.drive(self._method().batches(), _played, outcomes)

    def follow(self, outcomes: Outcomes) -> tuple[list[Episode], bool]:
        return super().follow(outcomes) if self.planned.offered else ([], False)

    def verdict(self, outcomes: Outcomes) -> tuple[method.Verdict, list[Episode], list[Episode]]:
        """What the store's episodes show, those episodes, and any that it can't get past."""
        diagnosis = self._method()
        batches = list(self.drive(diagnosis.batches(), _played, outcomes))
        taken = [episode for batch in batches for episode in batch]
        return diagnosis.verdict(), taken, self.stopped_at(batches[-1], outcomes)

    def _method(self) -> method.Diagnosis:
        starts = self.planned.starts and self.planned.starts * len(self.cells[0].scenarios)
        return method.Diagnosis(self.repairs.moves, self.planned.episodes, starts)


def _played(trial: Trial, episode: Episode, outcomes: Outcomes) -> method.Played:
    measured = outcomes.measured(episode)
    progress = measured.values.get("progress") or 0
    return method.Played(bool(measured.success), progress, outcomes[episode].trajectory_digest)


def diagnoses(plan: Plan) -> Iterator[Diagnosis]:
    for planned in plan.diagnoses:
        cells = [cell for cell in plan.cells if cell.set == planned.set]
        yield Diagnosis(plan, cells, [plan.config.baseline], planned)
