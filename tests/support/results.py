"""Small tables of episodes, as users bring them and as the workflow writes them."""

import json

import pyarrow as pa
import pyarrow.parquet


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
