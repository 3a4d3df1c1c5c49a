"""Tables of a suite's episodes, with outcomes that a test chooses."""

import pyarrow as pa

from jostle.analysis.robustness import BRANCHES

EVERY_COLUMN = ["Original", *BRANCHES]


def episodes(column, outcomes, task="lift", base="b", policy="a", name="plus"):
    """An outcome for each seed: true, false, or the name of a status."""
    return [
        {
            "set": name,
            "condition": "clean" if column == "Original" else f"{name}/{BRANCHES[column]}",
            "scene": name,
            "policy": policy,
            "task": task,
            "base": base,
            "seed": seed,
            "status": outcome if isinstance(outcome, str) else "ok",
            "success": None if outcome == "error" else bool(outcome),
        }
        for seed, outcome in enumerate(outcomes)
    ]


def table(*lists):
    rows = [row for listed in lists for row in listed]
    kinds = dict.fromkeys(rows[0], pa.string()) | {"seed": pa.int64(), "success": pa.bool_()}
    return pa.Table.from_pylist(rows, pa.schema(kinds.items()))
