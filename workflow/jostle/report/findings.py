"""The report's first screen: what was found, in plain words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import pyarrow.compute as pc
from markupsafe import Markup, escape

from jostle.analysis.measures import SUCCESS
from jostle.analysis.phrases import listed, size_in_points, unit
from jostle.errors import counted
from jostle.report.labels import (
    Record,
    averages,
    compared_rows,
    drop_rows,
    gain,
    is_pooled,
    measure_of,
    measures_in,
    place_name,
    scope,
    shortened,
    title_of,
)
from jostle.report.run_folder import RunFolder, with_status
from jostle.report.table import average, number, points, span


def name(text: str) -> Markup:
    """A name from the study, such as a policy's, escaped and in bold."""
    tag = Markup('<b class="short">{}</b>' if len(text) <= 30 else "<b>{}</b>")
    return tag.format(shortened(text, 60))


def joined(parts: Iterable[str], most: int = 3) -> Markup:
    return Markup(listed([escape(part) for part in parts], most))


def headline(run: RunFolder) -> Markup:
    document = run.compare
    if len(run.policies) == 1:
        return _headline_of_one(run)
    baseline = name(document["baseline"])
    if document["verdict"] == "regression" and document["exit_code"] != 0:
        return _against(document, "regression", "worse")
    if document["refusals"]:
        return Markup("These episodes allow no verdict.")
    if margins := {key: size for key, size in document["gate"].items() if size is not None}:
        (measure, margin), *more = margins.items()
        size = "its margins" if more else size_in_points(margin, measure)
        baseline += "" if more or measure == SUCCESS else f" in {measure}"
        if document["exit_code"] == 0:
            return Markup("No policy is more than {} worse than {}.").format(size, baseline)
        return Markup("Not every policy is shown to be within {} of {}.").format(size, baseline)
    if document["verdict"] == "improvement":
        return _against(document, "improvement", "better")
    others = [name(policy) for policy in run.policies if policy != document["baseline"]]
    if any(other_measures(run)) or [*document["gate"]] != [SUCCESS]:
        baseline += f" in {listed([*document['gate']])}"
    return Markup("These episodes can’t yet tell {} from {}.").format(joined(others), baseline)


def _against(document: Record, verdict: str, word: str) -> Markup:
    compared = next(
        rows
        for rows in (compared_rows(document, measure) for measure in document["gate"])
        if _decided(rows, verdict)
    )
    rows = [row for row in compared if row["verdict"] == verdict]
    overall = [row["policy"] for row in rows if is_pooled(row)]
    policies = overall or list(dict.fromkeys(row["policy"] for row in rows))
    where = "" if overall else " in places"
    if not overall and len(policies) == 1:
        own = [row for row in compared if row["policy"] == policies[0]]
        where = f" {_how_many(rows)}"
        if verdict == "regression" and (better := _decided(own, "improvement")):
            where += f", and better {_how_many(better)}"
            if all(_how_many(each).rstrip("s").endswith("condition") for each in (rows, better)):
                where = where.rpartition(" ")[0]  # Don't say "conditions" twice.
    decisive = [row for row in rows if is_pooled(row)] or rows
    if all(map(scope, decisive)):
        where += "," * bool(where) + scope(decisive[0])
    return Markup("{} {} {} than {}{}.").format(
        joined(map(name, policies)) if len(policies) <= 2 else f"{len(policies)} policies",
        "is" if len(policies) == 1 else "are",
        word,
        name(document["baseline"]),
        _in_measure(rows[0]) + where,
    )


def _in_measure(row: Record) -> str:
    return "" if measure_of(row) == SUCCESS else f" in {title_of(row)}"


def _how_many(rows: list[Record]) -> str:
    if any(map(is_pooled, rows)):
        return "overall"
    counts = {kind: sum(bool(row[kind]) for row in rows) for kind in ("condition", "task")}
    if not any(counts.values()):  # A sweep is named only if none of its levels is.
        counts = {"sweep": len(rows)}
    parts = [f"one {kind}" if n == 1 else counted(n, kind) for kind, n in counts.items() if n]
    return f"in {' and '.join(parts)}"


