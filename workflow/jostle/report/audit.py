"""The audit tables: what the receipts say each perturbation did, and the excluded episodes."""

import json
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jostle.analysis.causes import with_causes
from jostle.report.evidence import Evidence
from jostle.report.grouping import grouped, with_status
from jostle.report.labels import Record, shortened
from jostle.report.table import NOTHING, Column, Table, column, count_column
from jostle.store.runs import read_keyed

STATUS_WORDS = {"error": "error", "never_fired": "never fired", "no_effect": "no effect"}


@lru_cache(maxsize=2)  # The page and the summary both ask.
def exposure(run: Evidence) -> Table:
    """The receipts by policy, condition and perturbation, without the errors' incomplete ones."""
    if not (run.folder and run.policies):
        return Table("exposure", [], [])
    receipts = read_keyed(run.folder / "receipts.parquet")
    played = with_status(run.episodes, "ok", "never_fired", "no_effect")
    played = played.select(["episode", "scenario", "policy", "condition"])
    starts = receipts.filter(pc.equal(receipts["event"], "start"))
    joined = played.append_column("row", pa.array(np.arange(len(played)))).join(
        starts.drop_columns(["event", "reason"]), "episode", join_type="inner", use_threads=False
    )
    joined = joined.sort_by([("row", "ascending"), ("index", "ascending")])
    groups = grouped(
        joined.append_column("did_change", pc.greater(joined["changed"], 0)),
        ["condition", "index", "type", "policy"],
        scenario=("scenario", "first"),
        target=("target", "first"),
        fired=("fired_step", "count"),
        changed=("did_change", "sum"),
        first_step=("fired_step", "min"),
        last_step=("fired_step", "max"),
        realized=("exposure", "mean"),
        read=("read", "sum"),
        before=("before", "first"),
        after=("after", "first"),
    )
    order = {name: place for place, name in enumerate(played["condition"].unique().to_pylist())}
    groups.sort(key=lambda group: (order[group["condition"]], group["index"]))
    columns = [
        column("Condition", "condition"),
        column("Perturbation", "type", kind="code"),
        column("Policy", "policy"),
        column("Window", "window"),
        Column("Fired", lambda row: f"{row['fired']:,} of {row['episodes']:,}", "number"),
        Column("At step", _fired_at, "number minor"),
        column("Declared", "declared", _share, "number"),
        column("Realized", "realized", _share, "number"),
        count_column("Changed", "changed"),
        Column("Remarks", _remarks, "prose"),
    ]
    return Table("exposure", columns, [_exposure_row(group, run) for group in groups])


def _exposure_row(group: Record, run: Evidence) -> Record:
    declared = run.scenarios[group.pop("scenario")]["perturbations"][group["index"]]
    is_transform = group["realized"] is not None or "probability" in declared
    rate = declared.get("probability", 1)
    return group | {
        "window": _window(declared),
        "declared": (_drawn(rate) if isinstance(rate, dict) else rate) if is_transform else None,
    }


def _window(declared: Record) -> str:
    step = declared.get("at_step", 0)
    start = declared.get("when") or f"step {_drawn(step) if isinstance(step, dict) else step}"
    if declared.get("for_steps"):
        return f"{start}, for {declared['for_steps']}"
    return f"{start} to {declared['until_step']}" if declared.get("until_step") else f"from {start}"


def _drawn(draw: Record) -> str:
    ((kind, values),) = draw.items()
    return ("–" if kind == "uniform" else " or ").join(f"{value:g}" for value in values)


def _share(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.1%}".replace(".0%", "%")


def _fired_at(row: Record) -> str:
    steps = dict.fromkeys([row["first_step"], row["last_step"]])
    return "–".join(map(str, steps)) if row["fired"] else NOTHING


def never_read(row: Record) -> bool:
    return bool(row["read"] == 0 and row["fired"])


def _remarks(row: Record) -> str:
    if never_read(row):
        return f"Never read: {row['target']}"
    if row["declared"] is None and row["before"] is not None:
        return f"{_read_back(row['before'])} → {_read_back(row['after'])}"
    return ""


def _read_back(text: str) -> str:
    """A receipt's `before` or `after` value for its first target, shortened to fit a cell."""
    value = json.loads(text, parse_float=lambda digits: float(f"{float(digits):.3g}"))
    value = next(iter(value.values()), None) if isinstance(value, dict) else value
    return shortened(json.dumps(value, ensure_ascii=False).replace("-", "−"), 30)


def exclusions(run: Evidence) -> Table:
    """The number of excluded episodes for each cause: errors first, then the commonest."""
    keys = ["condition", "policy", "status", "reason"]
    sizes = grouped(run.episodes, keys[:2])
    played = {(row["condition"], row["policy"]): row["episodes"] for row in sizes}
    rows = grouped(with_causes(with_status(run.episodes, *STATUS_WORDS)), keys)
    rows = [row | {"of": played[row["condition"], row["policy"]]} for row in rows]
    rows.sort(key=lambda row: (row["status"] != "error", -row["episodes"]))
    share = Column("Episodes", lambda row: f"{row['episodes']:,} of {row['of']:,}", "number")
    return Table("exclusions", [share, *_cause_columns()], rows)


def excluded_episodes(run: Evidence) -> Table:
    keys = ["episode", "policy", "task", "condition", "seed", "status", "reason"]
    rows = with_status(run.episodes, *STATUS_WORDS).select(keys).to_pylist()
    columns = [column("Episode", "episode", lambda id: str(id[:12])), *_cause_columns()]
    return Table("excluded_episodes", columns, rows)


def _cause_columns() -> list[Column]:
    return [
        column("Condition", "condition"),
        column("Policy", "policy"),
        column("Status", "status", STATUS_WORDS.__getitem__),
        column("Reason", "reason", kind="prose"),
    ]
