"""diagnosis.json: the repairs that `jostle diagnose` found."""

import json
from dataclasses import asdict
from pathlib import Path

from jostle.analysis.hunting.terms import Levels
from jostle.episode.readings import ADVANCED_AT, ENDING, MISHAP, TIMED_OUT
from jostle.files import write_json
from jostle.plan.diagnoses import Diagnosis, diagnoses
from jostle.plan.outcomes import Outcomes
from jostle.plan.plan import Episode, Plan
from jostle.store.layout import FORMAT
from jostle.store.runs import DIAGNOSIS

LATE = 0.7
"""The share of the step limit after which a new milestone shows that it was still advancing."""


def write_diagnosis(plan: Plan, outcomes: Outcomes, run: Path) -> list[str]:
    """Write it, if the plan has one. Returns the ids of the errors that stopped it."""
    for diagnosis in diagnoses(plan):
        verdict, taken, stopped_at = diagnosis.verdict(outcomes)
        if stopped_at:
            (run / DIAGNOSIS).unlink(missing_ok=True)
            return [episode.id for episode in stopped_at]
        repairs, best = diagnosis.repairs, verdict.best if verdict.confirmed else ()
        after = verdict.after and asdict(verdict.after)
        failures = _failures(diagnosis, best, taken, outcomes)
        document = {
            "format": FORMAT,
            "policy": diagnosis.policies[0],
            "scene": diagnosis.cells[0].scene,
            "episodes": len(taken),
            "before": asdict(verdict.before),
            "after": after if best else None,
            "repairs": repairs.words(best),
            "policy_keys": repairs.policy_keys(best),
            "scene_keys": repairs.scene_keys(best),
            "unconfirmed": {"repairs": repairs.words(verdict.best), **after}
            if after and not best
            else None,
            "tried": [
                {"repairs": repairs.words(variant), **asdict(count)}
                | {"changed_nothing": variant in verdict.idle}
                for variant, count in verdict.tried.items()
            ],
            "failures": len(failures),
            "still_advancing": sum(_was_advancing(each, outcomes) for each in failures),
        }
        write_json(run / DIAGNOSIS, document)
    return []


def _failures(
    diagnosis: Diagnosis, variant: Levels, taken: list[Episode], outcomes: Outcomes
) -> list[Episode]:
    bases = (diagnosis.plan.scenarios[each.scenario] for each in diagnosis.cells[0].scenarios)
    own = {diagnosis.scenario(base, variant).id for base in bases}
    return [each for each in taken if each.scenario.id in own and outcomes[each].success is False]


def _was_advancing(episode: Episode, outcomes: Outcomes) -> bool:
    readings = json.loads(outcomes[episode].readings or "{}")
    is_late = isinstance(at := readings.get(ADVANCED_AT), float) and at >= LATE
    return is_late and readings.get(ENDING) == TIMED_OUT and not readings.get(MISHAP)
