"""Check the study, and say what a run would simulate, why, and for about how long.

Scenes with missing episodes are probed. No episode is simulated.
"""

import argparse
import os
import sys
from collections import Counter

from jostle.archive.rebuild import archived_plan
from jostle.cli._axes import describe_hunts
from jostle.cli._estimate import describe_time
from jostle.cli._study import add_study_arguments
from jostle.errors import counted
from jostle.plan.explain import earlier_plan, reasons
from jostle.plan.loaded import Surroundings
from jostle.plan.size import describe_power
from jostle.stages.notes import on_trust
from jostle.stages.planning import (
    check_here,
    check_trusted,
    draft_plan,
    take_stock,
    trusted_setups,
    warn,
)
from jostle.store.layout import Results
from jostle.store.store import Store
from jostle.study.study import read_study

MOST_REASONS = 15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_arguments(parser)
    parser.add_argument(
        "--cores", type=int, default=os.cpu_count(), metavar="N", help="for the estimate of time"
    )


def run(arguments: argparse.Namespace) -> int:
    results, use_conda = Results(), bool(arguments.sdm)
    if archived := archived_plan(results, arguments.configfile, {}):
        now = Surroundings(archived[0].plan, archived[1].folder, results)
        tally, _ = take_stock(now, Store(results), is_archive=True)
        print(tally.describe(tally.to_simulate))
        return 0
    study = read_study(arguments.configfile)
    draft = draft_plan(study, results, use_conda)
    plan = draft.plan
    tally, outcomes = take_stock(
        Surroundings(plan, study.folder, results, use_conda), Store(results)
    )
    replayed = (e.setup for e in tally.unmeasured if outcomes[e].loaded is not None)
    warn(draft.warnings + check_here(study, draft, results, use_conda, tally.setups, replayed))
    if trusted := trusted_setups(tally, outcomes):
        count = sum(outcomes[episode].loaded is None for episode in tally.reused)
        print(f"note: {on_trust(count)}", file=sys.stderr)
        warn(check_trusted(study, draft, results, use_conda, trusted))

    conditions = Counter(cell.set for cell in plan.cells if cell.search is None)
    for keys in plan.sets:
        if own := [hunt for hunt in plan.hunts if hunt.set == keys.id]:
            print(*describe_hunts(own, keys.scene, study.policies(keys.scene)), sep="\n")
            continue
        search = any(cell.search is not None and cell.set == keys.id for cell in plan.cells)
        policies = ", ".join(study.policies(keys.scene))
        print(
            f"Set '{keys.id}': {counted(conditions[keys.id], 'condition')}"
            f"{' and a search' if search else ''} on scene '{keys.scene}', for {policies}"
        )
    print(f"\n{tally.describe(tally.to_simulate)}")
    why = reasons(plan, tally, outcomes, earlier_plan(results))
    for reason, count in why.most_common(MOST_REASONS):
        print(f"  {reason}: {counted(count, 'episode')}")
    if len(why) > MOST_REASONS:
        print(f"  and {counted(len(why) - MOST_REASONS, 'more reason')}")
    if tally.to_simulate:
        print(describe_time(draft, tally, results, max(arguments.cores, 1)))
    if power := describe_power(plan):
        print(power)
    return 0
