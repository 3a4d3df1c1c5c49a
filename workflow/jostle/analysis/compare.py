"""Is a policy worse than the baseline, and how much does each condition cost it?"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from jostle.analysis import notes, refusals, summary
from jostle.analysis.curves import breaking_point_differences
from jostle.analysis.episodes import OK, Episodes
from jostle.analysis.gate import Gate, against_baseline, is_decided
from jostle.analysis.inference.estimate import Array
from jostle.analysis.measures import SUCCESS, Margin, Measures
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
    _gate: dict[str, float | None] = field(default_factory=dict, repr=False)
    """The measures that gate, each with its margin."""
    _rows: list[Row] = field(default_factory=list, repr=False)
    _shown: list[Row] = field(default_factory=list, repr=False)
    """The rows of the measures that don't gate."""
    _drops: list[Row] = field(default_factory=list, repr=False)
    _breaking_points: list[dict[str, Any]] = field(default_factory=list, repr=False)
    _waves: dict[str, int] | None = field(default=None, repr=False)
    _policies: list[dict[str, Any]] = field(default_factory=list, repr=False)

    def to_json(self) -> dict[str, Any]:
        """The content of compare.json."""
        compared = self._rows + self._shown
        parts = [row for row in compared if not row.sample.place.sweep]
        sweeps = [row for row in compared if row.sample.place.sweep]
        return {
            "format": FORMAT,
            "baseline": self.baseline,
            "verdict": self.verdict,
            "exit_code": self.exit_code,
            "summary": self.summary,
            "refusals": self.refusals,
            "notes": self.notes,
            "margin": self.margin,
            "gate": self._gate,
            "unit": self.unit,
            "sequential": self.sequential,
            "early_stopping": self._waves and self._waves | {"decided": self.decided},
            "policies": self._policies,
            "comparisons": self._rows_json(parts, of_success=True),
            "sweeps": self._rows_json(sweeps, of_success=True),
            "breaking_points": self._breaking_points,
            "drops": self._rows_json(self._drops, of_success=True),
            "measures": self._rows_json(parts, of_success=False),
            "measure_sweeps": self._rows_json(sweeps, of_success=False),
            "measure_drops": self._rows_json(self._drops, of_success=False),
        }

    def _rows_json(self, rows: Sequence[Row], *, of_success: bool) -> list[dict[str, Any]]:
        return [self._row_json(row) for row in rows if (row.measure.name == SUCCESS) == of_success]

    def _row_json(self, row: Row) -> dict[str, Any]:
        settle = None
        undecided = row.verdict == "undecided" and row.valid.estimate.units
        if undecided and (difference := summary.difference_to_settle(row.valid)):
            more = row.valid.more_episodes(difference, sequential=self.sequential)
            settle = {"difference": difference, "more_episodes": more}
        return row.to_json() | {"to_settle": settle}


def compare(
    table: pa.Table,
    *,
    baseline: str | None,
    measures: str | Sequence[str] | None = None,
    margin: Margin = None,
    unit: str = "auto",
    sequential: bool = False,
    task: str | None = None,
    condition: str | None = None,
    allow_drift: bool = False,
    clean: str | None = None,
) -> Comparison:
    """Compare every other policy with the baseline, and each policy's conditions with clean.

    The `measures` gate: by default success, or the return where there is none. `margin` is a
    number in the units of the only one, or has one for each by name. `clean` names a table's
    unperturbed condition. A bad table or option raises JostleError. Where the data allow no
    answer, the result says why in `refusals`, and its `exit_code` is 2.
    """
    if unit not in UNITS:
        raise JostleError(f"There is no unit '{unit}'. {options(unit, UNITS)}")
    episodes = Episodes(table, clean)
    offered = Measures(episodes)
    gated = offered.gated([measures] if isinstance(measures, str) else measures or [], margin)
    shown = offered.shown_beside([*gated])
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
    margins = {scores.measure.name: size for scores, size in gated.items()}
    main_margin = margins.get(SUCCESS, next(iter(margins.values())))
    result = Comparison(baseline, main_margin, unit, sequential, _gate=margins)
    if wave := int(episodes.wave[selected].max(initial=0)):
        result._waves = {"wave": wave, "waves": int(episodes.waves[selected].max())}
        # Waves add seeds and no scenarios, so it is on seeds that they were stopped.
        result.unit = "seed" if unit == "auto" else unit
    result._policies = [_counts(episodes, policy, rows) for policy, rows in rows_of.items()]
    sweeps = Sweeps(episodes)
    sampler = partial(Sampler, episodes, sweeps, result.unit, sequential, allow_drift)
    for family in _families([sampler(scores) for scores in (*gated, *shown)]):
        result._drops += _drops(family, rows_of, in_task & episodes.clean)

    result.refusals = _unanswerable(episodes, baseline, task, condition, selected)
    drift = episodes.drift(np.flatnonzero(in_task))
    if baseline is not None and not result.refusals:
        if drift and not allow_drift:
            result.refusals.append(
                f"The runs used different {drift}, which can change success by itself. "
                "Run them again alike, or pass --allow-drift."
            )
        others = [sampler(scores) for scores in shown if scores.applies[selected].any()]
        for family in _families(others):
            result._shown += against_baseline(family, baseline, rows_of)
        samplers = {sampler(scores, size is not None): size for scores, size in gated.items()}
        _decide(result, Gate(samplers, baseline, rows_of))
    if (
        baseline is not None
        and condition is None
        and len(rows_of) > 1
        and (allow_drift or not drift)
    ):
        result._breaking_points = breaking_point_differences(
            offered.named(SUCCESS), episodes, sweeps, np.flatnonzero(of_task), baseline
        )
    if result.refusals:
        result.summary = _no_answer(result, episodes.policy.names)
    for policy, rows in rows_of.items():
        result.notes += episodes.on_exceptions(rows, f"{policy}'s")
    on_pairs: list[str] = []
    for measure in (scores.measure for scores in gated):
        compared, dropped = (
            [row for row in rows if row.measure == measure]
            for rows in (result._rows, result._drops)
        )
        on_pairs += notes.on_pairing(compared, dropped, allow_drift)
    result.notes += dict.fromkeys(on_pairs)  # Most measures have the same pairs.
    drops = [row for row in result._drops if row.measure.name in margins]
    if result._waves:
        result.notes.append(notes.on_waves(**result._waves, decided=result.decided))
    result.notes += notes.on_methods(result._rows or drops, result.unit, sequential)
    every = [*result._rows, *result._shown, *result._drops]
    result.notes += [*notes.on_measures(every, episodes, [*gated]), *dict.fromkeys(offered.notes)]
    if drift and (allow_drift or not result._rows):
        result.notes.append(f"The runs used different {drift}.")
    if searched := len(episodes.once(np.flatnonzero(episodes.searched))):
        result.notes.append(f"{counted(searched, 'searched episode')} went into curves only.")
    result.notes += reading_notes(episodes.table)
    return result


