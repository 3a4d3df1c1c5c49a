"""The rule for one scenario's episodes, asked for by its hash."""

from pathlib import Path

from jostle.errors import JostleError
from jostle.plan.plan import Plan
from jostle.plan.taken import planned_episodes
from jostle.stages.aggregate import write_parquet
from jostle.stages.tables import current_outcomes, episodes_table, read_outcomes
from jostle.stages.work import Work
from jostle.store.layout import Results
from jostle.store.store import Store


def main(plan_file: Path, output: Path) -> None:
    plan, store = Plan.read(plan_file), Store(Results(output.parents[1]))
    outcomes = current_outcomes(plan, Work(plan_file.parent), store)
    planned = planned_episodes(plan, plan_file.parent)
    episodes = [e for e in planned if e.scenario.id == output.stem and outcomes.get(e)]
    if not episodes:
        raise JostleError(
            f"Only a search or a wave of seeds leads to scenario {output.stem}, and none has yet."
        )
    plan = plan.with_scenarios([episodes[0].scenario])
    stored, measured = read_outcomes(store, outcomes, episodes), map(outcomes.measured, episodes)
    write_parquet(output, episodes_table(plan, episodes, stored, list(measured)))
