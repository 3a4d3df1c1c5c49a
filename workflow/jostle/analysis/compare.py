"""Is a policy worse than the baseline, and how much does each condition cost it?"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from jostle.analysis import notes, refusals, summary
from jostle.analysis.curves import breaking_point_differences
from jostle.analysis.episodes import OK, Episodes
from jostle.analysis.gate import Gate
from jostle.analysis.inference.estimate import Array
from jostle.analysis.reading.standard import STATUSES, reading_notes
from jostle.analysis.rows import Row, judged
from jostle.analysis.samples import Sampler
from jostle.analysis.sweeps import Sweeps
from jostle.analysis.units import UNITS
from jostle.errors import NO_ANSWER, JostleError, counted, options

FORMAT = 1
PASSED, FAILED = 0, 1


@dataclass
class Comparison:
    """The outcome of `compare`: the verdict, the exit code, and the rows behind them."""

    baseline: str | None
    margin: float | None
    unit: str
    sequential: bool
    verdict: str = "undecided"
    exit_code: int = NO_ANSWER
    summary: str = ""
    refusals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    decided: bool = False
    """Every policy is decided, which is where early stopping ends."""
    _rows: list[Row] = field(default_factory=list, repr=False)
    _drops: list[Row] = field(default_factory=list, repr=False)
    _breaking_points: list[dict[str, Any]] = field(default_factory=list, repr=False)
    _waves: dict[str, int] | None = field(default=None, repr=False)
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
            "early_stopping": self._waves and self._waves | {"decided": self.decided},
            "policies": self._policies,
            "comparisons": [
                self._row_json(row) for row in self._rows if not row.sample.place.sweep
            ],
            "sweeps": [self._row_json(row) for row in self._rows if row.sample.place.sweep],
            "breaking_points": self._breaking_points,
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
    unit: str = "auto",
    sequential: bool = False,
    task: str | None = None,
    condition: str | None = None,
    allow_drift: bool = False,
    clean: str | None = None,
) -> Comparison:
    """Compare every other policy with the baseline, and each policy's conditions with clean.

    `clean` names a table's unperturbed condition. A bad table or option raises JostleError. Where
    the data allow no answer, the result says why in `refusals`, and its `exit_code` is 2.
    """
    if margin is not None and not 0 <= margin < 1:
        raise JostleError(f"The margin is a share from 0 to 1, not {margin:g}: 0.05 is 5 points.")
    if unit not in UNITS:
        raise JostleError(f"There is no unit '{unit}'. {options(unit, UNITS)}")
    episodes = Episodes(table, clean)
    of_task = np.full(len(episodes.start), task is None)
    if task is not None:
        of_task = episodes.task.equals(task) | episodes.task_name.equals(task)
    # A search's levels depend on the policy, so its episodes compare nothing fairly.
    in_task = of_task & ~episodes.searched
    selected = in_task & (True if condition is None else episodes.condition.equals(condition))
    rows_of = {
        policy: np.flatnonzero(selected & episodes.policy.equals(policy))
        for policy in episodes.policy.names
    }
    result = Comparison(baseline, margin, unit, sequential)
    if wave := int(episodes.wave[selected].max(initial=0)):
        result._waves = {"wave": wave, "waves": int(episodes.waves[selected].max())}
        # Waves add seeds and no scenarios, so it is on seeds that they were stopped.
        result.unit = "seed" if unit == "auto" else unit
    result._policies = [_counts(episodes, policy, rows) for policy, rows in rows_of.items()]
    sampler = Sampler(
        episodes, Sweeps(episodes), result.unit, sequential, allow_drift, for_margin=False
    )
    drops = []
    for policy, rows in rows_of.items():
        own = np.flatnonzero(in_task & episodes.clean & episodes.policy.equals(policy))
        if len(own):
            drops += sampler.against_clean(policy, own, rows[~episodes.clean[rows]])
    result._drops = judged(drops)

    result.refusals = _unanswerable(episodes, baseline, task, condition, selected)
    drift = episodes.drift(np.flatnonzero(in_task))
    if baseline is not None and not result.refusals:
        if drift and not allow_drift:
            result.refusals.append(
                f"The runs used different {drift}, which can change success by itself. "
                "Run them again alike, or pass --allow-drift."
            )
        gated = replace(sampler, for_margin=margin is not None)
        _decide(result, Gate(gated, baseline, rows_of, margin))
    if (
        baseline is not None
        and condition is None
        and len(rows_of) > 1
        and (allow_drift or not drift)
    ):
        result._breaking_points = breaking_point_differences(
            episodes, sampler.sweeps, np.flatnonzero(of_task), baseline
        )
    if result.refusals:
        result.summary = _no_answer(result, episodes.policy.names)
    for policy, rows in rows_of.items():
        result.notes += episodes.on_exceptions(rows, f"{policy}'s")
    result.notes += notes.on_pairing(result._rows, result._drops, allow_drift)
    if result._waves:
        result.notes.append(notes.on_waves(**result._waves, decided=result.decided))
    result.notes += notes.on_methods(result._rows or result._drops, result.unit, sequential)
    if drift and (allow_drift or not result._rows):
        result.notes.append(f"The runs used different {drift}.")
    if searched := len(episodes.once(np.flatnonzero(episodes.searched))):
        result.notes.append(f"{counted(searched, 'searched episode')} went into curves only.")
    result.notes += reading_notes(episodes.table)
    return result


def _decide(result: Comparison, gate: Gate) -> None:
    """Fill in the rows, the verdict, the exit code and the summary."""
    drifted = bool(result.refusals)
    rulings = [gate.rule_on(policy) for policy in gate.candidates]
    result._rows = [row for ruling in rulings for row in ruling.rows]
    result.refusals += dict.fromkeys(text for ruling in rulings for text in ruling.refusals)
    if drifted:
        return
    answered = sorted((each for each in rulings if not each.refusals), key=lambda each: each.passes)
    clauses = [
        summary.clause(gate.baseline, ruling, result.margin, result.sequential)
        for ruling in answered
    ]
    verdicts = {row.verdict for row in result._rows} - {"undecided"}
    if "regression" in verdicts:
        result.verdict = "regression"
    if result.refusals:
        # One policy's missing answer shouldn't hide another's.
        result.notes += [f"{text}." for text in clauses]
    else:
        if verdicts == {"improvement"}:
            result.verdict = "improvement"
        result.exit_code = PASSED if all(ruling.passes for ruling in rulings) else FAILED
        result.summary = "; ".join(clauses) + "."
        result.decided = all(ruling.is_decided(result.margin) for ruling in rulings)
    result.notes += [text for each in answered for text in refusals.gaps(gate.baseline, each.rows)]


def _unanswerable(
    episodes: Episodes,
    baseline: str | None,
    task: str | None,
    condition: str | None,
    selected: Array,
) -> list[str]:
    """Why the names given, or the policies present, allow no comparison."""
    policies = episodes.policy.names
    for kind, name, known in (
        ("policy", baseline, policies),
        ("task", task, {*episodes.task.names, *episodes.task_name.names}),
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
    """One policy's entry under `policies` in compare.json."""
    rows = episodes.once(rows)
    status = episodes.status[rows]
    counts = np.bincount(status, minlength=len(STATUSES)).tolist()
    return {
        "policy": policy,
        "episodes": counts[OK],
        "successes": int(episodes.success[rows[status == OK]].sum()),
        "exceptions": int(episodes.is_exception[rows].sum()),
        "excluded": dict(zip(STATUSES[1:], counts[1:], strict=True)),
    }
