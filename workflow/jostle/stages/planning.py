"""From the study on disk to what is left to do, for a run and for `jostle plan` alike."""

import sys
from collections.abc import Collection, Iterable

from jostle.plan.make import Draft, make_plan
from jostle.plan.tally import Tally, tally
from jostle.run.conda import BUILD, built_pythons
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
    A scene whose conda environment isn't built yet is left to the workflow.
    """
    probes = [p for p in draft.probes if tasks is None or (p.scene, p.task) in tasks]
    in_conda = built_pythons(study, (probe.scene for probe in probes)) if use_conda else {}
    timeout_s = study.config.episode_timeout_s
    offered, unprobed = probe_here(probes, study.folder, results, timeout_s, in_conda)
    faults, warnings = validate(draft.demands, offered, study.folder)
    warnings += (
        f"scene '{probe.scene}' wasn't checked, as its conda environment isn't built. {BUILD}"
        for probe in probes
        if (probe.scene, probe.task) not in offered
    )
    server_faults, server_warnings = check_servers(draft.servers, offered, policies)
    if faults := draft.faults + unprobed + faults + server_faults:
        raise refusal(faults)
    return warnings + server_warnings


def take_stock(draft: Draft, store: Store) -> Tally:
    counted = tally(draft.plan, store.index())
    warn(f"{sentence} What it held is simulated again." for sentence in store.damage.values())
    return counted
