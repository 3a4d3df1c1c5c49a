"""A run's warnings about episodes that can't be taken for granted."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from jostle.errors import counted
from jostle.run.difference import OTHER_ACTION, difference
from jostle.store.rows import BINARY, by_key, row_keys
from jostle.store.store import Store

AFRESH = "To simulate a policy afresh, give it a new `version` in config.yaml."
MOST_TWINS_READ = 50


def on_trust(count: int) -> str:
    return (
        f"{counted(count, 'episode')} came from Jostle's first release, which didn't "
        f"record what code and data an episode loaded. Jostle reuses them on trust. {AFRESH}"
    )


def notes(table: pa.Table) -> Iterator[str]:
    """The notes that follow from a run's table of episodes."""
    random = table.filter(pc.field("reproducible").is_valid())
    for pair in random.group_by(["policy", "scene"], use_threads=False).aggregate([]).to_pylist():
        yield (
            "Policy '{policy}' isn't reproducible on scene '{scene}': one episode came out in two "
            "ways, so the policy, its server or the scene has randomness that Jostle can't seed. "
            "Rates and tests hold, but one episode's difference from another may be chance."
        ).format(**pair)
    trusted = table.filter(pc.field("loaded").is_null() & (pc.field("status") != "error"))
    if count := len(trusted["episode"].unique()):
        yield on_trust(count)


def with_randomness(table: pa.Table, receipts: pa.Table, store: Store) -> pa.Table:
    """Set `reproducible` to false for each scene and policy that has shown unseeded randomness."""
    pairs = list(zip(table["scene"].to_pylist(), table["policy"].to_pylist(), strict=True))
    flags = table["reproducible"].to_pylist()
    random = {pair for pair, flag in zip(pairs, flags, strict=True) if flag is False}
    random |= _unlike_their_clean_twins(table, receipts, store)
    column = pa.array((False if pair in random else None for pair in pairs), pa.bool_())
    return table.set_column(table.column_names.index("reproducible"), "reproducible", column)


def _unlike_their_clean_twins(
    table: pa.Table, receipts: pa.Table, store: Store
) -> set[tuple[str, str]]:
    """A perturbed episode in which nothing was changed is a second play of the clean one."""
    start = ["scene", "policy", "base", "seed", "start_digest"]
    valid = table.select([*start, "status", "perturbation_count", "trajectory_digest"])
    valid = valid.append_column("key", pa.array(row_keys(table), pa.string()))
    valid = valid.filter(pc.field("status").isin(["ok", "never_fired"]))
    changed = pa.array(row_keys(receipts.filter(pc.field("changed") > 0)), pa.string())
    is_clean = pc.field("perturbation_count") == 0
    twins = valid.filter(~is_clean & ~pc.field("key").isin(changed)).join(
        valid.filter(is_clean), start, join_type="inner", right_suffix="_clean"
    )
    twins = twins.filter(pc.field("trajectory_digest") != pc.field("trajectory_digest_clean"))
    if not (some := twins.sort_by("key").slice(0, MOST_TWINS_READ).to_pylist()):
        return set()
    keys = {twin[side] for twin in some for side in ("key", "key_clean")}
    rows = by_key(store.read(keys, ["steps", "reason", *BINARY]))
    return {
        (twin["scene"], twin["policy"])
        for twin in some
        if OTHER_ACTION in str(difference(rows[twin["key"]], rows[twin["key_clean"]]))
    }
