"""The chooser behind `seeds: {up_to: N}`: waves of seeds, until every candidate is decided."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import pyarrow as pa

from jostle.analysis.compare import compare
from jostle.plan.chooser import Chooser
from jostle.plan.columns import planned_columns
from jostle.plan.measures import measured_columns, table_metadata
from jostle.plan.outcomes import Outcomes
from jostle.plan.plan import Cell, Episode, Plan
from jostle.study.study import Study

MOST_WAVES = 10
_OUTCOME = ("steps", "start_digest", "trajectory_digest")


class Waves(Chooser):
    """Takes every cell that no search has, so that it stops on the rows that `compare` will see."""

    may_stop_early = True
    goes_by = "compared"

    @property
    def name(self) -> str:
        return "waves of seeds"

    @property
    def budget(self) -> int:
        return self._count(episode for wave in self._waves for episode in wave)

    @property
    def batch_size(self) -> int:
        return self._count(self._waves[0])

    def _count(self, episodes: Iterable[Episode]) -> int:
        return len({(each.id, self.plan.policy_keys(each.setup).path) for each in episodes})

    def batches(self, outcomes: Outcomes) -> Iterator[list[Episode]]:
        tables = []
        for wave in self._waves[:-1]:
            yield wave
            rows = [outcomes[episode] for episode in wave]
            known = {name: [getattr(row, name) for row in rows] for name in _OUTCOME}
            known |= measured_columns(self.plan, wave, list(map(outcomes.measured, wave)))
            columns = planned_columns(self.plan, wave) | known
            tables.append(pa.table(columns, metadata=table_metadata(self.plan)))
            table, config = pa.concat_tables(tables, promote_options="default"), self.plan.config
            if compare(table, baseline=config.baseline, **config.compare.model_dump()).decided:
                return
        yield self._waves[-1]

    @cached_property
    def _waves(self) -> list[list[Episode]]:
        """Each wave's episodes. Those of a set with fixed seeds are all in the first."""
        waves: list[list[Episode]] = [[] for _ in range(self.cells[0].waves or 1)]
        for cell in self.cells:
            for episode in self.plan.episodes_of(cell):
                waves[(cell.wave_of(episode.seed) or 1) - 1].append(episode)
        return waves


def waves(plan: Plan) -> list[Waves]:
    """The plan's one chooser of waves, if it stops early."""
    cells = [cell for cell in plan.cells if cell.waves]
    scenes = {cell.scene for cell in cells}
    policies = dict.fromkeys(setup.policy for setup in plan.setups if setup.scene in scenes)
    return [Waves(plan, cells, list(policies))] if cells else []


def in_waves(cells: list[Cell]) -> list[Cell]:
    """Give all cells but searches' one number of waves, if any of them has `up_to`."""
    limits = [cell.up_to for cell in cells if cell.up_to]
    count = min(MOST_WAVES, *limits) if limits else None
    return [replace(cell, waves=count) if count and not cell.searched else cell for cell in cells]


def wave_faults(study: Study, cells: Sequence[Cell]) -> Iterator[str]:
    """The reasons why this study can't stop early, if it asks to."""
    if not (first := next((cell for cell in cells if cell.up_to), None)):
        return
    config, declared = study.config, next(each for each in study.sets if each.keys.id == first.set)
    where = declared.where("seeds") if declared.keys.seeds else study.where("seeds")
    scenes = list(dict.fromkeys(cell.scene for cell in cells if cell.waves))
    compared = (study.policies(cell.scene) for cell in cells if cell.up_to)
    if not any(len(names) > 1 and config.baseline in names for names in compared):
        yield (
            f"{where}: `up_to` stops when the candidates are decided, and there is none to compare "
            f"with a baseline. Add a policy, or write `seeds: {first.up_to}`."
        )
    if config.compare.unit == "scenario":
        yield (
            f"{study.where('compare', 'unit')}: `up_to` adds seeds and no scenarios, so seeds are "
            f"its units. Remove `unit`, or write `seeds: {first.up_to}`."
        )
    for key in ("conda", "resources"):
        values = {scene: getattr(config.scenes[scene], key) for scene in scenes}
        if other := next((scene for scene in scenes if values[scene] != values[scenes[0]]), None):
            yield (
                f"{where}: with `up_to` the study runs as one job, but the scenes '{scenes[0]}' "
                f"and '{other}' differ in `{key}`. Make it the same, or split the study."
            )
