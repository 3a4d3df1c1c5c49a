"""The rule plan_validate: nothing is simulated until the scenes are seen to offer what is asked."""

from dataclasses import dataclass
from pathlib import Path

from jostle.files import write_json
from jostle.plan.demands import Demands
from jostle.plan.plan import Setup
from jostle.plan.wiring import PolicyDemands
from jostle.run.policy_checks import check_policies
from jostle.run.probe import Offered, trusted_notes, validate
from jostle.scenes.capabilities import Capabilities
from jostle.stages.probe import Probed
from jostle.stages.work import Work, read_order
from jostle.store.layout import FORMAT
from jostle.store.store import Store
from jostle.study.model import refusal


@dataclass(frozen=True)
class Checks:
    """The order of plan_validate."""

    demands: list[Demands]
    policies: list[PolicyDemands]
    cached: Probed
    """The tasks that were probed before this run."""
    setups: list[Setup]
    """The setups that have something to simulate, whose servers must answer."""
    trusted: list[tuple[str, str]]
    """The scenes and tasks that reuse episodes of the first release."""


def main(output: Path, *probed: Path) -> None:
    work = Work(output.parent)
    checks = read_order(work.checks, Checks)
    found = [task for path in probed for task in read_order(path, Probed).tasks]
    found += checks.cached.tasks
    offered, unprobed = _among(found, [(each.scene, each.task) for each in checks.setups])
    faults, warnings = validate(checks.demands, offered, work.settings.folder)
    policy_faults, policy_warnings = check_policies(
        checks.policies, offered, checks.setups, Store(work.results)
    )
    if faults := unprobed + faults + policy_faults:
        raise refusal(faults)
    for warning in dict.fromkeys(warnings + policy_warnings):
        print(f"warning: {warning}")
    notes = trusted_notes(checks.demands, *_among(found, checks.trusted), work.settings.folder)
    write_json(output, {"format": FORMAT, "trusted_scenes": notes})


def _among(
    found: list[tuple[str, str, Capabilities | str]], tasks: list[tuple[str, str]]
) -> tuple[Offered, list[str]]:
    """What these tasks offer, and the faults of those that couldn't be probed."""
    own = {(scene, task): each for scene, task, each in found if (scene, task) in tasks}
    offered = {task: each for task, each in own.items() if not isinstance(each, str)}
    return offered, [each for each in own.values() if isinstance(each, str)]