def _headline_of_one(run: RunFolder) -> Markup:
    (policy,) = run.compare["policies"]
    who = name(policy["policy"])
    rows = drop_rows(run.compare, run.main_measure)
    if drops := _decided(rows, "regression"):
        return Markup("{} is hurt by {} of {}.").format(
            who, f"{len(drops):,}", counted(len(rows), "condition")
        )
    curves = [(title, curve) for title, curve in run.success_curves if curve["task"] is None]
    if broken := [name(title) for title, curve in curves if curve["breaking_point"]]:
        return Markup("{} breaks in {}.").format(who, joined(broken, most=2))
    if any(curve["searched"] for _, curve in curves):  # The counts below leave searches out.
        return Markup("No breaking point was found for {}.").format(who)
    if not policy["episodes"]:
        return Markup("{} has no valid episode.").format(who)
    if policy["successes"] is None:
        mean = pc.mean(with_status(run.pooled, "ok")["return"]).as_py()
        what = "no return" if mean is None else f"a mean return of {number(mean)}"
        size = counted(policy["episodes"], "valid episode")
        return Markup("{} has {} over {}.").format(who, what, size)
    return Markup("{} succeeds in {} of {}.").format(
        who, f"{policy['successes']:,}", counted(policy["episodes"], "valid episode")
    )


def who_is_worse(run: RunFolder) -> Iterator[Markup]:
    """A sentence for each policy and each measure that gates."""
    for measure in run.compare["gate"]:
        yield from _verdicts(run, compared_rows(run.compare, measure))


def other_measures(run: RunFolder) -> Iterator[Markup]:
    """A sentence for each policy that differs in a measure that doesn't gate."""
    for measure in measures_in(run.compare):
        rows = [] if measure in run.compare["gate"] else compared_rows(run.compare, measure)
        differ = {row["policy"] for row in rows if row["verdict"] != "undecided"}
        yield from _verdicts(run, [row for row in rows if row["policy"] in differ])


def _verdicts(run: RunFolder, compared: list[Record]) -> Iterator[Markup]:
    by_policy = defaultdict(list)
    for row in compared:
        by_policy[row["policy"]].append(row)
    wholes = [row for rows in by_policy.values() for row in rows if is_pooled(row)]
    for whole in sorted(wholes, key=gain):
        # With one task or one condition, its row only repeats the pooled row.
        parts = [row for row in by_policy[whole["policy"]] if row["pairs"] != whole["pairs"]]
        line = _overall(whole, run.compare["baseline"])
        most = 2 if len(wholes) == 1 else 1
        for verdict, word in (("regression", "worse"), ("improvement", "better")):
            if rows := _decided(parts, verdict):
                opening = " Most of all" if verdict == whole["verdict"] else f" It is {word}"
                shown = rows[:most] if verdict == whole["verdict"] else rows
                line += Markup("{} in {}.").format(opening, _places(shown, most))
        yield line


def _overall(row: Record, baseline: str) -> Markup:
    who, measure, versus = name(row["policy"]), measure_of(row), name(baseline) + _in_measure(row)
    if row["interval"] is None:
        return Markup("{} has no valid pair with {}.").format(who, versus)
    rates = " against ".join(average(value, measure) for value in averages(row)[::-1])
    rates += f" over {counted(row['pairs'], 'pair')}{scope(row)}"
    if row["verdict"] == "undecided":
        possible = span(row["interval_on_these_scenarios"] or row["interval"], measure)
        sentence = Markup("Overall, {} against {} is undecided: {}, and {} is possible.")
        return sentence.format(who, versus, rates, possible + unit(measure))
    word = "worse" if row["verdict"] == "regression" else "better"
    if measure == SUCCESS:
        return Markup("{} is {} {} overall: {}.").format(who, _size(row), word, rates)
    return Markup("{} is {} overall{}: {}.").format(who, word, _in_measure(row), rates)


