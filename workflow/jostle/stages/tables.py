"""A plan's episodes, joined with what the store has of them."""

import json
from collections.abc import Sequence
from functools import cache, lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from jostle.archive.rebuild import archived_outcomes
from jostle.errors import JostleError, counted
from jostle.hashing import canonical_json
from jostle.plan.columns import planned_columns, text
from jostle.plan.loaded import Surroundings
from jostle.plan.measures import Measured, measured_columns, table_metadata
from jostle.plan.outcomes import Outcomes
from jostle.plan.plan import Episode, Plan
from jostle.scenes.libero.suites import START_PARAM
from jostle.stages.work import Work
from jostle.store.rows import RECEIPT, format_metadata, row_keys
from jostle.store.store import Store
from jostle.study.conditions import prefixes

OUTCOME = ["status", "reason", "success", "steps", "start_digest", "trajectory_digest"]


def current_outcomes(plan: Plan, work: Work, store: Store) -> Outcomes:
    """The store as a job of this invocation must see it."""
    settings = work.settings
    now = Surroundings(plan, settings.folder, work.results, settings.in_conda)
    return (archived_outcomes if settings.is_archive else Outcomes)(store.index(), now)


def read_outcomes(store: Store, outcomes: Outcomes, episodes: Sequence[Episode]) -> pa.Table:
    """The stored row of each episode, in their order."""
    if lost := {outcomes.key(e): e for e in episodes if not outcomes.get(e)}.values():
        change = next(filter(None, map(outcomes.change, lost)), None)
        advice = " If no result depends on it, name it in `ignore_files`." if change else ""
        causes = [f"{change} during the run."] if change else store.damage.values()
        lacking = f"The store lacks {counted(len(lost), 'episode')}. Run again.{advice}"
        raise JostleError(" ".join([*causes, lacking]))
    keys = list(map(outcomes.row_key, episodes))
    stored = store.read_all(set(keys), [*OUTCOME, "draws", "receipts", "details"])
    found = pa.array(row_keys(stored), pa.string())
    return stored.take(pc.index_in(pa.array(keys, pa.string()), found))


def episodes_table(
    plan: Plan, episodes: Sequence[Episode], rows: pa.Table, measured: Sequence[Measured]
) -> pa.Table:
    scenarios = [episode.scenario for episode in episodes]
    params = cache(lambda base: canonical_json(plan.scenarios[base].params))
    types = [tuple(each.type for each in scenario.perturbations) for scenario in scenarios]
    simulators = {setup.digest: simulator_text(setup.identity.simulator) for setup in plan.setups}

    variations = list(map(_variations, types, rows["draws"].to_pylist()))
    reset_seed = cache(lambda base, seed: plan.scenarios[base].start(seed).seed)

    columns = {
        **planned_columns(plan, episodes),
        **{name: rows[name] for name in OUTCOME},
        "params": text(params(scenario.base) for scenario in scenarios),
        "variations": text(variations),
        "simulator": text(simulators[episode.setup.digest] for episode in episodes),
        "scene_files": text(episode.setup.identity.scene_files for episode in episodes),
        "reset_seed": pa.array((reset_seed(e.scenario.base, e.seed) for e in episodes), pa.int64()),
        "factors": text(map(_factors, episodes, variations)),
        "loaded": rows["loaded"],
        "reproducible": rows["reproducible"],
        **measured_columns(plan, episodes, measured),
        "reason": pc.coalesce(text(each.unjudged for each in measured), rows["reason"]),
    }
    return pa.table(columns, metadata=table_metadata(plan))


def receipts_table(stored: pa.Table) -> pa.Table:
    places = {key: place for place, key in enumerate(row_keys(stored))}
    stored = stored.select(["episode", "loaded", "receipts"]).take(
        [places[k] for k in sorted(places)]
    )
    events = pc.list_flatten(stored["receipts"])
    owners = stored.select(["episode", "loaded"]).take(pc.list_parent_indices(stored["receipts"]))
    own = {field.name: pc.struct_field(events, field.name) for field in RECEIPT}
    columns = {"episode": owners["episode"], **own, "loaded": owners["loaded"]}
    return pa.table(columns, metadata=format_metadata())


def simulator_text(versions: dict[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in sorted(versions.items()))


def _factors(episode: Episode, variations: str) -> str:
    """The values that a sensitivity analysis takes: the params, the swept and the drawn ones.

    A perturbation's value whose name is taken gets its effect's in front, as in `action_noise.std`.
    """
    scenario = episode.scenario
    # The index of a pinned start is no factor: neighbouring starts have nothing in common.
    factors = {name: value for name, value in scenario.params.items() if name != START_PARAM}
    types = [each.type.rpartition(":")[2] for each in scenario.perturbations]
    for name, value in [*episode.cell.swept.items(), *json.loads(variations).items()]:
        prefix = f"{types[0]}." if len(types) == 1 else "perturbation."
        # A param that holds keys becomes the factors `<param>.<key>`.
        if isinstance(factors.get(name.partition(".")[0]), dict):
            name = prefix + name
        while name in factors:
            name = prefix + name
        factors[name] = value
    return json.dumps(factors)


@lru_cache(maxsize=1024)
def _variations(types: tuple[str, ...], draws: str | None) -> str:
    named = zip(prefixes(types), json.loads(draws or "[]"), strict=False)
    return json.dumps({prefix + name: own[name] for prefix, own in named for name in own})
