"""The rule plan_validate: nothing is simulated until the scenes are seen to offer what is asked."""

from pathlib import Path

from pydantic import TypeAdapter

from jostle.files import read_json
from jostle.plan.demands import Demands
from jostle.plan.servers import ServerDemands
from jostle.run.probe import validate
from jostle.run.server_checks import check_servers
from jostle.scenes.capabilities import Capabilities
from jostle.stages.work import Work
from jostle.study.model import refusal


def main(output: Path, *probed: Path) -> None:
    work = Work(output.parent)
    checks = read_json(work.checks)
    found = [entry for path in probed for entry in read_json(path)["probed"]] + checks["probed"]
    offered = {
        (scene, task): Capabilities(**result)
        for scene, task, result in found
        if not isinstance(result, str)
    }
    faults, warnings = validate(
        TypeAdapter(list[Demands]).validate_python(checks["demands"]), offered, work.folder
    )
    servers = [ServerDemands(**each) for each in checks["servers"]]
    server_faults, server_warnings = check_servers(servers, offered, checks["policies"])
    faults, warnings = faults + server_faults, warnings + server_warnings
    if faults := [result for _, _, result in found if isinstance(result, str)] + faults:
        raise refusal(faults)
    for warning in dict.fromkeys(warnings):
        print(f"warning: {warning}")
    output.touch()
