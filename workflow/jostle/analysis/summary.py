"""The one sentence that states a comparison's outcome."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from jostle.analysis.gate import Ruling
from jostle.analysis.inference.estimate import Estimate
from jostle.analysis.inference.multiplicity import Finding
from jostle.analysis.measures import SUCCESS
from jostle.analysis.phrases import (
    average,
    left_out,
    number,
    p_value,
    points,
    size_in_points,
    span,
    unit,
    where,
)
from jostle.analysis.refusals import in_measure
from jostle.analysis.rows import Row
from jostle.errors import counted

_ROUND_DIFFERENCES = (0.05, 0.02, 0.01, 0.005, 0.002, 0.001)
"""As shares of a measure's range."""


def clause(baseline: str, ruling: Ruling, sequential: bool) -> str:
    """The part of the sentence that is about one policy and one measure that gates."""
    pooled, margin = ruling.rows[0], ruling.margin
    policy, name = pooled.sample.place.policy, pooled.measure.name
    baseline += in_measure(pooled.measure)
    better = [row for row in ruling.rows if row.verdict == "improvement"]
    if worse := ruling.regressions:
        claim = f"{policy} is worse than {baseline}"
        beyond = (
            "" if margin is None else f" by more than the margin of {size_in_points(margin, name)}"
        )
        return _decided(claim, worse, beyond) + _better_too(better, "but")
    if margin is not None:
        claim = f"no more than {size_in_points(margin, name)} worse than {baseline}"
        if ruling.passes:
            figures = _figures(pooled, margin=True)
            return f"{policy} is {claim}: {figures}{_better_too(better, 'and')}"
        missed = _missed(ruling, margin, sequential)
        return f"{policy} is not shown to be {claim}{missed}{_better_too(better, 'though')}"
    if better:
        text = _decided(f"{policy} is better than {baseline}", better)
        if pooled.verdict == "improvement":
            return text
        return f"{text}, and undecided overall ({_possible(pooled)})"
    text = f"{policy} against {baseline} is undecided: {_rates(pooled, pooled.valid)}"
    if not (difference := difference_to_settle(pooled.valid)):
        return text
    more = _more(pooled, pooled.valid.more_episodes(difference, sequential=sequential))
    size = size_in_points(difference, name)
    return f"{text}, so {_possible(pooled)}, and {more} would detect a difference of {size}"


def also(rows: Sequence[Row]) -> str | None:
    """A clause on the measures that don't gate, if any differs. The rows are one policy's."""
    found = [text for _, own in groupby(rows, lambda row: row.measure) for text in _changes([*own])]
    return f"also: {', '.join(found)}" if found else None


def _changes(rows: Sequence[Row]) -> Iterator[str]:
    """Where one measure is worse, and where it is better."""
    for verdict in ("regression", "improvement"):
        if not (decided := [row for row in rows if row.verdict == verdict]):
            continue
        row = decided[0] if decided[0].pooled else _largest(decided)
        estimate, name = _own(row, row.valid), row.measure.name
        difference = estimate.difference or 0.0
        if row.measure.among_successes:
            size, way = number(abs(difference), 3), "more" if difference > 0 else "fewer"
            text = f"{size} {way} step{'s' * (size != '1')} to succeed"
        else:
            text = f"{'higher' if difference > 0 else 'lower'} {name}"
        yield f"{text}{where(row.sample.place)} ({_averages(estimate, name)})"


def largest_drop(drops: Sequence[Row]) -> str | None:
    """A clause about a lone policy's worst condition, if any condition costs it anything."""
    row = min(drops, key=_difference, default=None)
    if row is None or _difference(row) >= 0:
        return None
    subject = f"its largest drop from clean{in_measure(row.measure)}"
    return f"{subject} is{where(row.sample.place)}: {_figures(row)}"


def difference_to_settle(finding: Finding) -> float:
    """The observed difference, or if that is small, a round one that the interval still holds.

    It is 0 for a measure that never left 0.
    """
    estimate = finding.estimate
    low, high = estimate.tested_interval or (-1.0, 1.0)
    width = 1.0 if estimate.width is None else estimate.width
    sizes = [float(f"{share * width:.1g}") for share in _ROUND_DIFFERENCES]
    possible = (size for size in sizes if size < max(-low, high))
    return max(abs(estimate.difference or 0.0), next(possible, sizes[-1]))


def _decided(claim: str, rows: Sequence[Row], beyond: str = "") -> str:
    """A claim with the figures of its strongest row, and the place where it is largest."""
    row = min(rows, key=lambda row: (not row.pooled, row.valid.p_adjusted))
    text = f"{claim}{where(row.sample.place)}{beyond}: {_figures(row)}"
    largest = _largest(rows)
    if largest is row or largest.pooled:
        return text
    return f"{text}, most of all{_briefly(largest)}"


