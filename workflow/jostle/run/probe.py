"""Probing scenes, and checking a plan against what they offer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import IO, Any

from jostle.errors import JostleError
from jostle.loading import importing_from
from jostle.plan import demands
from jostle.plan.demands import Demands
from jostle.plan.probes import Probe
from jostle.run.worker_process import StartTimeoutError, WorkerLostError, WorkerProcess
from jostle.scenes.capabilities import Capabilities
from jostle.store.layout import Results
from jostle.study.config import START_TIMEOUT_S
from jostle.waiting import waiting_for

LEAST_TIMEOUT_S = 60
"""The least time that a probe gets: it resets several times, and may compile shaders."""

Offered = dict[tuple[str, str], Capabilities]
"""What each scene and task offers."""


def probe_scene(
    probes: Sequence[Probe],
    interpreter: str | None,
    folder: Path,
    results: Results,
    timeout_s: float,
    log: IO[bytes] | None = None,
    start_timeout_s: float = START_TIMEOUT_S,
) -> Iterator[tuple[Probe, Capabilities | str]]:
    """For tasks of one scene: what each offers, or the fault that says why that isn't known."""
    pending = [(probe, _attempts(probe)) for probe in probes]
    timeout_s = max(timeout_s, LEAST_TIMEOUT_S)
    while pending:
        with closing(WorkerProcess(interpreter, folder, log, 0, start_timeout_s)) as worker:
            read: set[str] = set()
            while pending:
                (probe, attempts), opened = pending.pop(0), False
                try:
                    worker.ask("open_scene", probe.request)
                    opened = True
                    with waiting_for(f"the probe of task '{probe.task}'", f"{timeout_s:g} s"):
                        found = worker.ask("probe", attempts[0], timeout_s)
                    read.update(worker.ask("files_read", {}, timeout_s))
                except JostleError as error:
                    if opened and attempts[1:]:
                        pending.insert(0, (probe, attempts[1:]))
                    else:
                        yield (
                            probe,
                            f"{probe.where}: scene '{probe.scene}' can't be probed: {error}",
                        )
                    if isinstance(error, StartTimeoutError):
                        return  # The plan is refused, and each other task could take as long.
                    if isinstance(error, WorkerLostError):
                        break
                else:
                    probe.keep(results, found, read)
                    yield probe, Capabilities(**found)


def _attempts(probe: Probe) -> list[dict[str, Any]]:
    """A value of a param that crashes the scene should cost its own episodes, not the plan."""
    attempts = [{"params": probe.params, "trials": probe.trials}]
    if probe.trials:
        others = {name: other[name] for name, (_, other) in probe.trials.items()}
        attempts += [{"params": probe.params | change, "trials": {}} for change in ({}, others)]
    return attempts


def probe_here(
    probes: Sequence[Probe],
    folder: Path,
    results: Results,
    timeout_s: float,
    in_conda: Mapping[str, str | None] = {},
    start_timeout_s: float = START_TIMEOUT_S,
) -> tuple[Offered, list[str]]:
    """Probe from this process, outside any job. Returns what is offered, and the faults.

    `in_conda` has the Python of each scene in a conda environment. One without is left out.
    """
    found = [(probe, probe.cached(results) or "") for probe in probes]
    unknown = [probe for probe, result in found if not result]
    for scene in dict.fromkeys(probe.scene for probe in unknown):
        own = [probe for probe in unknown if probe.scene == scene]
        if scene in in_conda and not in_conda[scene]:
            continue
        interpreter = in_conda.get(scene, own[0].interpreter)
        results.cache.mkdir(parents=True, exist_ok=True)
        with (results.cache / "probe.log").open("wb") as log:
            found += probe_scene(own, interpreter, folder, results, timeout_s, log, start_timeout_s)
    offered = {(p.scene, p.task): result for p, result in found if not isinstance(result, str)}
    return offered, [result for _, result in found if result and isinstance(result, str)]


def validate(
    asked: Iterable[Demands], offered: Offered, folder: Path
) -> tuple[list[str], list[str]]:
    """The faults and the warnings, on the tasks that were probed."""
    faults: list[str] = []
    warnings: list[str] = []
    with importing_from(folder.resolve()):
        for each in asked:
            for task in each.tasks:
                if capabilities := offered.get((each.scene, task)):
                    faults += demands.faults(each, task, capabilities)
                    warnings += demands.warnings(each, task, capabilities)
    return faults, warnings


def trusted_notes(
    asked: Iterable[Demands], offered: Offered, unprobed: list[str], folder: Path
) -> list[str]:
    """What today's checks find in the tasks whose episodes the first release stored."""
    leaks = [
        f"the `reset` of '{task}' in scene '{scene}' doesn't undo all that came before, so those "
        "episodes depend on their order."
        for (scene, task), capabilities in offered.items()
        if capabilities.leaks
    ]
    failed = dict.fromkeys([*validate(asked, offered, folder)[0], *leaks, *unprobed])
    return [
        f"Episodes from Jostle's first release are reused, but fail a check that it lacked, so "
        f"don't rely on them: {fault}"
        for fault in failed
    ]