def _families(samplers: Sequence[Sampler]) -> list[list[Sampler]]:
    """Outside the gate, success has an error rate to itself, and the other measures share one."""
    success = [each for each in samplers if each.scores.measure.name == SUCCESS]
    return [success, [each for each in samplers if each not in success]]


def _drops(samplers: Sequence[Sampler], rows_of: dict[str, Array], clean: Array) -> list[Row]:
    """Each policy's conditions against its own episodes among the `clean` ones."""
    samples = []
    for policy, rows in rows_of.items():
        for sampler in samplers:
            episodes = sampler.episodes
            if len(own := np.flatnonzero(clean & episodes.policy.equals(policy))):
                samples += sampler.against_clean(policy, own, rows[~episodes.clean[rows]])
    return judged(samples)


def _decide(result: Comparison, gate: Gate) -> None:
    """Fill in the rows, the verdict, the exit code and the summary."""
    drifted = bool(result.refusals)
    rulings = {policy: gate.rule_on(policy) for policy in gate.candidates}
    result._rows = [row for own in rulings.values() for ruling in own for row in ruling.rows]
    asides = []
    for policy, own in rulings.items():
        # A policy that fails on one measure fails, whatever another leaves unanswered.
        if any(ruling.regressions and not ruling.refusals for ruling in own):
            asides += [text for ruling in own for text in ruling.refusals]
            rulings[policy] = [ruling for ruling in own if not ruling.refusals]
    every = [ruling for own in rulings.values() for ruling in own]
    result.refusals += dict.fromkeys(text for ruling in every for text in ruling.refusals)
    if drifted:
        return
    clauses, gaps = [], []
    for policy in sorted(rulings, key=lambda name: all(each.passes for each in rulings[name])):
        answered = [each for each in rulings[policy] if not each.refusals]
        for ruling in sorted(answered, key=lambda each: each.passes):
            clauses.append(summary.clause(gate.baseline, ruling, result.sequential))
            gaps += refusals.gaps(gate.baseline, ruling.rows)
        also = summary.also([row for row in result._shown if row.sample.place.policy == policy])
        if answered and also:
            clauses[-1] += f"; {also}"
    verdicts = {row.verdict for row in result._rows} - {"undecided"}
    if "regression" in verdicts:
        result.verdict = "regression"
    if result.refusals:
        # One policy's missing answer shouldn't hide another's.
        result.notes += [f"{text}." for text in clauses]
    else:
        if verdicts == {"improvement"}:
            result.verdict = "improvement"
        result.exit_code = PASSED if all(ruling.passes for ruling in every) else FAILED
        result.summary = "; ".join(clauses) + "."
        result.decided = all(map(is_decided, rulings.values()))
    result.notes += dict.fromkeys([*asides, *gaps])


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
    drops = [row for row in result._drops if row.measure.name == next(iter(result._gate))]
    if len(policies) == 1 and (drop := summary.largest_drop(drops)):
        return f"{policies[0]} is the only policy, so there is no verdict; {drop}."
    if policies == [result.baseline]:
        return f"{policies[0]} is the only policy, so there is no verdict."
    return f"No verdict. {result.refusals[0]}"


def _counts(episodes: Episodes, policy: str, rows: Array) -> dict[str, Any]:
    """One policy's entry under `policies` in compare.json."""
    rows = episodes.once(rows)
    status = episodes.status[rows]
    counts = np.bincount(status, minlength=len(STATUSES)).tolist()
    judged_on_success = episodes.has_success[rows].any() or not counts[OK]
    return {
        "policy": policy,
        "episodes": counts[OK],
        "successes": int(episodes.success[rows[status == OK]].sum()) if judged_on_success else None,
        "exceptions": int(episodes.is_exception[rows].sum()),
        "excluded": dict(zip(STATUSES[1:], counts[1:], strict=True)),
    }
