"""The one sentence that states a comparison's outcome, and the notes that qualify it."""

from collections.abc import Sequence

from jostle.analysis.gate import outside_margin, regressions
from jostle.analysis.inference.multiplicity import Finding
from jostle.analysis.phrases import left_out, listed, p_value, points, span, where
from jostle.analysis.rows import Row
from jostle.errors import counted

_ROUND_DIFFERENCES = (0.05, 0.02, 0.01, 0.005, 0.002, 0.001)


def clause(baseline: str, rows: Sequence[Row], margin: float | None, sequential: bool) -> str:
    """What one policy's rows say, the pooled one first."""
    pooled = rows[0]
    policy = pooled.sample.policy
    if worse := regressions(rows, margin):
        row = _strongest(worse)
        beyond = "" if margin is None else f" by more than the margin of {_size(margin)}"
        text = f"{policy} is worse than {baseline}{where(row.sample)}{beyond}: {_figures(row)}"
        worst = min(worse, key=lambda row: (row.valid.estimate.difference, not row.pooled))
        if worst is row or worst.pooled:
            return text
        drop = points(worst.valid.estimate.difference or 0.0)
        return f"{text}, most of all{where(worst.sample)} ({drop} points)"
    if margin is not None:
        claim = f"no more than {_size(margin)} worse than {baseline}"
        if not (outside := outside_margin(rows, margin)):
            return f"{policy} is {claim}: {_figures(pooled)}"
        row, finding = outside[0]
        text = f"{policy} is not shown to be {claim}{where(row.sample)}: {_figures(row, finding)}"
        room = margin + (finding.estimate.difference or 0.0)
        if room < _ROUND_DIFFERENCES[-1] or not finding.estimate.units:
            return text
        return f"{text}, and {_more(finding, room, sequential)} would settle it"
    if better := [row for row in rows if row.verdict == "improvement"]:
        row = _strongest(better)
        overall = "" if row.pooled else f", and undecided overall ({_possible(pooled)})"
        return f"{policy} is better than {baseline}{where(row.sample)}: {_figures(row)}{overall}"
    difference = difference_to_settle(pooled.valid)
    return (
        f"{policy} against {baseline} is undecided: {_rates(pooled, pooled.valid)}, so "
        f"{_possible(pooled)}, and {_more(pooled.valid, difference, sequential)} would detect "
        f"a difference of {_size(difference)}"
    )


def largest_drop(drops: Sequence[Row]) -> str | None:
    if not (measured := [row for row in drops if row.valid.estimate.difference]):
        return None
    row = min(measured, key=lambda row: row.valid.estimate.difference or 0.0)
    if (row.valid.estimate.difference or 0.0) > 0:
        return None
    return f"its largest drop from clean is{where(row.sample)}: {_figures(row)}"


def difference_to_settle(finding: Finding) -> float:
    """The observed difference, or if that is small, a round one that the interval still holds."""
    low, high = finding.estimate.interval or (-1.0, 1.0)
    possible = (size for size in _ROUND_DIFFERENCES if size < max(-low, high))
    return max(abs(finding.estimate.difference or 0.0), next(possible, _ROUND_DIFFERENCES[-1]))


def notes(rows: Sequence[Row], unit: str, sequential: bool) -> list[str]:
    """What a reader must know before quoting these rows."""
    found = []
    if not all(row.sample.paired for row in rows):
        found.append(
            "Compared unpaired: there is no scenario or seed to pair on, so episodes count as "
            "independent. If a table has such a column, name it: --column scenario=NAME."
        )
    if unit == "seed":
        found.append("Each seed is a unit, so the verdict holds for these scenarios only.")
    elif any(row.sample.seeds_as_units for row in rows):
        found.append(
            "Where a task has a single scenario, each seed is a unit, so the result holds for "
            "that scenario only."
        )
    if sequential:
        found.append("Sequential: p and the intervals allow for adding episodes and looking again.")
    names = [
        row.sample.task or row.sample.condition or ""
        for row in rows
        if row.valid.too_few and not (row.pooled or row.sample.repeats_pooled)
    ]
    if names:
        few = listed(list(dict.fromkeys(names)))
        found.append(f"Too few units for any outcome to be significant: {few}.")
    return found


def _strongest(rows: Sequence[Row]) -> Row:
    return min(rows, key=lambda row: (not row.pooled, row.valid.p_adjusted))


def _size(difference: float) -> str:
    size = f"{100 * difference:.3g}"
    return f"{size} point{'' if size == '1' else 's'}"


def _more(finding: Finding, difference: float, sequential: bool) -> str:
    more = finding.more_episodes(difference, sequential=sequential)
    on_new = " on new scenarios" if finding.estimate.pairs > finding.estimate.units else ""
    return f"about {counted(more, 'more episode')} of each{on_new}"


def _possible(row: Row) -> str:
    low, high = row.valid.estimate.interval or (-1.0, 1.0)
    if low <= 0 <= high:
        return f"anything from {span((low, high))} points is still possible"
    doubt = f"at adjusted {_p(row.valid.p_adjusted or 1.0)}"
    if row.valid.verdict != row.verdict:
        doubt = "given the episodes left out"
    return f"{span((low, high))} points is likely, but equality is still possible {doubt}"


def _p(p: float) -> str:
    text = p_value(p)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def _rates(row: Row, finding: Finding) -> str:
    estimate, lost = finding.estimate, left_out(row.sample.excluded)
    size = counted(estimate.pairs, "pair")
    if not row.sample.paired:
        size = counted(estimate.units, "unpaired episode")
    if finding is not row.valid:
        size += " with nothing left out"
    elif lost:
        size += f" (not counting {lost})"
    return f"{estimate.rate:.1%} against {estimate.baseline_rate:.1%} over {size}"


def _figures(row: Row, finding: Finding | None = None) -> str:
    finding = finding or row.valid
    if finding.estimate.interval is None or finding.p_adjusted is None:
        return "there is no valid pair"
    interval, p = span(finding.estimate.interval), _p(finding.p_adjusted)
    return f"{_rates(row, finding)} (95% interval {interval} points, adjusted {p})"
