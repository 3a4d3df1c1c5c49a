"""The gallery's choice: starts that a policy solved when clean, and failed when perturbed."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from jostle.report.grouping import distinct, grouped, with_status
from jostle.report.labels import Record

MOST_PAIRS = 4
COLUMNS = [
    *("episode", "scenario", "base", "scene", "task", "set", "condition", "policy", "seed"),
    *("status", "success", "steps", "start_digest", "reproducible"),
]
_START = ["policy", "base", "seed", "start_digest"]


def worst_pairs(episodes: pa.Table) -> list[Record]:
    """A pair for each of the conditions that hurt most, spread over the sets and the policies."""
    judged = episodes.select(COLUMNS).filter(pc.field("success").is_valid())
    pairs = _pairs(with_status(judged, "ok"))
    keys = ["policy", "condition", "set"]
    counts = {"broken": ("broken", "sum"), "mended": ("mended", "sum")}
    groups = grouped(pairs, keys, **counts, random=("reproducible", "count"))
    groups = list(filter(_hurts, groups))
    # The + 2 keeps one failure in one episode, as in a search, from outranking 19 in 20.
    groups.sort(key=lambda group: (group["mended"] - group["broken"]) / (group["episodes"] + 2))
    chosen: list[Record] = []
    shown: Counter[tuple[str, str]] = Counter()
    while groups and len(chosen) < MOST_PAIRS:
        group = min(groups, key=lambda g: (shown["set", g["set"]], shown["policy", g["policy"]]))
        groups.remove(group)
        shown.update([("set", group["set"]), ("policy", group["policy"])])
        same = [pc.field(key) == group[key] for key in ("policy", "condition")]
        (example,) = pairs.filter(pc.field("broken") & same[0] & same[1]).slice(0, 1).to_pylist()
        chosen.append(example | {"broken": group["broken"], "pairs": group["episodes"]})
    return chosen


def _hurts(group: Record) -> bool:
    """Whether more starts broke than mended: clearly more, if the policy isn't reproducible."""
    excess, changed = group["broken"] - group["mended"], group["broken"] + group["mended"]
    return bool(excess > (2 * changed**0.5 if group["random"] else 0))


def _pairs(valid: pa.Table) -> pa.Table:
    digests = valid["start_digest"].fill_null("")  # A join drops nulls.
    valid = valid.set_column(COLUMNS.index("start_digest"), "start_digest", digests)
    is_clean = pc.equal(valid["scenario"], valid["base"])
    clean = distinct(valid.filter(is_clean), *_START).select(
        [*_START, "episode", "success", "steps"]
    )
    clean = clean.rename_columns([*_START, "clean_episode", "clean_success", "clean_steps"])
    pairs = valid.filter(pc.invert(is_clean)).join(clean, _START, join_type="inner")
    pairs = pairs.sort_by([(key, "ascending") for key in ("seed", "base", "condition", "policy")])
    was, now = pairs["clean_success"], pairs["success"]
    pairs = pairs.append_column("broken", pc.and_not(was, now))
    return pairs.append_column("mended", pc.and_not(now, was))
