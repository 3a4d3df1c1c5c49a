"""The rule probe_capabilities. A scene that can't be probed is plan_validate's to refuse."""

from pathlib import Path

from jostle.files import read_json, write_json
from jostle.plan.probes import Probe
from jostle.run.probe import probe_scene
from jostle.run.worker import scene_interpreter
from jostle.stages.work import Work
from jostle.store.layout import FORMAT


def main(output: Path) -> None:
    work = Work(output.parents[1])
    order = read_json(work.order(output.stem))
    probes = [Probe(**probe) for probe in order["probes"]]
    interpreter = scene_interpreter(order["scene"], work.settings["in_conda"])
    found = probe_scene(probes, interpreter, work.folder, work.results, work.settings["timeout_s"])
    results = [
        [probe.scene, probe.task, result if isinstance(result, str) else vars(result)]
        for probe, result in found
    ]
    write_json(output, {"format": FORMAT, "probed": results})
