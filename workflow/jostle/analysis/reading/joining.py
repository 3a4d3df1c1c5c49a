"""Several files as one table, without taking two policies for one or unlike starts for pairs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from jostle.analysis.reading.conditions import CLEAN
from jostle.analysis.reading.harnesses import Reading
from jostle.analysis.reading.standard import stacked, stored_notes
from jostle.errors import JostleError


@dataclass
class Source:
    """One file that has been read into the standard columns."""

    reading: Reading
    path: Path
    origin: Path
    """What its episodes were played by: the file, or the folder of a run with several files."""
    named_by: Literal["user", "column", "path"]


def join(sources: Sequence[Source]) -> tuple[pa.Table, list[str]]:
    """The sources' episodes, and the notes on how they were read."""
    readings = [source.reading for source in sources]
    notes = [note for each in readings for note in (*each.notes, *stored_notes(each.table))]
    tables = [reading.table for reading in readings]
    if len(sources) > 1:
        notes += _shared_names(sources) + _step_limits(readings)
        if _mostly_other_starts([each.table for each in readings if each.run_seeded]):
            tables = [_unpair(each.table) if each.run_seeded else each.table for each in readings]
            notes.append("The runs have mostly different seeds, so their episodes are not paired.")
    return stacked(tables), notes


def _shared_names(sources: Sequence[Source]) -> list[str]:
    """Refuse files whose paths give rival runs one name, and note other files that share one."""
    of_policy = defaultdict(list)
    for source in sources:
        for policy in source.reading.table["policy"].unique().to_pylist():
            of_policy[policy].append(source)
    notes = []
    for policy, sharing in of_policy.items():
        origins = {source.origin for source in sharing}
        if len(origins) == 1 or all(source.named_by == "user" for source in sharing):
            continue
        tables = [source.reading.table for source in sharing]
        tables = [table.filter(pc.equal(table["policy"], policy)) for table in tables]
        if any(source.named_by == "path" for source in sharing):
            _refuse_rivals(policy, sharing, tables)
        if not _share_an_episode(tables):
            paths = ", ".join(str(source.path) for source in sharing[:3])
            notes.append(
                f"{policy} is one policy made of {len(sharing)} files ({paths}"
                f"{', ...' * (len(sharing) > 3)}). If they are different policies, use NAME=PATH."
            )
    return notes


def _refuse_rivals(policy: str, sharing: Sequence[Source], tables: Sequence[pa.Table]) -> None:
    """Files that hold the same task under the same condition are rivals, not parts of a whole."""
    first: dict[tuple[str, str, float | None], Source] = {}
    for source, table in zip(sharing, tables, strict=True):
        columns = (table[name].to_pylist() for name in ("task", "condition", "level"))
        for task, condition, level in set(zip(*columns, strict=True)):
            cell = (task.casefold(), condition.casefold() or CLEAN, level)
            other = first.setdefault(cell, source)
            if other.origin != source.origin and "path" in (other.named_by, source.named_by):
                raise JostleError(
                    f"{other.path} and {source.path} would both be the policy '{policy}'. Name "
                    f"each with NAME=PATH, as in a={other.path} b={source.path}. "
                    "To pool them as one policy, give both the same NAME."
                )


def _share_an_episode(tables: Sequence[pa.Table]) -> bool:
    """Runs ran the same policy if they share an episode's id, with the same loaded files."""
    first, *others = (
        table.select(["episode", "loaded"]).filter(pc.field("episode") != "") for table in tables
    )
    ours, theirs = pc.field("loaded"), pc.field("loaded_too")
    alike = (ours == theirs) | (ours == "") | (theirs == "")
    return all(
        len(first.join(other, "episode", join_type="inner", right_suffix="_too").filter(alike))
        for other in others
    )


def _step_limits(readings: Sequence[Reading]) -> list[str]:
    limits = {reading.spatial_steps for reading in readings}
    tasks = (reading.table["task"].unique() for reading in readings if not reading.spatial_steps)
    # Every task of LIBERO-Spatial has this in its name or its instruction.
    spatial = "spatial|pick.up.the.black.bowl"
    if not any(pc.match_substring_regex(t, spatial, ignore_case=True).true_count for t in tasks):
        limits.discard(None)
    if len(limits) < 2:
        return []
    known = " and ".join(str(limit) for limit in sorted(filter(None, limits)))
    return [
        f"These results on LIBERO-Spatial may have different step limits (the harnesses' files "
        f"imply {known}). By default LeRobot allows 280 steps, and openpi, vla-eval and Jostle "
        "220. More steps can raise success by themselves."
    ]


def _mostly_other_starts(tables: Sequence[pa.Table]) -> bool:
    """Whether pairing would leave out over half of a policy's episodes of the shared tasks."""
    starts = defaultdict(set)
    for table in tables:
        columns = (table[name].to_pylist() for name in ("policy", "task", "base", "seed"))
        for policy, *start in zip(*columns, strict=True):
            starts[policy].add(tuple(start))
    if len(starts) < 2:
        return False
    tasks = set.intersection(*({start[0] for start in own} for own in starts.values()))
    most = max(sum(start[0] in tasks for start in own) for own in starts.values())
    return 2 * len(set.intersection(*starts.values())) < most


def _unpair(table: pa.Table) -> pa.Table:
    for name in ("base", "seed"):
        table = table.set_column(
            table.schema.get_field_index(name), name, pa.repeat("", len(table))
        )
    return table
