"""Whether one policy's rows pass, fail, or allow no answer. The gate fails closed."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from jostle.analysis.episodes import ERROR, OK, Episodes, grouped
from jostle.analysis.inference.estimate import Array
from jostle.analysis.inference.multiplicity import Finding
from jostle.analysis.phrases import left_out, listed, points, where
from jostle.analysis.reading.standard import CLEAN
from jostle.analysis.rows import Row
from jostle.errors import counted


def regresses(finding: Finding, margin: float | None) -> bool:
    """Whether it is a regression, and by more than the margin if there is one."""
    difference = finding.estimate.difference or 0.0
    return finding.verdict == "regression" and difference < -(margin or 0.0)


def regressions(rows: Sequence[Row], margin: float | None) -> list[Row]:
    """The rows that regress both with and without the episodes that were left out."""
    return [
        row
        for row in rows
        if row.verdict == "regression"
        and regresses(row.valid, margin)
        and regresses(row.everything, margin)
    ]


def outside_margin(rows: Sequence[Row], margin: float) -> list[tuple[Row, Finding]]:
    """What keeps a policy from passing a margin, in either computation."""
    outside = []
    for row in rows:
        bounded = row.pooled or row.sample.condition == CLEAN
        for finding in (row.valid, row.everything):
            interval = finding.estimate.interval
            above = interval is not None and interval[0] > -margin
            if regresses(finding, margin) or (bounded and not above):
                outside.append((row, finding))
    return outside


def refusals(
    episodes: Episodes,
    baseline: str,
    rows: Sequence[Row],
    used: Array,
    *,
    margin: float | None,
    sequential: bool,
) -> list[str]:
    """Why these rows, the pooled one first, allow no answer. `used` holds both policies' rows."""
    pooled = rows[0]
    policy = pooled.sample.policy
    if not pooled.valid.estimate.units:
        return [_no_pair(episodes, baseline, pooled, used)]
    if sequential and not pooled.sample.paired:
        return [
            f"--sequential needs pairs, and {policy} and {baseline} have no ids to pair on. "
            "Leave it out, and look only once."
        ]
    found = []
    idle = [
        episodes.condition.at(part[0])
        for part in grouped(episodes.condition.codes[used], used)
        if not (episodes.status[episodes.chosen[part]] == OK).any()
    ]
    if idle:
        found.append(
            f"No episode of {listed(idle)} is valid: each ended in an error, or never experienced "
            "its perturbation. Fix the errors, trigger it earlier, or remove the condition."
        )
    if not regressions(rows, margin):
        found += _disagreement(baseline, rows, margin)
    if pooled.valid.too_few:
        found.append(_too_few(baseline, pooled))
    return found


def _no_pair(episodes: Episodes, baseline: str, pooled: Row, used: Array) -> str:
    policy = pooled.sample.policy
    for name in (policy, baseline):
        rows = episodes.once(used[episodes.policy.equals(name)[used]])
        if len(rows) and np.all(episodes.status[rows] == ERROR):
            reasons = Counter(episodes.table["reason"].take(rows).to_pylist())
            reason = " ".join(reasons.most_common(1)[0][0].split())[:200]
            return (
                f"Every episode of {name} ended in an error{reason and f' ({reason})'}, so there "
                "is no valid pair. Fix the cause, and run them again."
            )
    if pooled.everything.estimate.units:
        return (
            f"{policy} and {baseline} have no valid pair ({left_out(pooled.sample.excluded)}). "
            "Fix the errors, or trigger the perturbations earlier."
        )
    return (
        f"{policy} and {baseline} have no valid pair: they share no task, scenario, seed and "
        "condition. Run both on the same ones, under the same names."
    )


def _disagreement(baseline: str, rows: Sequence[Row], margin: float | None) -> list[str]:
    for row in rows:
        hidden = regresses(row.everything, margin)
        if hidden or regresses(row.valid, margin):
            finding = row.everything if hidden else row.valid
            counting = "with nothing left out and errors counted as failures"
            ways = (counting, "on the valid pairs") if hidden else ("on the valid pairs", counting)
            excluded = rows[0].sample.excluded
            fix = (
                "Run the episodes that ended in errors again."
                if excluded["error"] > excluded["never_fired"] + excluded["no_effect"]
                else "Trigger the perturbation earlier, so that every episode experiences it."
            )
            return [
                f"{row.sample.policy} is a regression from {baseline}{where(row.sample)} {ways[0]} "
                f"({points(finding.estimate.difference or 0.0)} points), but not {ways[1]} "
                f"({left_out(excluded)}). {fix}"
            ]
    return []


def _too_few(baseline: str, pooled: Row) -> str:
    estimate = pooled.valid.estimate
    fix = "Add scenarios or seeds."
    if estimate.pairs > estimate.units and not pooled.sample.seeds_as_units:
        fix = "Add scenarios, or pass --unit seed for a verdict on these scenarios only."
    return (
        f"{pooled.sample.policy} and {baseline} share only {counted(estimate.units, 'unit')}, "
        f"too few for any outcome to be significant. {fix}"
    )