def _size(row: Record) -> str:
    """The size of a row's difference, with its unit."""
    return points(abs(row["difference"]), measure_of(row)).removeprefix("+") + unit(measure_of(row))


def what_hurts(run: RunFolder) -> Iterator[Markup]:
    """Sentences on each policy's largest drops from clean, one for each condition."""
    by_condition, spared = defaultdict(list), []
    for policy in run.policies:
        rows = drop_rows(run.compare, run.main_measure)
        rows = [row for row in rows if row["policy"] == policy and row["interval"]]
        drops = _decided(rows, "regression")[: 3 if len(run.policies) == 1 else 1]
        for row in drops:
            loss = _size(row) + ("" if unit(run.main_measure) else _in_measure(row))
            by_condition[row["condition"]].append(Markup("{} {}").format(name(policy), loss))
        if rows and not drops:
            spared.append(min(rows, key=gain))
    for condition, losses in by_condition.items():
        yield Markup("{} costs {}.").format(name(condition), joined(losses, most=5))
    for row in spared:
        line = Markup("No condition is yet shown to hurt {}.").format(name(row["policy"]))
        if gain(row) < 0:
            line += Markup(" Its largest drop, still undecided, is in {}.").format(
                _places([row], 1)
            )
        yield line


def breaking_points(run: RunFolder) -> Iterator[Markup]:
    sweeps = defaultdict(list)
    for title, curve in run.success_curves:
        if curve["task"] is None:
            sweeps[title, curve["axis"]].append(curve)
    for (title, axis), curves in sorted(
        sweeps.items(), key=lambda sweep: not any(curve["breaking_point"] for curve in sweep[1])
    ):
        levels = [
            Markup("{} for {}").format(
                _level(curve["breaking_point"], curves), name(curve["policy"])
            )
            for curve in curves
            if curve["breaking_point"]
        ]
        line = Markup("{}:").format(name(title))
        if levels:
            line += Markup(" success halves at {} {}.").format(axis, joined(levels, most=5))
        for shift in run.compare["breaking_points"]:
            if (shift["sweep"], shift["axis"]) == (title, axis) and shift["breaks"] != "undecided":
                line += Markup(" {} breaks {}.").format(name(shift["policy"]), shift["breaks"])
        unbroken = defaultdict(list)
        for curve in (curve for curve in curves if not curve["breaking_point"]):
            # The reason's first sentence: it tells a policy that held from one that never worked.
            reason = curve["reason"].partition(". ")[0].rstrip(".")
            unbroken[reason[0].lower() + reason[1:]].append(name(curve["policy"]))
        for reason, policies in unbroken.items():
            opening = "for" if line.endswith(":") else "For"
            line += Markup(" {} {}, {}.").format(opening, joined(policies), reason)
        yield line


def _level(found: Record, curves: list[Record]) -> str:
    """A breaking point as text, with its interval if the sweep has at most two policies."""
    interval = " ({:.4g} to {:.4g})".format(*found["interval"]) if len(curves) <= 2 else ""
    return f"{found['level']:.3g}{interval}"


def drivers(run: RunFolder) -> Iterator[Markup]:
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


def _decided(rows: list[Record], verdict: str) -> list[Record]:
    """The rows with this verdict, the largest difference first."""
    decided = [row for row in rows if row["verdict"] == verdict]
    return sorted(decided, key=lambda row: -abs(row["difference"]))


def _places(rows: list[Record], most: int) -> Markup:
    places = [
        Markup("{} ({})").format(
            name(place_name(row)),
            points(row["difference"], measure_of(row)) + unit(measure_of(row)),
        )
        for row in rows
    ]
    return joined(places, most)
