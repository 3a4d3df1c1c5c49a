"""Ship or not: the headline, the gate's answer, and each policy against the baseline."""

from collections import defaultdict
from collections.abc import Iterator

import pyarrow.compute as pc
from markupsafe import Markup, escape

from jostle.analysis.measures import SUCCESS
from jostle.analysis.phrases import listed, size_in_points, unit
from jostle.errors import counted
from jostle.report.evidence import Evidence
from jostle.report.grouping import with_status
from jostle.report.hunts import hunt_headline
from jostle.report.labels import (
    Record,
    averages,
    compared_rows,
    drop_rows,
    gain,
    is_pooled,
    measure_of,
    measures_in,
    scope,
)
from jostle.report.table import average, number, span
from jostle.report.wording import decided, in_measure, joined, name, places, size

_LONGEST_TASK = 40
"""A longer name would swamp the headline."""


def gate(run: Evidence) -> tuple[str, str] | None:
    """The gate's answer in words, and its tone: `good`, `bad` or `open`. One policy has none."""
    document = run.compare
    if len(run.policies) < 2:
        return None
    if document["exit_code"] != 0:
        return ("Fails the gate", "bad") if document["exit_code"] == 1 else ("No verdict", "open")
    if _margins(document) or document["verdict"] == "improvement":
        return "Passes the gate", "good"
    return "Passes the gate, for want of evidence", "open"


def _margins(document: Record) -> dict[str, float]:
    return {measure: margin for measure, margin in document["gate"].items() if margin is not None}


def headline(run: Evidence) -> Markup:
    document = run.compare
    if len(run.policies) < 2:
        found = any(each["confirmed"] for hunt in run.hunts for each in hunt["weaknesses"])
        return hunt_headline(run.hunts) if found or not run.policies else _headline_of_one(run)
    baseline = name(document["baseline"] or "")
    if document["verdict"] == "regression" and document["exit_code"] != 0:
        return _against(document, "regression", "worse") + "."
    if document["refusals"]:
        return _without_verdict(run)
    if margins := _margins(document):
        (measure, margin), *more = margins.items()
        allowed = "its margins" if more else size_in_points(margin, measure)
        baseline += "" if more or measure == SUCCESS else f" in {measure}"
        if document["exit_code"] == 0:
            return Markup("No policy is more than {} worse than {}.").format(allowed, baseline)
        return Markup("Not every policy is shown to be within {} of {}.").format(allowed, baseline)
    if document["verdict"] == "improvement":
        return _against(document, "improvement", "better") + "."
    others = [name(policy) for policy in run.policies if policy != document["baseline"]]
    if any(other_measures(run)) or [*document["gate"]] != [SUCCESS]:
        baseline += f" in {listed([*document['gate']])}"
    return Markup("These episodes can’t yet tell {} from {}.").format(joined(others), baseline)


def _without_verdict(run: Evidence) -> Markup:
    """A policy that has nothing to compare takes nothing from the others' findings."""
    rows = compared_rows(run.compare, run.main_measure)
    wholes = list(filter(is_pooled, rows))
    lost = [name(row["policy"]) for row in wholes if row["interval"] is None]
    if len(lost) in (0, len(wholes)):
        return Markup("These episodes allow no verdict.")
    if decided(rows, "improvement"):
        better = _against(run.compare, "improvement", "better")
        return Markup("{}, but there is no verdict on {}.").format(better, joined(lost))
    return Markup("These episodes allow no verdict on {}.").format(joined(lost))


def _against(document: Record, verdict: str, word: str) -> Markup:
    compared = next(
        rows
        for rows in (compared_rows(document, measure) for measure in document["gate"])
        if decided(rows, verdict)
    )
    rows = [row for row in compared if row["verdict"] == verdict]
    overall = [row["policy"] for row in rows if is_pooled(row)]
    policies = overall or list(dict.fromkeys(row["policy"] for row in rows))
    where = Markup("" if overall else " in places")
    if not overall and len(policies) == 1:
        own = [row for row in compared if row["policy"] == policies[0]]
        where = Markup(" ") + _how_many(rows)
        if verdict == "regression" and (better := decided(own, "improvement")):
            where += Markup(", and better ") + _how_many(better)
            if all(_how_many(each).rstrip("s").endswith("condition") for each in (rows, better)):
                where = where.rpartition(" ")[0]  # Don't say "conditions" twice.
    decisive = [row for row in rows if is_pooled(row)] or rows
    if all(map(scope, decisive)):
        where += "," * bool(where) + scope(decisive[0])
    return Markup("{} {} {} than {}{}").format(
        joined(map(name, policies)) if len(policies) <= 2 else f"{len(policies)} policies",
        "is" if len(policies) == 1 else "are",
        word,
        name(document["baseline"]),
        in_measure(rows[0]) + where,
    )


def _how_many(rows: list[Record]) -> Markup:
    if any(map(is_pooled, rows)):
        return Markup("overall")
    if len(rows) == 1 and 0 < len(rows[0]["task"] or "") <= _LONGEST_TASK:
        return Markup("on {}").format(name(rows[0]["task"]))
    counts = {kind: sum(bool(row[kind]) for row in rows) for kind in ("condition", "task")}
    if not any(counts.values()):  # A sweep is named only if none of its levels is.
        counts = {"sweep": len(rows)}
    parts = [f"one {kind}" if n == 1 else counted(n, kind) for kind, n in counts.items() if n]
    return Markup("in {}").format(" and ".join(parts))


