"""The rule probe_capabilities. A scene that can't be probed is plan_validate's to refuse."""

from dataclasses import dataclass
from pathlib import Path

from jostle.plan.plan import PlannedScene
from jostle.plan.probes import Probe
from jostle.run.probe import probe_scene
from jostle.run.worker_process import scene_interpreter
from jostle.scenes.capabilities import Capabilities
from jostle.stages.work import Work, read_order, write_order


@dataclass(frozen=True)
class ProbeOrder:
    scene: PlannedScene
    probes: list[Probe]
    start_timeout_s: float


@dataclass(frozen=True)
class Probed:
    tasks: list[tuple[str, str, Capabilities | str]]
    """Each scene and task with what it offers, or with the fault that kept it from being probed."""


def main(output: Path) -> None:
    work = Work(output.parents[1])
    order, settings = read_order(work.order(output.stem), ProbeOrder), work.settings
    interpreter = scene_interpreter(order.scene, settings.in_conda)
    found = probe_scene(
        order.probes,
        interpreter,
        settings.folder,
        work.results,
        settings.timeout_s,
        start_timeout_s=order.start_timeout_s,
    )
    write_order(output, Probed([(probe.scene, probe.task, result) for probe, result in found]))
