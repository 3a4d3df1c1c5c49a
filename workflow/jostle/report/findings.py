"""What breaks a policy, in sentences: tasks, sweeps, conditions and factors."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from markupsafe import Markup

from jostle.analysis.inference.estimate import rate_interval
from jostle.analysis.phrases import unit
from jostle.report.conditions import Conditions
from jostle.report.evidence import Evidence
from jostle.report.labels import Record, drop_rows, gain, why_unbroken
from jostle.report.table import Table
from jostle.report.wording import decided, glossed, in_measure, joined, name, places, size

FEWEST_TASKS = 3


def collapsed_tasks(by_task: Table) -> Iterator[Markup]:
    """Sentences on the tasks whose success is clearly below half of a policy's median task's."""
    of_policy, collapsed = defaultdict(list), defaultdict(list)
    for row in by_task.rows:
        of_policy[row["policy"]].append(row)
    for rows in (rows for rows in of_policy.values() if len(rows) >= FEWEST_TASKS):
        usual = median(row["rate"] for row in rows)
        for row in rows:
            if rate_interval(row["successes"], row["episodes"])[1] < usual / 2:
                collapsed[row["task"]].append(row | {"usual": usual})

    def shortfall(row: Record) -> float:
        return float(row["rate"] - row["usual"])

    for task, rows in sorted(collapsed.items(), key=lambda each: min(map(shortfall, each[1]))):
        worst, *others = sorted(rows, key=shortfall)
        line = Markup(
            "On the task {}, {} succeeds in {:,} of {:,}, against {:.0%} on its median task."
        )
        line = line.format(
            name(task), name(worst["policy"]), worst["successes"], worst["episodes"], worst["usual"]
        )
        if others:
            policies = joined(name(row["policy"]) for row in others)
            line += Markup(" It is hard for {} too.").format(policies)
        yield line


def what_hurts(run: Evidence, conditions: Conditions) -> Iterator[Markup]:
    """Sentences on each policy's largest drops from clean, one for each condition."""
    by_condition, spared = defaultdict(list), []
    for policy in run.policies:
        rows = drop_rows(run.compare, run.main_measure)
        rows = [row for row in rows if row["policy"] == policy and row["interval"]]
        drops = decided(rows, "regression")
        for row in drops[: 3 if len(run.policies) <= 2 else 1]:
            by_condition[row["condition"]].append(row)
        if rows and not drops:
            spared.append(min(rows, key=gain))
    for condition, rows in sorted(by_condition.items(), key=lambda each: min(map(gain, each[1]))):
        losses = (
            Markup("{} {}").format(
                name(row["policy"]), size(row) + ("" if unit(run.main_measure) else in_measure(row))
            )
            for row in sorted(rows, key=gain)
        )
        what = glossed(condition, conditions.words(condition))
        yield Markup("{} costs {}.").format(what, joined(losses, most=2))
    for row in spared:
        line = Markup("No condition is yet shown to hurt {}.").format(name(row["policy"]))
        if gain(row) < 0:
            line += Markup(" Its largest drop, {}, may be chance.").format(places([row], 1))
        yield line


def breaking_points(run: Evidence, conditions: Conditions) -> Iterator[Markup]:
    sweeps = defaultdict(list)
    for title, curve in run.success_curves:
        if curve["task"] is None:
            sweeps[title, curve["axis"]].append(curve)
    for (title, axis), curves in sorted(
        sweeps.items(), key=lambda sweep: not any(curve["breaking_point"] for curve in sweep[1])
    ):
        sentences = []
        if broken := sorted((curve for curve in curves if curve["breaking_point"]), key=_strength):
            levels = (
                Markup("{} for {}").format(_level(curve, curves), name(curve["policy"]))
                for curve in broken
            )
            sentences.append(
                Markup("success halves at {} {}.").format(axis, joined(levels, most=2))
            )
        shifted, unbroken = defaultdict(list), defaultdict(list)
        for shift in run.compare["breaking_points"]:
            if (shift["sweep"], shift["axis"]) == (title, axis) and shift["breaks"] != "undecided":
                shifted[shift["breaks"]].append(name(shift["policy"]))
        for when, policies in shifted.items():
            verb = "breaks" if len(policies) == 1 else "break"
            sentences.append(Markup("{} {} {}.").format(joined(policies, most=2), verb, when))
        for curve in (curve for curve in curves if not curve["breaking_point"]):
            unbroken[why_unbroken(curve)].append(name(curve["policy"]))
        for reason, policies in unbroken.items():
            opening = "For" if sentences else "for"
            sentences.append(Markup("{} {}, {}.").format(opening, joined(policies), reason))
        what = glossed(title, conditions.of_sweep(curves[0]))
        yield Markup("{}: {}").format(what, Markup(" ").join(sentences))


def _strength(curve: Record) -> float:
    return float(curve["breaking_point"]["level"] * (-1 if curve["harm"] == "falls" else 1))


def _level(curve: Record, curves: list[Record]) -> str:
    """A breaking point as text, with its interval if the sweep has at most two policies."""
    found = curve["breaking_point"]
    interval = " ({:.4g} to {:.4g})".format(*found["interval"]) if len(curves) <= 2 else ""
    return f"{found['level']:.3g}{interval}"


def drivers(run: Evidence) -> Iterator[Markup]:
    """Sentences on the factors that drive success, ranked by importance summed over tasks."""
    fits = defaultdict(list)
    for fit in run.fits:
        if fit["document"]:
            fits[fit["policy"], fit["condition"] or fit["set"]].append(fit["document"])
    lines = []
    for (policy, where), documents in fits.items():
        flagged = defaultdict(list)
        for factor in (f for document in documents for f in document["factors"] if f["matters"]):
            flagged[factor["name"]].append(factor["importance"])
        ranked = sorted(flagged, key=lambda factor: -sum(flagged[factor]))
        tasks = f" (in {{}} of {len(documents)} tasks)" if len(documents) > 1 else ""
        causes = [name(factor) + tasks.format(len(flagged[factor])) for factor in ranked]
        line = Markup("In {}, whether {} succeeds depends on {}.").format(
            name(where), name(policy), joined(causes) if causes else "no factor that stands out"
        )
        lines.append((sum(map(sum, flagged.values())) / len(documents), line))
    return (line for _, line in sorted(lines, key=lambda each: -each[0]))