def _better_too(better: Sequence[Row], conjunction: str) -> str:
    """The improvements of a policy whose clause is about something else."""
    distinct = [row for row in better if not row.sample.repeats_pooled]
    if not distinct:
        return ""
    row = distinct[0] if distinct[0].pooled else _largest(distinct)
    others = 0 if row.pooled else len(distinct) - 1
    more = f" and in {counted(others, 'more row')}" if others else ""
    return f", {conjunction} it is better{_briefly(row)}{more}"


def _missed(ruling: Ruling, margin: float, sequential: bool) -> str:
    """Where a margin is missed, and what would change that."""
    row, finding = ruling.outside[0]
    text = f"{where(row.sample.place)}: {_figures(row, finding, margin=True)}"
    room = margin + (finding.estimate.difference or 0.0)
    if room >= _ROUND_DIFFERENCES[-1] * (finding.estimate.width or 1.0) and finding.estimate.units:
        more = finding.more_episodes(room, sequential=sequential, margin=True)
        text += f", and {_more(row, more)} would settle it"
    if ruling.passes_on_seeds:
        text += (
            "; it fails only for want of scenarios, and --unit seed would pass it on these "
            "scenarios alone"
        )
    return text


def _difference(row: Row) -> float:
    """A row's difference, which is negative if the policy is worse."""
    return row.valid.estimate.difference or 0.0


def _own(row: Row, finding: Finding) -> Estimate:
    return row.measure.in_own_terms(finding.estimate)


def _largest(rows: Sequence[Row]) -> Row:
    return max(rows, key=lambda row: (abs(_difference(row)), row.pooled))


def _briefly(row: Row) -> str:
    scope = " on these scenarios" if row.valid.estimate.interval_on_these_scenarios else ""
    name = row.measure.name
    size = points(row.measure.sign * _difference(row), name) + unit(name)
    return f"{where(row.sample.place) or ' overall'} ({size}{scope})"


def _more(row: Row, episodes: int) -> str:
    estimate = row.valid.estimate
    on_scenarios = estimate.pairs > estimate.units and not row.sample.seeds_as_units
    return f"about {counted(episodes, 'more episode')} of each{' on new scenarios' * on_scenarios}"


def _possible(row: Row) -> str:
    low, high = _own(row, row.valid).tested_interval or (-1.0, 1.0)
    ends = span((low, high), row.measure.name) + unit(row.measure.name)
    if low <= 0 <= high:
        return f"anything from {ends} is still possible"
    doubt = f"at adjusted {_p(row.valid.p_adjusted or 1.0)}"
    if row.valid.verdict != row.verdict:
        doubt = "given the episodes left out"
    return f"{ends} is likely, but equality is still possible {doubt}"


def _p(p: float) -> str:
    text = p_value(p)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def _averages(estimate: Estimate, measure: str = SUCCESS) -> str:
    return " against ".join(
        average(value or 0.0, measure) for value in (estimate.rate, estimate.baseline_rate)
    )


def _rates(row: Row, finding: Finding, scoped: bool = True) -> str:
    sample, estimate = row.sample, _own(row, finding)
    lost = left_out(sample.excluded, sample.without_value)
    size = (
        counted(estimate.pairs, "pair") + " in which both succeeded" * row.measure.among_successes
    )
    if not sample.paired:
        size = (
            counted(estimate.units, "unpaired episode")
            + " that succeeded" * row.measure.among_successes
        )
    if scoped and sample.seeds_as_units:
        size += " on these scenarios only"
    if finding is not row.valid:
        size += " with nothing left out"
    elif lost:
        size += f" (not counting {lost})"
    return f"{_averages(estimate, row.measure.name)} over {size}"


def _figures(row: Row, finding: Finding | None = None, *, margin: bool = False) -> str:
    """A row's rates, interval and p. A `margin` goes by the interval over scenarios."""
    finding, name = finding or row.valid, row.measure.name
    estimate = _own(row, finding)
    wide, narrow = estimate.interval, estimate.interval_on_these_scenarios
    if wide is None or finding.p_adjusted is None:
        return "there is no valid pair"
    if margin and narrow:
        return f"{_rates(row, finding, scoped=False)} (95% interval {span(wide, name)}{unit(name)})"
    interval = f"on them {span(narrow, name)}" if narrow else span(wide, name)
    figures = f"95% interval {interval}{unit(name)}, adjusted {_p(finding.p_adjusted)}"
    if narrow:
        figures += f"; over other scenarios, {span(wide, name)} is possible"
    elif finding.verdict != "undecided" and wide[0] <= 0 <= wide[1]:
        figures += "; the interval reaches 0 because it allows for rare cases that weren't drawn"
    return f"{_rates(row, finding)} ({figures})"
