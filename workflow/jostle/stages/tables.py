"""A plan's episodes, joined with what the store has of them."""

import json
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from jostle.effects.arguments import TIMING
from jostle.episode.perturbation import Perturbation
from jostle.hashing import canonical_json
from jostle.plan.plan import Episode, Plan
from jostle.store.rows import RECEIPT, format_metadata
from jostle.store.store import Store
from jostle.study.conditions import prefixes

OUTCOME = ["status", "reason", "success", "steps", "start_digest", "trajectory_digest"]


def read_outcomes(store: Store, episodes: Sequence[Episode]) -> pa.Table:
    return store.read_all({e.id for e in episodes}, [*OUTCOME, "draws", "receipts", "details"])


def episodes_table(plan: Plan, episodes: Sequence[Episode], stored: pa.Table) -> pa.Table:
    ids = pa.array([episode.id for episode in episodes], pa.string())
    rows = stored.select([*OUTCOME, "draws"]).take(pc.index_in(ids, stored["episode"]))
    scenarios = [plan.scenarios[episode.scenario] for episode in episodes]
    params = cache(lambda base: canonical_json(plan.scenarios[base].params))
    about = cache(lambda id, axis: _about(plan.scenarios[id].perturbations, axis))
    labels, fixed, types = zip(*(about(e.scenario, e.cell.axis) for e in episodes), strict=True)
    simulators = {
        setup.digest: simulator_text(setup.identity["simulator"]) for setup in plan.setups
    }

    def text(values: Any) -> pa.Array:
        return pa.array(values, pa.string())

    columns = {
        "episode": ids,
        "scenario": text(episode.scenario for episode in episodes),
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
        "variations": text(map(_variations, types, rows["draws"].to_pylist())),
        "axis": text(episode.cell.axis for episode in episodes),
        "perturbation": text(labels),
        "fixed": text(fixed),
        "searched": pa.array((episode.cell.search is not None for episode in episodes), pa.bool_()),
        "simulator": text(simulators[episode.setup.digest] for episode in episodes),
        "scene_files": text(episode.setup.identity["scene_files"] for episode in episodes),
    }
    metadata = format_metadata(baseline=plan.config["baseline"], compare=plan.config["compare"])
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
    perturbations: list[dict[str, Any]], axis: str | None
) -> tuple[str | None, str | None, tuple[str, ...]]:
    """The columns `perturbation` and `fixed`, and the perturbations' types."""
    types = tuple(perturbation["type"] for perturbation in perturbations)
    if len(perturbations) != 1:
        return None, None, types
    only = Perturbation(**perturbations[0])
    timing = {key: getattr(only, key) for key in (*TIMING, "when", "until_step", "for_steps")}
    fixed = only.args | {key: value for key, value in timing.items() if key in perturbations[0]}
    fixed.pop(axis or "", None)
    return f"{only.type} {', '.join(only.target)}".strip(), canonical_json(fixed), types


@lru_cache(maxsize=1024)
def _variations(types: tuple[str, ...], draws: str | None) -> str:
    named = zip(prefixes(types), json.loads(draws or "[]"), strict=False)
    return json.dumps({prefix + name: own[name] for prefix, own in named for name in own})
