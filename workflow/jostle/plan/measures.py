"""From a stored episode's readings to its measures, its success and the label of its failure."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from jostle.episode.readings import (
    ENDING,
    MILESTONES,
    MISHAP,
    POLICY_ERROR,
    TERMINATED,
    UNREPLAYED,
    Readings,
    fault_of,
    milestone_key,
)
from jostle.plan.plan import Episode, Plan
from jostle.store.rows import format_metadata
from jostle.store.store import Stored
from jostle.study.measures import DEFAULT_MEASURES, Threshold

BELOW_THRESHOLD = "below threshold"
UNJUDGED = "success can't be judged"
Purpose = Literal["judged_by", "compared", "named"]
"""A list of measures that a Judge has."""


class Measured(NamedTuple):
    """A stored episode, as one scene's keys judge it."""

    status: str
    success: bool | None
    values: dict[str, float | None]
    """The value of each measure but `steps`."""
    failure: str | None
    faults: dict[str, str]
    """Why a measure that should have a value has none, by its name."""
    unjudged: str | None = None
    """Why the status is "error" although the episode is stored as valid."""


class Judge:
    """One scene's measures, milestones and threshold, applied to stored episodes."""

    def __init__(self, plan: Plan, scene: str) -> None:
        self.keys = keys = plan.config.scenes[scene]
        self.threshold = keys.success if isinstance(keys.success, Threshold) else None
        self._reading_keys = {
            **{name: name for name in DEFAULT_MEASURES if name not in ("steps", "progress")},
            **{name: keys.reading_key(name) for name in keys.measures},
        }
        self.judged_by = [self.threshold.measure] if self.threshold else []
        self.compared = [*self.judged_by, *plan.config.compare.named]
        """The measures that a comparison's verdict depends on."""
        self.named = [*self.compared, *keys.measures, *(["progress"] if keys.milestones else [])]
        """The measures that the study asks for, which a replay adds where they are missing."""
        self._needs = {name: {key} for name, key in self._reading_keys.items()}
        self._needs["progress"] = {MILESTONES, *map(milestone_key, keys.milestones)}

    def lacking(self, row: Stored, names: Sequence[str]) -> set[str]:
        """Those of these measures for which a valid row has no reading."""
        return self._lacking(json.loads(row.readings or "{}"), names) if names else set()

    def _lacking(self, readings: Readings, names: Sequence[str]) -> set[str]:
        return {name for name in names if not self._needs.get(name, set()) <= readings.keys()}

    def judged(self, row: Stored) -> Stored:
        """The row with the status and the success that the tables give it."""
        if not self.keys.runs_to_its_end:
            return row
        measured = self.measure(row)
        return row._replace(status=measured.status, success=measured.success)

    def measure(self, row: Stored) -> Measured:
        if row.status == "error":
            return Measured(row.status, None, {}, None, {})
        readings: Readings = json.loads(row.readings or "{}")
        names = self.keys.milestones or readings.get(MILESTONES, [])
        reached = [readings.get(milestone_key(name)) for name in names]
        is_known = all(isinstance(each, bool) for each in reached)
        values = {"progress": reached.count(True) / len(reached) if reached and is_known else None}
        if readings.get(ENDING) == POLICY_ERROR:
            # Its other values would flatter it: a pendulum that stops at once has the best return.
            success = None if self.keys.success is False else False
            return Measured(row.status, success, values, POLICY_ERROR, {})
        faults = dict(self._faults(readings, reached))
        for name, key in self._reading_keys.items():
            values[name] = None if name in faults else readings.get(key)
        success = row.success
        if self.threshold:
            name = self.threshold.measure
            if (value := row.steps if name == "steps" else values[name]) is None:
                why = faults.get(name, "the episode has no value for it")
                return Measured("error", None, {}, None, faults, f"{UNJUDGED} by '{name}': {why}")
            success = self.threshold.is_met_by(value)
        # Where progress is the very measure that succeeded, it keeps its own value.
        if success and values["progress"] is not None and self.judged_by != ["progress"]:
            values["progress"] = 1.0
        failure = None
        if success is False and is_known and readings.get(ENDING) and "failure" not in faults:
            never = [f"never {name}" for name, was in zip(names, reached, strict=True) if not was]
            failure = readings[MISHAP] or (never[0] if never else self._ending(readings))
        return Measured(row.status, success, values, failure, faults)

    def _ending(self, readings: Readings) -> str:
        ending: str = readings[ENDING]
        return BELOW_THRESHOLD if self.threshold and ending != TERMINATED else ending

    def _faults(self, readings: Readings, reached: list[Any]) -> Iterator[tuple[str, str]]:
        taken = [(name, readings.get(key)) for name, key in self._reading_keys.items()]
        taken += [("failure", readings.get(MISHAP)), *(("progress", each) for each in reached)]
        yield from ((name, fault) for name, reading in taken if (fault := fault_of(reading)))
        if why := readings.get(UNREPLAYED):
            yield from ((name, why) for name in sorted(self._lacking(readings, self.named)))


def judges(plan: Plan) -> dict[str, Judge]:
    return {scene: Judge(plan, scene) for scene in plan.config.scenes}


def measured_columns(
    plan: Plan, episodes: Sequence[Episode], measured: Sequence[Measured]
) -> dict[str, pa.Array]:
    """The columns of episodes.parquet that follow from the episodes' readings."""
    ends = {name: keys.ends_at_success for name, keys in plan.config.scenes.items()}
    return {
        "status": pa.array((each.status for each in measured), pa.string()),
        "success": pa.array((each.success for each in measured), pa.bool_()),
        **{
            name: pa.array((each.values.get(name) for each in measured), pa.float64())
            for name in plan.config.measures
            if name != "steps"
        },
        "failure": pa.array((each.failure for each in measured), pa.string()),
        "ends_at_success": pa.array((ends[e.cell.scene] for e in episodes), pa.bool_()),
    }


def table_metadata(plan: Plan) -> dict[bytes, bytes]:
    """What episodes.parquet says of the study that wrote it."""
    config = plan.config
    compare = config.compare.model_dump()
    return format_metadata(baseline=config.baseline, compare=compare, measures=config.measures)
