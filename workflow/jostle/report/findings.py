"""The report's first screen: what was found, in plain words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from markupsafe import Markup, escape

from jostle.analysis.phrases import listed
from jostle.errors import counted
from jostle.report.labels import Record, compared_rows, is_pooled, place_name, scope, shortened
from jostle.report.run_folder import RunFolder
from jostle.report.table import points, span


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
    if document["margin"] is not None:
        size = f"{100 * document['margin']:g} point{'' if document['margin'] == 0.01 else 's'}"
        if document["exit_code"] == 0:
            return Markup("No policy is more than {} worse than {}.").format(size, baseline)
        return Markup("Not every policy is shown to be within {} of {}.").format(size, baseline)
    if document["verdict"] == "improvement":
        return _against(document, "improvement", "better")
    others = [name(policy) for policy in run.policies if policy != document["baseline"]]
    return Markup("These episodes can’t yet tell {} from {}.").format(joined(others), baseline)


def _against(document: Record, verdict: str, word: str) -> Markup:
    rows = [row for row in compared_rows(document) if row["verdict"] == verdict]
    overall = [row["policy"] for row in rows if is_pooled(row)]
    policies = overall or list(dict.fromkeys(row["policy"] for row in rows))
    where = "" if overall else " in places"
    if not overall and len(policies) == 1:
        own = [row for row in compared_rows(document) if row["policy"] == policies[0]]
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
        where,
    )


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
    if drops := _decided(run.compare["drops"], "regression"):
        return Markup("{} is hurt by {} of {}.").format(
            who, f"{len(drops):,}", counted(len(run.compare["drops"]), "condition")
        )
    curves = [(title, curve) for title, curve in run.titled_curves if curve["task"] is None]
    if broken := [name(title) for title, curve in curves if curve["breaking_point"]]:
        return Markup("{} breaks in {}.").format(who, joined(broken, most=2))
    if any(curve["searched"] for _, curve in curves):  # The counts below leave searches out.
        return Markup("No breaking point was found for {}.").format(who)
    if not policy["episodes"]:
        return Markup("{} has no valid episode.").format(who)
    return Markup("{} succeeds in {} of {}.").format(
        who, f"{policy['successes']:,}", counted(policy["episodes"], "valid episode")
    )


def who_is_worse(run: RunFolder) -> Iterator[Markup]:
    by_policy = defaultdict(list)
    for row in compared_rows(run.compare):
        by_policy[row["policy"]].append(row)
    wholes = [row for rows in by_policy.values() for row in rows if is_pooled(row)]
    for whole in sorted(wholes, key=lambda row: row["difference"] or 0):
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
    who = name(row["policy"])
    if row["interval"] is None:
        return Markup("{} has no valid pair with {}.").format(who, name(baseline))
    rates = f"{row['rate']:.1%} against {row['baseline_rate']:.1%}"
    rates += f" over {counted(row['pairs'], 'pair')}{scope(row)}"
    if row["verdict"] == "undecided":
        sentence = Markup("Overall, {} against {} is undecided: {}, and {} points is possible.")
        return sentence.format(
            who, name(baseline), rates, span(row["interval_on_these_scenarios"] or row["interval"])
        )
    word = "worse" if row["verdict"] == "regression" else "better"
    size = 100 * abs(row["difference"])
    return Markup("{} is {:.1f} points {} overall: {}.").format(who, size, word, rates)


def what_hurts(run: RunFolder) -> Iterator[Markup]:
    """Sentences on each policy's largest drops from clean, one for each condition."""
    by_condition, spared = defaultdict(list), []
    for policy in run.policies:
        rows = [row for row in run.compare["drops"] if row["policy"] == policy and row["interval"]]
        drops = _decided(rows, "regression")[: 3 if len(run.policies) == 1 else 1]
        for row in drops:
            loss = f"{-100 * row['difference']:.1f} points"
            by_condition[row["condition"]].append(Markup("{} {}").format(name(policy), loss))
        if rows and not drops:
            spared.append(min(rows, key=lambda row: row["difference"]))
    for condition, losses in by_condition.items():
        yield Markup("{} costs {}.").format(name(condition), joined(losses, most=5))
    for row in spared:
        line = Markup("No condition is yet shown to hurt {}.").format(name(row["policy"]))
        if row["difference"] < 0:
            line += Markup(" Its largest drop, still undecided, is in {}.").format(
                _places([row], 1)
            )
        yield line


def breaking_points(run: RunFolder) -> Iterator[Markup]:
    sweeps = defaultdict(list)
    for title, curve in run.titled_curves:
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
        Markup("{} ({} points)").format(name(place_name(row)), points(row["difference"]))
        for row in rows
    ]
    return joined(places, most)
