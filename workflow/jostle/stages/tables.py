"""A plan's episodes, joined with what the store has of them."""

import json
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from jostle.episode.perturbation import Perturbation
from jostle.hashing import canonical_json
from jostle.plan.plan import Episode, Plan
from jostle.scenes.libero.suites import START_PARAM
from jostle.store.rows import RECEIPT, format_metadata
from jostle.store.store import Store
from jostle.study.conditions import prefixes

OUTCOME = ["status", "reason", "success", "steps", "start_digest", "trajectory_digest"]


def read_outcomes(store: Store, episodes: Sequence[Episode]) -> pa.Table:
    return store.read_all({e.id for e in episodes}, [*OUTCOME, "draws", "receipts", "details"])


def episodes_table(plan: Plan, episodes: Sequence[Episode], stored: pa.Table) -> pa.Table:
    ids = pa.array([episode.id for episode in episodes], pa.string())
    rows = stored.select([*OUTCOME, "draws"]).take(pc.index_in(ids, stored["episode"]))
    scenarios = [episode.scenario for episode in episodes]
    params = cache(lambda base: canonical_json(plan.scenarios[base].params))
    about = cache(lambda id, axis: _about(plan.scenarios[id].perturbations, axis))
    labels, fixed, types = zip(*(about(e.scenario.id, e.cell.axis) for e in episodes), strict=True)
    simulators = {setup.digest: simulator_text(setup.identity.simulator) for setup in plan.setups}

    variations = list(map(_variations, types, rows["draws"].to_pylist()))
    reset_seed = cache(lambda base, seed: plan.scenarios[base].start(seed).seed)

    def text(values: Any) -> pa.Array:
        return pa.array(values, pa.string())

    columns = {
        "episode": ids,
        "scenario": text(scenario.id for scenario in scenarios),
        "base": text(scenario.base for scenario in scenarios),
        "scene": text(episode.cell.scene for episode in episodes),
        "task": text(scenario.task for scenario in scenarios),
        "set": text(episode.cell.set for episode in episodes),
        "condition": text(episode.cell.condition for episode in episodes),
        "policy": text(episode.setup.policy for episode in episodes),
        "seed": pa.array((episode.seed for episode in episodes), pa.int64()),
        "perturbation_count": pa.array(map(len, types), pa.int64()),
        "level": pa.array((episode.cell.level for episode in episodes), pa.float64()),
        **{name: rows[name] for name in OUTCOME},
        "params": text(params(scenario.base) for scenario in scenarios),
        "variations": text(variations),
        "axis": text(episode.cell.axis for episode in episodes),
        "perturbation": text(labels),
        "fixed": text(fixed),
        "searched": pa.array((episode.cell.search is not None for episode in episodes), pa.bool_()),
        "simulator": text(simulators[episode.setup.digest] for episode in episodes),
        "scene_files": text(episode.setup.identity.scene_files for episode in episodes),
        "reset_seed": pa.array((reset_seed(e.scenario.base, e.seed) for e in episodes), pa.int64()),
        "factors": text(map(_factors, episodes, variations)),
    }
    config = plan.config
    metadata = format_metadata(baseline=config.baseline, compare=config.compare.model_dump())
    return pa.table(columns, metadata=metadata)


def receipts_table(stored: pa.Table) -> pa.Table:
    stored = stored.select(["episode", "receipts"]).sort_by("episode")
    events = pc.list_flatten(stored["receipts"])
    columns = {"episode": stored["episode"].take(pc.list_parent_indices(stored["receipts"]))}
    columns |= {field.name: pc.struct_field(events, field.name) for field in RECEIPT}
    return pa.table(columns, metadata=format_metadata())


def simulator_text(versions: dict[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in sorted(versions.items()))


def _about(
    perturbations: Sequence[Perturbation], axis: str | None
) -> tuple[str | None, str | None, tuple[str, ...]]:
    """The columns `perturbation` and `fixed`, and the perturbations' types."""
    types = tuple(perturbation.type for perturbation in perturbations)
    if len(perturbations) != 1:
        return None, None, types
    only = perturbations[0]
    timing = only.stored.keys() - {"type", "target", "args"}
    fixed = only.args | {key: only.stored[key] for key in timing}
    fixed.pop(axis or "", None)
    return f"{only.type} {', '.join(only.target)}".strip(), canonical_json(fixed), types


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
