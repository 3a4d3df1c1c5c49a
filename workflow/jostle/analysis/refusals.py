"""The gate's reasons for giving no answer, each with its cause and its fix."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from jostle.analysis.episodes import ERROR, OK, Episodes, grouped
from jostle.analysis.inference.estimate import Array
from jostle.analysis.measures import SUCCESS, Measure
from jostle.analysis.phrases import left_out, listed, measure_title, points, unit, where
from jostle.analysis.rows import Row
from jostle.analysis.samples import Sample
from jostle.errors import counted

_MOST_NAMED = 12
_RESET_FIX = "Make the scene's reset depend on the seed alone"
_FILL_IN = (
    "Fill in a table's gaps. In a study, name the measure in `compare: {measures: [...]}` and run "
    "again, which replays older episodes, and see whether the run reports a fault in it."
)


def in_measure(measure: Measure) -> str:
    """The measure, to append to a claim. It is empty for success."""
    title = measure_title(measure.name, measure.among_successes)
    return "" if measure.name == SUCCESS else f" in {title}"


def no_values(measure: Measure) -> str:
    """Why a measure can be compared on no task."""
    if measure.among_successes:
        return (
            "Steps are compared only where an episode ends at its first success. Name the return, "
            "or steps:higher if lasting longer is better."
        )
    fix = "Name another measure with --measure." if measure.name == SUCCESS else _FILL_IN
    return f"No valid episode has {measure.name}. {fix}"


def no_pair(episodes: Episodes, baseline: str, pooled: Sample, used: Array, applies: bool) -> str:
    """Why two policies, whose episodes are `used`, have no valid pair for a measure.

    `applies` says whether the measure is compared on any of their tasks.
    """
    policy, measure = pooled.place.policy, pooled.measure
    for name in (policy, baseline):
        rows = episodes.once(used[episodes.policy.equals(name)[used]])
        if len(rows) and np.all(episodes.status[rows] == ERROR):
            reasons = Counter(episodes.table["reason"].take(rows).to_pylist())
            reason = " ".join(reasons.most_common(1)[0][0].split())[:200]
            return (
                f"Every episode of {name} ended in an error{reason and f' ({reason})'}, so there "
                "is no valid pair. Fix the cause, and run them again."
            )
    if not applies:
        return no_values(measure)
    if pooled.without_value and not pooled.everything.units:
        return (
            f"{policy} and {baseline} have no valid pair: {measure.name} is missing from "
            f"{counted(pooled.without_value, 'episode')}. {_FILL_IN}"
        )
    if measure.among_successes and not pooled.everything.units:
        return (
            f"{policy} and {baseline} never succeeded from the same start, so there are no steps "
            "to compare. Gate on success or progress."
        )
    if pooled.different_starts:
        return (
            f"{policy} and {baseline} have no valid pair: under the same seed, they began in "
            f"different states. {_RESET_FIX}, or pass --allow-drift to pair them anyway."
        )
    if pooled.everything.units:
        return (
            f"{policy} and {baseline} have no valid pair ({left_out(pooled.excluded)}). "
            "Fix the errors, or trigger the perturbations earlier."
        )
    return (
        f"{policy} and {baseline} have no valid pair: they share no task, scenario, seed and "
        "condition. Run both on the same ones, under the same names."
    )


def idle_conditions(episodes: Episodes, used: Array) -> list[str]:
    """A refusal if some condition has no valid episode of either policy."""
    idle = [
        episodes.condition.at(part[0])
        for part in grouped(episodes.condition.codes[used], used)
        if not (episodes.status[episodes.chosen[part]] == OK).any()
    ]
    if not idle:
        return []
    return [
        f"No episode of {listed(idle)} is valid: each ended in an error, or never experienced "
        "its perturbation. Fix the errors, trigger it earlier, or remove the condition."
    ]


def disagreement(baseline: str, row: Row, pooled: Sample, hidden: bool) -> str:
    """A row regresses in one computation only: with nothing left out, if it is `hidden`."""
    finding = row.everything if hidden else row.valid
    name, lost = row.measure.name, "failures" if row.measure.name == SUCCESS else "the worst value"
    difference = points(row.measure.sign * (finding.estimate.difference or 0.0), name) + unit(name)
    counting = f"with nothing left out and errors counted as {lost}"
    ways = (counting, "on the valid pairs") if hidden else ("on the valid pairs", counting)
    excluded = pooled.excluded
    fixes = {
        "Trigger the perturbation earlier, so that every episode experiences it.": (
            excluded["never_fired"] + excluded["no_effect"]
        ),
        "Run the episodes that ended in errors again.": excluded["error"],
        f"{_RESET_FIX}.": pooled.different_starts,
    }
    return (
        f"{pooled.place.policy} is a regression from {baseline}{in_measure(row.measure)}"
        f"{where(row.sample.place)} {ways[0]} ({difference}), but not {ways[1]} "
        f"({left_out(excluded)}). {max(fixes, key=fixes.__getitem__)}"
    )


def too_few(baseline: str, pooled: Sample) -> str:
    estimate, fix = pooled.valid, "Add scenarios or seeds."
    if pooled.repeated:
        fix = (
            f"The seed changes nothing in {pooled.repeated:,} of the {pooled.everything.pairs:,} "
            "pairs, which repeat another's trajectories. Make the scene's start depend on the "
            "seed (see its key `seed_option`), or add scenarios."
        )
    elif pooled.different_starts:
        fix = f"In {counted(pooled.different_starts, 'more pair')}, they began apart. {_RESET_FIX}."
    elif estimate.pairs > estimate.units and not pooled.seeds_as_units:
        fix = "Add scenarios, or pass --unit seed for a verdict on these scenarios only."
    return (
        f"{pooled.place.policy} and {baseline} share only {counted(estimate.units, 'unit')}"
        f"{in_measure(pooled.measure)}, too few for any outcome to be significant. {fix}"
    )


def gaps(baseline: str, rows: Sequence[Row]) -> list[str]:
    """Sentences that name the tasks and conditions in which a policy has no valid pair."""
    policy = rows[0].sample.place.policy
    names: dict[tuple[str, str], list[str]] = {}
    for sample in (row.sample for row in rows if not row.valid.estimate.units):
        if sample.place.kind == "part":
            subject = f"{policy} and {baseline} have no valid pair in"
            if sample.without_value:
                subject = f"{policy} and {baseline} have no pair with {sample.measure.name} in"
            if not sample.everything.units and sum(map(bool, sample.lacking)) == 1:
                subject = f"{baseline if sample.lacking[0] else policy} lacks"
            noun = "task" if sample.place.task else "condition"
            names.setdefault((subject, noun), []).append(sample.place.name or "")
    return [
        f"{subject} {counted(len(own), noun)}: {listed(own, _MOST_NAMED)}."
        for (subject, noun), own in names.items()
    ]


def without_a_pair(baseline: str, rows: Sequence[Row]) -> list[str]:
    """A refusal of a margin, if some task or condition has no valid pair."""
    if not (sentences := gaps(baseline, rows)):
        return []
    return [
        f"{' '.join(sentences)} A margin can't pass what wasn't compared. Run those episodes, "
        "or choose what to gate on with --task or --condition."
    ]


def missing_episodes(baseline: str, pooled: Sample) -> str:
    """A refusal of a margin that the missing episodes could overturn."""
    names = (baseline, pooled.place.policy)
    lacks = [
        f"{name} lacks {counted(count, 'episode')} that {other} has"
        for name, other, count in zip(names, names[::-1], pooled.lacking, strict=True)
        if count
    ]
    return (
        f"{', and '.join(lacks)}. The margin could fail if they were there. Run them, or remove "
        "their partners if they were never meant to run."
    )


def missing_values(baseline: str, pooled: Sample) -> str:
    """A refusal of a pass that the episodes which lack the measure could overturn."""
    return (
        f"{pooled.measure.name} is missing from {counted(pooled.without_value, 'episode')} of "
        f"{pooled.place.policy} and {baseline}, and the gate could fail if it were there. "
        + _FILL_IN
    )


def ungated(tasks: Sequence[str], measures: Sequence[str]) -> str:
    """A refusal of a pass that says nothing about some tasks."""
    return (
        f"{listed(measures)} can't be compared on {counted(len(tasks), 'task')}: "
        f"{listed(tasks, _MOST_NAMED)}. Name a measure for those too, or select with --task."
    )
