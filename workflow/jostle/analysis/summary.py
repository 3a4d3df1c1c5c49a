"""The one sentence that states a comparison's outcome."""

from collections.abc import Sequence

from jostle.analysis.gate import Ruling
from jostle.analysis.inference.multiplicity import Finding
from jostle.analysis.phrases import left_out, p_value, points, size_in_points, span, where
from jostle.analysis.rows import Row
from jostle.errors import counted

_ROUND_DIFFERENCES = (0.05, 0.02, 0.01, 0.005, 0.002, 0.001)


def clause(baseline: str, ruling: Ruling, margin: float | None, sequential: bool) -> str:
    """The part of the sentence that is about one policy."""
    pooled = ruling.rows[0]
    policy = pooled.sample.place.policy
    better = [row for row in ruling.rows if row.verdict == "improvement"]
    if worse := ruling.regressions:
        beyond = "" if margin is None else f" by more than the margin of {size_in_points(margin)}"
        return _decided(f"{policy} is worse than {baseline}", worse, beyond) + _also(better, "but")
    if margin is not None:
        claim = f"no more than {size_in_points(margin)} worse than {baseline}"
        if ruling.passes:
            return f"{policy} is {claim}: {_figures(pooled, margin=True)}{_also(better, 'and')}"
        missed = _missed(ruling, margin, sequential)
        return f"{policy} is not shown to be {claim}{missed}{_also(better, 'though')}"
    if better:
        text = _decided(f"{policy} is better than {baseline}", better)
        if pooled.verdict == "improvement":
            return text
        return f"{text}, and undecided overall ({_possible(pooled)})"
    difference = difference_to_settle(pooled.valid)
    more = _more(pooled, pooled.valid.more_episodes(difference, sequential=sequential))
    return (
        f"{policy} against {baseline} is undecided: {_rates(pooled, pooled.valid)}, so "
        f"{_possible(pooled)}, and {more} would detect a difference of {size_in_points(difference)}"
    )


def largest_drop(drops: Sequence[Row]) -> str | None:
    """A clause about a lone policy's worst condition, if any condition costs it anything."""
    row = min(drops, key=_difference, default=None)
    if row is None or _difference(row) >= 0:
        return None
    return f"its largest drop from clean is{where(row.sample.place)}: {_figures(row)}"


def difference_to_settle(finding: Finding) -> float:
    """The observed difference, or if that is small, a round one that the interval still holds."""
    low, high = finding.estimate.tested_interval or (-1.0, 1.0)
    possible = (size for size in _ROUND_DIFFERENCES if size < max(-low, high))
    return max(abs(finding.estimate.difference or 0.0), next(possible, _ROUND_DIFFERENCES[-1]))


def _decided(claim: str, rows: Sequence[Row], beyond: str = "") -> str:
    """A claim with the figures of its strongest row, and the place where it is largest."""
    row = min(rows, key=lambda row: (not row.pooled, row.valid.p_adjusted))
    text = f"{claim}{where(row.sample.place)}{beyond}: {_figures(row)}"
    largest = _largest(rows)
    if largest is row or largest.pooled:
        return text
    return f"{text}, most of all{_briefly(largest)}"


def _also(better: Sequence[Row], conjunction: str) -> str:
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
    if room >= _ROUND_DIFFERENCES[-1] and finding.estimate.units:
        more = finding.more_episodes(room, sequential=sequential, margin=True)
        text += f", and {_more(row, more)} would settle it"
    if ruling.passes_on_seeds:
        text += (
            "; it fails only for want of scenarios, and --unit seed would pass it on these "
            "scenarios alone"
        )
    return text


def _difference(row: Row) -> float:
    return row.valid.estimate.difference or 0.0


def _largest(rows: Sequence[Row]) -> Row:
    return max(rows, key=lambda row: (abs(_difference(row)), row.pooled))


def _briefly(row: Row) -> str:
    scope = " on these scenarios" if row.valid.estimate.interval_on_these_scenarios else ""
    return f"{where(row.sample.place) or ' overall'} ({points(_difference(row))} points{scope})"


def _more(row: Row, episodes: int) -> str:
    estimate = row.valid.estimate
    on_scenarios = estimate.pairs > estimate.units and not row.sample.seeds_as_units
    return f"about {counted(episodes, 'more episode')} of each{' on new scenarios' * on_scenarios}"


def _possible(row: Row) -> str:
    low, high = row.valid.estimate.tested_interval or (-1.0, 1.0)
    if low <= 0 <= high:
        return f"anything from {span((low, high))} points is still possible"
    doubt = f"at adjusted {_p(row.valid.p_adjusted or 1.0)}"
    if row.valid.verdict != row.verdict:
        doubt = "given the episodes left out"
    return f"{span((low, high))} points is likely, but equality is still possible {doubt}"


def _p(p: float) -> str:
    text = p_value(p)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def _rates(row: Row, finding: Finding, scoped: bool = True) -> str:
    estimate, lost = finding.estimate, left_out(row.sample.excluded)
    size = counted(estimate.pairs, "pair")
    if not row.sample.paired:
        size = counted(estimate.units, "unpaired episode")
    if scoped and row.sample.seeds_as_units:
        size += " on these scenarios only"
    if finding is not row.valid:
        size += " with nothing left out"
    elif lost:
        size += f" (not counting {lost})"
    return f"{estimate.rate:.1%} against {estimate.baseline_rate:.1%} over {size}"


def _figures(row: Row, finding: Finding | None = None, *, margin: bool = False) -> str:
    """A row's rates, interval and p. A `margin` goes by the interval over scenarios."""
    finding = finding or row.valid
    wide, narrow = finding.estimate.interval, finding.estimate.interval_on_these_scenarios
    if wide is None or finding.p_adjusted is None:
        return "there is no valid pair"
    if margin and narrow:
        return f"{_rates(row, finding, scoped=False)} (95% interval {span(wide)} points)"
    interval = f"on them {span(narrow)}" if narrow else span(wide)
    figures = f"95% interval {interval} points, adjusted {_p(finding.p_adjusted)}"
    if narrow:
        figures += f"; over other scenarios, {span(wide)} is possible"
    elif finding.verdict != "undecided" and wide[0] <= 0 <= wide[1]:
        figures += "; the interval reaches 0 because it allows for rare cases that weren't drawn"
    return f"{_rates(row, finding)} ({figures})"
