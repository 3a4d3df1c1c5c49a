"""The columns of episodes.parquet that say what an episode is, and need no outcome."""

from collections.abc import Iterable, Sequence
from functools import cache

import pyarrow as pa

from jostle.episode.perturbation import Perturbation
from jostle.hashing import canonical_json
from jostle.plan.plan import Episode, Plan


def planned_columns(plan: Plan, episodes: Sequence[Episode]) -> dict[str, pa.Array]:
    """The columns by which a comparison pairs and groups these episodes."""
    about = cache(lambda id, axis: _about(plan.scenarios[id].perturbations, axis))
    labels, fixed = zip(*(about(e.scenario.id, e.cell.axis) for e in episodes), strict=True)
    return {
        "episode": text(episode.id for episode in episodes),
        "scenario": text(episode.scenario.id for episode in episodes),
        "base": text(episode.scenario.base for episode in episodes),
        "scene": text(episode.cell.scene for episode in episodes),
        "task": text(episode.scenario.task for episode in episodes),
        "set": text(episode.cell.set for episode in episodes),
        "condition": text(episode.cell.condition for episode in episodes),
        "policy": text(episode.setup.policy for episode in episodes),
        "seed": _whole(episode.seed for episode in episodes),
        "perturbation_count": _whole(len(episode.scenario.perturbations) for episode in episodes),
        "level": pa.array((episode.cell.level for episode in episodes), pa.float64()),
        "axis": text(episode.cell.axis for episode in episodes),
        "perturbation": text(labels),
        "fixed": text(fixed),
        "searched": pa.array((episode.cell.searched for episode in episodes), pa.bool_()),
        "hunted": pa.array((episode.cell.hunted for episode in episodes), pa.bool_()),
        "wave": _whole(episode.cell.wave_of(episode.seed) for episode in episodes),
        "waves": _whole(episode.cell.up_to and episode.cell.waves for episode in episodes),
    }


def text(values: Iterable[str | None]) -> pa.Array:
    return pa.array(values, pa.string())


def _whole(values: Iterable[int | None]) -> pa.Array:
    return pa.array(values, pa.int64())


def _about(perturbations: Sequence[Perturbation], axis: str | None) -> tuple[str | None, ...]:
    """The columns `perturbation` and `fixed`, which only a single perturbation has."""
    if len(perturbations) != 1:
        return None, None
    only = perturbations[0]
    timing = only.stored.keys() - {"type", "target", "args"}
    fixed = only.args | {key: only.stored[key] for key in timing}
    fixed.pop(axis or "", None)
    return f"{only.type} {', '.join(only.target)}".strip(), canonical_json(fixed)