def _headline_of_one(run: Evidence) -> Markup:
    (policy,) = run.compare["policies"]
    who = name(policy["policy"])
    rows = drop_rows(run.compare, run.main_measure)
    if drops := decided(rows, "regression"):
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
    valid = counted(policy["episodes"], "valid episode")
    if policy["successes"] is None:
        mean = pc.mean(with_status(run.pooled, "ok")["return"]).as_py()
        what = "no return" if mean is None else f"a mean return of {number(mean)}"
        return Markup("{} has {} over {}.").format(who, what, valid)
    return Markup("{} succeeds in {} of {}.").format(who, f"{policy['successes']:,}", valid)


def refusals(run: Evidence) -> Iterator[Markup]:
    for refusal in run.compare["refusals"] if len(run.policies) > 1 else ():
        yield escape(refusal)


def who_is_worse(run: Evidence) -> Iterator[Markup]:
    """A sentence for each policy and each measure that gates, the worst finding first."""
    for measure in run.compare["gate"]:
        yield from _verdicts(run, compared_rows(run.compare, measure))


def other_measures(run: Evidence) -> Iterator[Markup]:
    """A sentence for each policy that differs in a measure that doesn't gate."""
    for measure in measures_in(run.compare):
        rows = [] if measure in run.compare["gate"] else compared_rows(run.compare, measure)
        differ = {row["policy"] for row in rows if row["verdict"] != "undecided"}
        for line in _verdicts(run, [row for row in rows if row["policy"] in differ]):
            yield line + Markup(' <span class="quiet">This doesn’t gate.</span>')


def _verdicts(run: Evidence, compared: list[Record]) -> Iterator[Markup]:
    by_policy = defaultdict(list)
    for row in compared:
        by_policy[row["policy"]].append(row)

    def gravity(whole: Record) -> tuple[float, float]:
        losses = map(gain, decided(by_policy[whole["policy"]], "regression"))
        return min(losses, default=0), gain(whole)

    wholes = [row for row in compared if is_pooled(row) and row["interval"]]
    for whole in sorted(wholes, key=gravity):
        # With one task or one condition, its row only repeats the pooled row.
        parts = [row for row in by_policy[whole["policy"]] if row["pairs"] != whole["pairs"]]
        yield _overall(whole, run.compare) + _where(whole["verdict"], parts)


def _where(overall: str, parts: list[Record]) -> Markup:
    """Where a policy's finding is largest, and then where it points the other way."""
    worse, better = decided(parts, "regression"), decided(parts, "improvement")
    same, other = (better, worse) if overall == "improvement" else (worse, better)
    clauses = []
    if same and overall == "undecided":
        clauses.append(Markup("is worse {}").format(places(same, 1)))
    elif same:
        largest = {bool(row["task"]): row for row in reversed(same)}  # A task, and a condition.
        verb = "loses" if same is worse else "gains"
        clauses.append(
            Markup("{} most {}").format(verb, places(decided(largest.values(), overall), 2))
        )
    if other:
        word = "worse" if other is worse else "better"
        clauses.append(Markup("is {} {}").format(word, places(other, 1)))
    opening = " It" if same or overall == "undecided" else " But it"
    return Markup("{} {}.").format(opening, Markup(", but ").join(clauses)) if clauses else Markup()


def _overall(row: Record, document: Record) -> Markup:
    who, measure = name(row["policy"]), measure_of(row)
    rates = " against ".join(average(value, measure) for value in averages(row)[::-1])
    count = counted(row["pairs"], "pair") if row["paired"] else counted(row["units"], "episode")
    rates += f" over {count}{scope(row)}"
    if row["verdict"] == "undecided":
        possible = span(row["interval_on_these_scenarios"] or row["interval"], measure)
        sentence = Markup("Overall, {} can’t yet be told from {}: {}, and {} is possible.")
        versus = name(document["baseline"]) + in_measure(row)
        return sentence.format(who, versus, rates, possible + unit(measure))
    word = "worse" if row["verdict"] == "regression" else "better"
    if measure == SUCCESS:
        return Markup("{} is {} {} overall: {}.").format(who, size(row), word, rates)
    return Markup("{} is {} overall{}: {}.").format(who, word, in_measure(row), rates)


def what_would_settle_it(run: Evidence) -> Iterator[Markup]:
    """Advice for a gate that passed or failed for want of evidence."""
    document = run.compare
    if len(run.policies) < 2 or document["refusals"] or document["verdict"] == "regression":
        return
    if _margins(document):
        if document["exit_code"]:
            yield escape(document["summary"])
        return
    rows = filter(is_pooled, compared_rows(document, run.main_measure))
    if settle := [row["to_settle"] for row in rows if row["to_settle"]]:
        most = max(settle, key=lambda each: each["more_episodes"])
        yield escape(
            f"No regression is shown, which doesn’t rule one out. About "
            f"{counted(most['more_episodes'], 'more episode')} of each would detect a difference "
            f"of {size_in_points(most['difference'], run.main_measure)}. With a margin, the gate "
            "asks for proof."
        )
