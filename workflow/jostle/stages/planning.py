"""From the study on disk to what is left to do, for a run and for `jostle plan` alike."""

import sys
from collections.abc import Collection, Iterable

from jostle.plan.make import Draft, make_plan
from jostle.plan.tally import Tally, tally
from jostle.run.probe import probe_here, validate
from jostle.run.server_checks import check_servers
from jostle.store.layout import Results
from jostle.store.store import Store
from jostle.study.model import refusal
from jostle.study.study import Study


def warn(warnings: Iterable[str]) -> None:
    for warning in dict.fromkeys(warnings):
        print(f"warning: {warning}", file=sys.stderr)


def draft_plan(study: Study, results: Results, use_conda: bool) -> Draft:
    draft = make_plan(study, results, use_conda)
    if draft.faults:
        check_here(study, draft, results, use_conda)  # To list the scenes' faults with them.
    return draft


def check_here(
    study: Study,
    draft: Draft,
    results: Results,
    use_conda: bool,
    tasks: set[tuple[str, str]] | None = None,
    policies: Collection[str] = (),
) -> list[str]:
    """Probe these scenes' tasks, or all, and refuse the plan or return the scenes' warnings.

    The servers of `policies` must answer.
    A scene in a conda environment is left to the workflow, which builds that environment.
    """
    probes = [
        probe
        for probe in draft.probes
        if (tasks is None or (probe.scene, probe.task) in tasks)
        and not (use_conda and study.config.scenes[probe.scene].conda)
    ]
    offered, unprobed = probe_here(probes, study.folder, results, study.config.episode_timeout_s)
    faults, warnings = validate(draft.demands, offered, study.folder)
    server_faults, server_warnings = check_servers(draft.servers, offered, policies)
    if faults := draft.faults + unprobed + faults + server_faults:
        raise refusal(faults)
    return warnings + server_warnings


def take_stock(draft: Draft, store: Store) -> Tally:
    counted = tally(draft.plan, store.index())
    warn(f"{sentence} What it held is simulated again." for sentence in store.damage.values())
    return counted
