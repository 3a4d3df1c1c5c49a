"""Is a policy worse than the baseline, and how much does each condition cost it?"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from jostle.analysis import gate, summary
from jostle.analysis.episodes import OK, Episodes
from jostle.analysis.inference.estimate import Array
from jostle.analysis.reading.standard import STATUSES
from jostle.analysis.rows import Row, Sampler, judged
from jostle.errors import NO_ANSWER, JostleError, counted, options

FORMAT = 1
UNITS = ("scenario", "seed")
PASSED, FAILED = 0, 1


@dataclass
class Comparison:
    baseline: str | None
    margin: float | None
    unit: str
    sequential: bool
    verdict: str = "undecided"
    exit_code: int = NO_ANSWER
    summary: str = ""
    refusals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _rows: list[Row] = field(default_factory=list, repr=False)
    _drops: list[Row] = field(default_factory=list, repr=False)
    _policies: list[dict[str, Any]] = field(default_factory=list, repr=False)

    def to_json(self) -> dict[str, Any]:
        """The content of compare.json."""
        return {
            "format": FORMAT,
            "baseline": self.baseline,
            "verdict": self.verdict,
            "exit_code": self.exit_code,
            "summary": self.summary,
            "refusals": self.refusals,
            "notes": self.notes,
            "margin": self.margin,
            "unit": self.unit,
            "sequential": self.sequential,
            "policies": self._policies,
            "comparisons": [self._row_json(row) for row in self._rows],
            "drops": [self._row_json(row) for row in self._drops],
        }

    def _row_json(self, row: Row) -> dict[str, Any]:
        settle = None
        if row.verdict == "undecided" and row.valid.estimate.units:
            difference = summary.difference_to_settle(row.valid)
            more = row.valid.more_episodes(difference, sequential=self.sequential)
            settle = {"difference": difference, "more_episodes": more}
        return row.to_json() | {"to_settle": settle}


def compare(
    table: pa.Table,
    *,
    baseline: str | None,
    margin: float | None = None,
    unit: str = "scenario",
    sequential: bool = False,
    task: str | None = None,
    condition: str | None = None,
    allow_drift: bool = False,
) -> Comparison:
    """Compare every other policy with the baseline, and each policy's conditions with clean.

    A bad table or option raises JostleError. Where the data allow no answer, the result says why
    in `refusals`, and its `exit_code` is 2.
    """
    if margin is not None and not 0 <= margin < 1:
        raise JostleError(f"The margin is a share from 0 to 1, not {margin:g}: 0.05 is 5 points.")
    if unit not in UNITS:
        raise JostleError(f"There is no unit '{unit}'. {options(unit, UNITS)}")
    episodes = Episodes(table)
    result = Comparison(baseline, margin, unit, sequential)
    # A search's levels depend on the policy, so its episodes compare nothing fairly.
    in_task = ~episodes.searched & (True if task is None else episodes.task.equals(task))
    selected = in_task & (True if condition is None else episodes.condition.equals(condition))
    rows_of = {
        policy: np.flatnonzero(selected & episodes.policy.equals(policy))
        for policy in episodes.policy.names
    }
    result._policies = [_counts(episodes, policy, rows) for policy, rows in rows_of.items()]
    sampler = Sampler(episodes, unit, sequential)
    drops = []
    for policy, rows in rows_of.items():
        clean = np.flatnonzero(in_task & episodes.clean & episodes.policy.equals(policy))
        if len(clean):
            drops += sampler.against_clean(policy, clean, rows[~episodes.clean[rows]])
    result._drops = judged(drops)

    result.refusals = _unanswerable(episodes, baseline, task, condition, selected)
    drift = episodes.drift(np.flatnonzero(in_task))
    if baseline is not None and not result.refusals:
        if drift and not allow_drift:
            result.refusals.append(
                f"The runs used different {drift}, which can change success by itself. "
                "Run them again alike, or pass --allow-drift."
            )
        _decide(result, sampler, baseline, rows_of)
    if result.refusals:
        result.summary = _no_answer(result, episodes.policy.names)
    result.notes += summary.notes(result._rows or result._drops, unit, sequential)
    if drift and (allow_drift or not result._rows):
        result.notes.append(f"The runs used different {drift}.")
    if searched := len(episodes.once(np.flatnonzero(episodes.searched))):
        result.notes.append(f"{counted(searched, 'searched episode')} went into curves only.")
    return result


def _decide(result: Comparison, sampler: Sampler, baseline: str, rows_of: dict[str, Array]) -> None:
    margin, sequential, drifted = result.margin, result.sequential, bool(result.refusals)
    theirs = rows_of[baseline]
    others = {policy: rows for policy, rows in rows_of.items() if policy != baseline}
    result._rows = judged(
        [
            sample
            for policy, ours in others.items()
            for sample in sampler.against_baseline(policy, theirs, ours)
        ]
    )
    verdicts, clauses = set(), []
    for policy, ours in others.items():
        rows = [row for row in result._rows if row.sample.policy == policy]
        used = np.concatenate([theirs, ours])
        refusals = gate.refusals(
            sampler.episodes, baseline, rows, used, margin=margin, sequential=sequential
        )
        result.refusals += [text for text in refusals if text not in result.refusals]
        if not drifted:
            verdicts |= {row.verdict for row in rows}
        if not refusals:
            fails = (
                gate.regressions(rows, None)
                if margin is None
                else gate.outside_margin(rows, margin)
            )
            clauses.append((not fails, summary.clause(baseline, rows, margin, sequential)))
    if "regression" in verdicts:
        result.verdict = "regression"
    if result.refusals:
        # One policy's missing answer shouldn't hide another's.
        result.notes += [f"{text}." for _, text in clauses if not drifted]
        return
    if verdicts - {"undecided"} == {"improvement"}:
        result.verdict = "improvement"
    result.exit_code = PASSED if all(passes for passes, _ in clauses) else FAILED
    clauses.sort(key=lambda each: each[0])
    scope = ", on these scenarios only" if result.unit == "seed" else ""
    result.summary = "; ".join(text for _, text in clauses) + f"{scope}."


def _unanswerable(
    episodes: Episodes,
    baseline: str | None,
    task: str | None,
    condition: str | None,
    selected: Array,
) -> list[str]:
    policies = episodes.policy.names
    for kind, name, known in (
        ("policy", baseline, policies),
        ("task", task, episodes.task.names),
        ("condition", condition, episodes.condition.names),
    ):
        if name is not None and name not in known:
            return [f"There is no {kind} '{name}'. {options(name, filter(None, known))}"]
    if len(policies) == 1:
        return [
            f"{policies[0]} is the only policy, so there is no baseline to compare it with. "
            "Add another, or name each file's policy with NAME=PATH."
        ]
    if baseline is None:
        return [f"No baseline is named. Pass --baseline NAME. {options('', policies)}"]
    if not selected.any():
        return ["No episode is left to compare: none matches, or a search chose its level."]
    return []


def _no_answer(result: Comparison, policies: list[str]) -> str:
    if len(policies) == 1 and (drop := summary.largest_drop(result._drops)):
        return f"{policies[0]} is the only policy, so there is no verdict; {drop}."
    if policies == [result.baseline]:
        return f"{policies[0]} is the only policy, so there is no verdict."
    return f"No verdict. {result.refusals[0]}"


def _counts(episodes: Episodes, policy: str, rows: Array) -> dict[str, Any]:
    rows = episodes.once(rows)
    status = episodes.status[rows]
    counts = np.bincount(status, minlength=len(STATUSES)).tolist()
    return {
        "policy": policy,
        "episodes": counts[OK],
        "successes": int(episodes.success[rows[status == OK]].sum()),
        "excluded": dict(zip(STATUSES[1:], counts[1:], strict=True)),
    }
