"""A training run's results against its checkpoints, as training.json has them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from jostle.analysis.compare import compare
from jostle.analysis.curves import study_curves
from jostle.analysis.episodes import OK, Episodes
from jostle.analysis.inference.estimate import Array, rate_interval
from jostle.analysis.inference.paired import mean_interval
from jostle.analysis.measures import SUCCESS, Measures, Scores
from jostle.analysis.phrases import average, listed
from jostle.analysis.sweeps import sweep_titles
from jostle.errors import counted

FORMAT = 1
ALPHA = 0.05
Record = dict[str, Any]


def training(
    table: pa.Table,
    runs: Mapping[str, Mapping[str, str]],
    comparison: Record,
    options: Mapping[str, Any],
) -> Record:
    """`runs` has each run's policies by checkpoint. `options` gave `comparison`, compare.json."""
    offered, curves = Measures(Episodes(table)), study_curves(table).curves
    scores = next(iter(offered.gated(options.get("measures", []), options.get("margin"))))
    name, episodes = scores.measure.name, offered.episodes
    drops = [*comparison["drops"], *comparison["measure_drops"]]
    drops = [row for row in drops if row.get("measure", SUCCESS) == name]
    curves = [each for each in curves if each["task"] is None and each["measure"] == SUCCESS]
    found = []
    for run, policies in runs.items():
        checkpoints = {policy: checkpoint for checkpoint, policy in policies.items()}
        entries = [_entry(episodes, scores, *each) for each in policies.items()]
        best = _best(table, episodes, scores, entries, options)
        found.append(
            {
                "run": run,
                **scores.measure.to_json(),
                "summary": _summary(run, name, entries, best),
                "best": best,
                "checkpoints": entries,
                "breaking_points": _breaking_points(curves, checkpoints),
                "drops": _drops(drops, checkpoints, episodes),
            }
        )
    return {"format": FORMAT, "runs": found}


def _entry(episodes: Episodes, scores: Scores, checkpoint: str, policy: str) -> Record:
    own = episodes.policy.equals(policy) & ~episodes.searched
    return {
        "checkpoint": checkpoint,
        "step": int(checkpoint) if re.fullmatch("[0-9]{1,15}", checkpoint) else None,
        "policy": policy,
        "clean": _result(episodes, scores, own & episodes.clean, with_interval=True),
        # Their conditions share starts, so an interval that counts episodes would be too narrow.
        "perturbed": _result(episodes, scores, own & ~episodes.clean),
        "overall": _result(episodes, scores, own),
    }


def _result(
    episodes: Episodes, scores: Scores, among: Array, with_interval: bool = False
) -> Record | None:
    rows, measure = episodes.once(np.flatnonzero(among & scores.applies)), scores.measure
    counts = (episodes.status[rows] == OK) & ~np.isnan(scores.values[rows])
    rows = rows[counts & (episodes.success[rows] | (not measure.among_successes))]
    if not len(values := scores.values[rows]):
        return None
    result: Record = {"episodes": len(rows), "mean": measure.sign * float(values.mean()) + 0.0}
    if with_interval:
        ends = (
            rate_interval(int(values.sum()), len(rows))
            if measure.name == SUCCESS
            else mean_interval(values, *scores.bounds(rows))
        )
        result["interval"] = sorted(measure.sign * float(end) + 0.0 for end in ends)
    return result


def _best(
    table: pa.Table,
    episodes: Episodes,
    scores: Scores,
    entries: Sequence[Record],
    options: Mapping[str, Any],
) -> Record | None:
    """The checkpoint with the best mean, and those that aren't shown to be worse.

    The truly best is left out only if one of its k - 1 rivals beats it by chance, so each test
    gets ALPHA / (k - 1), however the leader was picked (Gupta's subset selection).
    """
    measure = scores.measure
    if not (played := [entry for entry in entries if entry["overall"]]):
        return None
    leader = max(reversed(played), key=lambda entry: measure.sign * entry["overall"]["mean"])
    own = np.any([episodes.policy.equals(entry["policy"]) for entry in entries], axis=0)
    document = compare(table.filter(own), baseline=leader["policy"], **options).to_json()
    worse = {
        row["policy"]
        for row in (*document["comparisons"], *document["measures"])
        if row.get("measure", SUCCESS) == measure.name and row["task"] is row["condition"] is None
        if all(
            finding["p"] is not None
            and finding["p"] * (len(entries) - 1) <= ALPHA
            and measure.sign * finding["difference"] < 0
            for finding in (row, row["nothing_left_out"] or row)
        )
    }
    tied = [each for each in entries if each is not leader and each["policy"] not in worse]
    return {"checkpoint": leader["checkpoint"], "tied": [each["checkpoint"] for each in tied]}


def _summary(run: str, measure: str, entries: Sequence[Record], best: Record | None) -> str:
    if not best:
        return f"No checkpoint of {run} has a valid episode."
    if len(entries) == 1:
        return f"{run} has one checkpoint so far, {best['checkpoint']}."
    (leader,) = (entry for entry in entries if entry["checkpoint"] == best["checkpoint"])
    rivals = "Every other is worse."
    if best["tied"]:
        rivals = f"The data can't tell it from {listed(best['tied'], most=10)}."
    return (
        f"Of {counted(len(entries), 'checkpoint')} of {run}, {best['checkpoint']} did best over "
        f"all conditions ({measure} {average(leader['overall']['mean'], measure)}). {rivals}"
    )


def _breaking_points(curves: Sequence[Record], checkpoints: Mapping[str, str]) -> list[Record]:
    own = {policy: [each for each in curves if each["policy"] == policy] for policy in checkpoints}
    flat = [curve for each in own.values() for curve in each]
    sweeps: dict[tuple[str, str], list[Record]] = {}
    for title, curve in zip(sweep_titles(flat), flat, strict=True):
        point = {"checkpoint": checkpoints[curve["policy"]]}
        point |= {key: curve[key] for key in ("breaking_point", "bound", "harm", "reason")}
        sweeps.setdefault((title, curve["axis"]), []).append(point)
    return [{"sweep": title, "axis": axis, "points": ps} for (title, axis), ps in sweeps.items()]


def _drops(
    rows: Sequence[Record], checkpoints: Mapping[str, str], episodes: Episodes
) -> list[Record]:
    by_place = {(row["condition"], row["policy"]): row for row in rows}
    columns = (episodes.table[name].to_pylist() for name in ("condition", "set"))
    found = []
    for condition, its_set in dict(zip(*columns, strict=True)).items():
        points = [
            {
                "checkpoint": checkpoint,
                **{key: row[key] for key in ("difference", "interval", "verdict")},
            }
            for policy, checkpoint in checkpoints.items()
            if (row := by_place.get((condition, policy)))
        ]
        found += [{"condition": condition, "set": its_set, "points": points}] if points else []
    return found
