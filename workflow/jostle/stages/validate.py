"""The rule plan_validate: nothing is simulated until the scenes are seen to offer what is asked."""

from dataclasses import dataclass
from pathlib import Path

from jostle.plan.demands import Demands
from jostle.plan.plan import Setup
from jostle.plan.servers import ServerDemands
from jostle.run.probe import validate
from jostle.run.server_checks import check_servers
from jostle.stages.probe import Probed
from jostle.stages.work import Work, read_order
from jostle.store.store import Store
from jostle.study.model import refusal


@dataclass(frozen=True)
class Checks:
    """The order of plan_validate."""

    demands: list[Demands]
    servers: list[ServerDemands]
    cached: Probed
    """The tasks that were probed before this run."""
    setups: list[Setup]
    """The setups that have something to simulate, whose servers must answer."""


def main(output: Path, *probed: Path) -> None:
    work = Work(output.parent)
    checks = read_order(work.checks, Checks)
    found = [task for path in probed for task in read_order(path, Probed).tasks]
    found += checks.cached.tasks
    offered = {(scene, task): each for scene, task, each in found if not isinstance(each, str)}
    faults, warnings = validate(checks.demands, offered, work.settings.folder)
    server_faults, server_warnings = check_servers(
        checks.servers, offered, checks.setups, Store(work.results)
    )
    if faults := [each for _, _, each in found if isinstance(each, str)] + faults + server_faults:
        raise refusal(faults)
    for warning in dict.fromkeys(warnings + server_warnings):
        print(f"warning: {warning}")
    output.touch()
