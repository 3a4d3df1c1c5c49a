"""From the study on disk to what is left to do, for a run and for `jostle plan` alike."""

import sys
from collections.abc import Collection, Iterable

from jostle.archive.rebuild import archived_outcomes, archived_tally
from jostle.plan.loaded import Surroundings
from jostle.plan.make import Draft, make_plan
from jostle.plan.outcomes import Outcomes
from jostle.plan.plan import Setup
from jostle.plan.probes import Probe
from jostle.plan.tally import Tally, tally
from jostle.run.conda import BUILD, built_pythons
from jostle.run.policy_checks import check_policies
from jostle.run.probe import Offered, probe_here, trusted_notes, validate
from jostle.store.layout import Results
from jostle.store.store import Store
from jostle.study.model import refusal
from jostle.study.study import Study


def warn(warnings: Iterable[str]) -> None:
    for warning in dict.fromkeys(warnings):
        print(f"warning: {warning}", file=sys.stderr)


def draft_plan(study: Study, results: Results, use_conda: bool) -> Draft:
    draft = make_plan(
        study, results, use_conda, lambda probes: _probe(study, probes, results, use_conda)[0]
    )
    if draft.faults:
        check_here(study, draft, results, use_conda)  # To list the scenes' faults with them.
    return draft


def check_here(
    study: Study,
    draft: Draft,
    results: Results,
    use_conda: bool,
    setups: Collection[Setup] | None = None,
    replayed: Iterable[Setup] = (),
) -> list[str]:
    """Probe the tasks of these setups, or all, and refuse the plan or return the warnings.

    The servers of `setups` must answer. The tasks of `replayed` are probed too.
    A scene whose conda environment isn't built yet is left to the workflow.
    """
    probes = draft.probes if setups is None else draft.probes_for([*setups, *replayed])
    offered, unprobed = _probe(study, probes, results, use_conda)
    faults, warnings = validate(draft.demands, offered, study.folder)
    warnings += (
        f"scene '{probe.scene}' wasn't checked, as its conda environment isn't built. {BUILD}"
        for probe in probes
        if (probe.scene, probe.task) not in offered
    )
    policy_faults, policy_warnings = check_policies(
        draft.policies, offered, setups or (), Store(results)
    )
    if faults := draft.faults + unprobed + faults + policy_faults:
        raise refusal(faults)
    return warnings + policy_warnings


def _probe(
    study: Study, probes: list[Probe], results: Results, use_conda: bool
) -> tuple[Offered, list[str]]:
    in_conda = built_pythons(study, (probe.scene for probe in probes)) if use_conda else {}
    config = study.config
    return probe_here(
        probes, study.folder, results, config.episode_timeout_s, in_conda, config.start_timeout_s
    )


def take_stock(now: Surroundings, store: Store, is_archive: bool = False) -> tuple[Tally, Outcomes]:
    """Compare a plan with the store, and warn of the damaged files that this finds."""
    outcomes = (archived_outcomes if is_archive else Outcomes)(store.index(), now)
    warn(f"{sentence} What it held is simulated again." for sentence in store.damage.values())
    archived = archived_tally(now.plan, outcomes) if is_archive else None
    return archived or tally(now.plan, outcomes), outcomes


def trusted_setups(tally: Tally, outcomes: Outcomes) -> list[Setup]:
    """The setups that reuse rows of the first release, which have no record of what they loaded."""
    return list({id(e.setup): e.setup for e in tally.reused if outcomes[e].loaded is None}.values())


def check_trusted(
    study: Study, draft: Draft, results: Results, use_conda: bool, setups: list[Setup]
) -> list[str]:
    """Probe the tasks of these setups from this process, and return the notes on them."""
    offered, unprobed = _probe(study, draft.probes_for(setups), results, use_conda)
    return trusted_notes(draft.demands, offered, unprobed, study.folder)
