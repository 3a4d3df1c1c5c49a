"""Small tables of episodes, as users bring them and as the workflow writes them."""

import json

import pyarrow as pa
import pyarrow.parquet

from jostle.analysis.compare import compare


def played(policy, outcomes, seeds=1, **columns):
    """A row for each scenario and seed. An outcome is a success, or a status and a success."""
    rows = []
    for scenario, outcome in enumerate(outcomes):
        status, success = outcome if isinstance(outcome, tuple) else ("ok", bool(outcome))
        row = {"policy": policy, "task": "lift", "scenario": f"s{scenario}", "condition": "clean"}
        row |= {"level": None, "status": status, "success": success}
        rows += [row | {"seed": seed} | columns for seed in range(seeds)]
    return rows


def table(*groups):
    return pa.Table.from_pylist([row for group in groups for row in group])


def own_table(*groups, **settings):
    """The same rows in the shape of episodes.parquet. `done` names the perturbations."""
    rows = []
    for row in (row for group in groups for row in group):
        base = f"{row['task']}-{row['scenario']}"
        done = row.get("done", row["condition"])
        scenario = base if done == "clean" else f"{base}-{done}"
        defaults = {
            "episode": f"{row.get('weights', row['policy'])}-{scenario}-{row['seed']}",
            "scene": "scene",
            "set": "set",
            "reason": None,
            "axis": None if row["level"] is None else "factor",
            "perturbation": None if done == "clean" else "scale_actuator finger",
            "fixed": None if done == "clean" else "{}",
            "searched": False,
            "simulator": "mujoco 3.9.0",
            "scene_files": "0" * 64,
            **dict.fromkeys(("start_digest", "trajectory_digest", "wave", "waves")),
        }
        rows.append(defaults | row | {"base": base, "scenario": scenario})
    metadata = {"format": 1, "baseline": None, "compare": {}} | settings
    return pa.Table.from_pylist(rows).replace_schema_metadata({"jostle": json.dumps(metadata)})


def write_run(folder, episodes):
    folder.mkdir(parents=True)
    pyarrow.parquet.write_table(episodes, folder / "episodes.parquet")
    return folder


def sweep(policy, successes, of=20, clean=20, **columns):
    """`successes` maps each level to how many of `of` scenarios succeed at it."""
    rows = played(policy, [n < clean for n in range(of)], **columns) if clean is not None else []
    for level, count in successes.items():
        named = {"condition": f"grip/factor={level}", "level": float(level)} | columns
        rows += played(policy, [n < count for n in range(of)], **named)
    return rows


def compared(*groups, make=table, **options):
    """compare.json for these rows, against `old`, as it reads back from a file."""
    result = compare(make(*groups), **{"baseline": "old"} | options)
    document = json.loads(json.dumps(result.to_json(), allow_nan=False))
    assert (document["exit_code"], document["summary"]) == (result.exit_code, result.summary)
    return document


def outcome(document):
    return document["verdict"], document["exit_code"]


def row_of(document, kind="comparisons", policy="new", task=None, condition=None):
    key = (policy, task, condition)
    (row,) = [
        row for row in document[kind] if (row["policy"], row["task"], row["condition"]) == key
    ]
    return row


def by_seed(policy, outcomes, **columns):
    """A row for each seed of one scenario. A column may be a function of the seed."""
    return [
        row
        | {"scenario": "s0", "seed": seed}
        | {key: value(seed) if callable(value) else value for key, value in columns.items()}
        for seed, row in enumerate(played(policy, outcomes))
    ]
