"""The notes that qualify a comparison: what a reader must know before quoting its rows."""

from collections.abc import Callable, Iterator, Sequence

from jostle.analysis.episodes import Episodes
from jostle.analysis.inference.estimate import ALPHA
from jostle.analysis.measures import PROGRESS, RETURN, SUCCESS, Scores
from jostle.analysis.phrases import listed
from jostle.analysis.refusals import in_measure
from jostle.analysis.rows import Row
from jostle.analysis.units import FEWEST_SCENARIOS
from jostle.errors import counted


def on_pairing(rows: Sequence[Row], drops: Sequence[Row], allow_drift: bool) -> Iterator[str]:
    """Notes on pairs that began in different states, and on pairs that repeat others."""
    pooled = [row.sample for row in rows if row.pooled]
    samples = [*pooled, *(row.sample for row in drops)]
    if apart := sum(sample.different_starts for sample in samples):
        done = "They were paired anyway" if allow_drift else "They count as unpaired"
        yield (
            f"In {counted(apart, 'pair')}, episodes of one seed began in different states: the "
            f"scene's reset depends on earlier episodes, on chance or on the machine. {done}."
        )
    if repeated := sum(sample.repeated for sample in pooled or samples):
        yield (
            f"The seed or the scenario changes nothing in {counted(repeated, 'pair')}: each "
            "repeats another's trajectories, and adds no unit."
        )


def on_measures(rows: Sequence[Row], episodes: Episodes, gated: Sequence[Scores]) -> Iterator[str]:
    """Notes on measures that some episodes lack, and on gates that could mislead."""
    if lacking := dict.fromkeys(row.measure.name for row in rows if row.sample.without_value):
        yield (
            f"Some episodes lack {listed(list(lacking))}, and their pairs are left out of those "
            "rows, which say how many."
        )
    names = [scores.measure.name for scores in gated]
    ends = episodes.table["ends_at_success"].fill_null(False).to_numpy()
    if any(scores.measure.among_successes for scores in gated) and SUCCESS not in names:
        yield "Steps count only where both policies succeeded, so gate on success too."
    if any(scores.measure.name == RETURN and ends[scores.applies].any() for scores in gated):
        yield "Where an episode ends at its first success, a faster policy may collect less return."
    if episodes.is_exception.any() and set(names) - {SUCCESS, PROGRESS}:
        yield (
            "An episode that ended in the policy's exception counts with the worst return, and "
            "lacks the measures that being cut short would flatter."
        )


def on_waves(wave: int, waves: int, decided: bool) -> str:
    """The note on results that were stopped early, or could have been."""
    if decided and wave < waves:
        return (
            f"Stopped early, after wave {wave} of {waves}. The p values and intervals allow for "
            "that, but a difference that stops a run tends to be overstated."
        )
    return f"Seeds ran in waves, {wave} of {waves}. The p values and intervals allow for each look."


def on_methods(rows: Sequence[Row], unit: str, sequential: bool) -> Iterator[str]:
    """Notes on the units and tests that these rows used, and on rows that could puzzle."""
    if not all(row.sample.paired for row in rows):
        yield (
            "Compared unpaired: there is no scenario or seed to pair on, so episodes count as "
            "independent. If a table has such a column, name it: --column scenario=NAME."
        )
    if unit == "seed":
        yield "Each seed is a unit, so the verdict holds for these scenarios only."
    elif any(row.valid.estimate.interval_on_these_scenarios for row in rows):
        yield (
            f"A row with fewer than {FEWEST_SCENARIOS} scenarios is tested on its seeds, so its "
            "verdict holds on these scenarios only. Its 95% interval also allows for others."
        )
    elif any(row.sample.seeds_as_units for row in rows):
        yield (
            "Where a task has a single scenario, each seed is a unit, so the result holds for "
            "that scenario only."
        )
    if sequential:
        yield "Sequential: p and the intervals allow for adding episodes and looking again."
    if few := _names(rows, lambda row: row.valid.too_few and not row.pooled and _has_pairs(row)):
        yield f"Too few units for any outcome to be significant: {few}."
    if cautious := _names(rows, lambda row: row.verdict != "undecided" and _reaches_zero(row)):
        yield (
            f"Decided, though the interval reaches 0: {cautious}. The test weighs the episodes "
            "that ran, and the interval also allows for rare cases that weren't drawn."
        )
    if bold := _names(rows, lambda row: not _reaches_zero(row) and _is_insignificant(row)):
        yield (
            f"Undecided, though the interval misses 0: {bold}. An interval is approximate and "
            "for its row alone, and the adjusted p allows for every row."
        )


def _names(rows: Sequence[Row], wanted: Callable[[Row], bool]) -> str:
    chosen = (row for row in rows if not row.sample.repeats_pooled and wanted(row))
    names = ((row.sample.place.name or "overall") + in_measure(row.measure) for row in chosen)
    return listed(list(dict.fromkeys(names)))


def _has_pairs(row: Row) -> bool:
    return row.valid.estimate.units > 0


def _reaches_zero(row: Row) -> bool:
    low, high = row.valid.estimate.tested_interval or (-1.0, 1.0)
    return low <= 0 <= high


def _is_insignificant(row: Row) -> bool:
    return not row.valid.too_few and (row.valid.p_adjusted or 0.0) > ALPHA
