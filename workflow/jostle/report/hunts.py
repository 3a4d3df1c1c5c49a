"""What the page and the summary say of hunts."""

from collections import defaultdict
from collections.abc import Iterator

from markupsafe import Markup, escape

from jostle.episode.perturbation import Perturbation
from jostle.errors import counted
from jostle.report.labels import Record
from jostle.report.table import Column, Table, column, count_column, ends
from jostle.report.wording import joined, name, quoted


def _confirmed(hunts: list[Record]) -> list[tuple[Record, Record]]:
    """Each confirmed weakness after its hunt: every hunt's mildest, then the next, and so on."""
    ranked = [
        (rank, hunt, weakness)
        for hunt in hunts
        for rank, weakness in enumerate(each for each in hunt["weaknesses"] if each["confirmed"])
    ]
    return [(hunt, weakness) for _, hunt, weakness in sorted(ranked, key=lambda each: each[0])]


def _who(hunt: Record, hunts: list[Record]) -> Markup:
    several = len({each["task"] for each in hunts}) > 1
    return name(hunt["policy"]) + (Markup(" on {}").format(name(hunt["task"])) if several else "")


def hunt_headline(hunts: list[Record]) -> Markup:
    if found := _confirmed(hunts):
        policies = dict.fromkeys(hunt["policy"] for hunt, _ in found)
        return Markup("{} {} {}.").format(
            joined(map(name, policies), most=2),
            "has" if len(policies) == 1 else "have",
            counted(len(found), "confirmed weakness", "confirmed weaknesses"),
        )
    policies_named = joined(map(name, dict.fromkeys(hunt["policy"] for hunt in hunts)), most=2)
    if any(hunt["unfinished"] for hunt in hunts):
        return Markup("The hunt is unfinished: errors stopped it.")
    if all(hunt["fails_when_clean"] for hunt in hunts):
        return Markup("{} mostly failed with no perturbation.").format(policies_named)
    return Markup("The hunt confirmed no weakness of {}.").format(policies_named)


def weaknesses(hunts: list[Record]) -> Iterator[Markup]:
    """A sentence for each confirmed weakness, and then for each hunt that confirmed none."""
    for hunt, weakness in _confirmed(hunts):
        yield Markup("{} {}").format(_who(hunt, hunts), weakness["sentence"])
    for hunt in hunts:
        if not _confirmed([hunt]):
            yield escape(hunt["summary"])


def how_they_fail(hunts: list[Record]) -> Iterator[Markup]:
    causes = defaultdict(list)
    for hunt, weakness in _confirmed(hunts):
        if weakness["failure"]:
            causes[_who(hunt, hunts), weakness["failure"]].append(weakness["cause"])
    for (who, failure), own in causes.items():
        under = own[0] if len(own) == 1 else f"{len(own)} of its weaknesses"
        yield Markup("With {}, {} mostly ends as {}.").format(under, who, quoted(failure))


def doubts(hunts: list[Record]) -> Iterator[Markup]:
    """What the hunts leave open."""
    if stopped := [_who(hunt, hunts) for hunt in hunts if hunt["unfinished"]]:
        yield Markup("Errors stopped the hunt of {}. Run it again.").format(joined(stopped))
    if count := sum(not each["confirmed"] for hunt in hunts for each in hunt["weaknesses"]):
        leads = counted(count, "suspected weakness", "suspected weaknesses")
        yield escape(f"Fresh starts didn’t confirm {leads}.")
    if count := sum(len(hunt["unresolved"]) for hunt in hunts):
        yield escape(f"The budget didn’t settle {counted(count, 'perturbation')}. Add episodes.")
    if count := sum(len(hunt["left_out"]) for hunt in hunts):
        yield escape(f"{counted(count, 'perturbation')} couldn’t be tried.")
    if hunts:
        yield Markup("A hunt says nothing of perturbations or levels that it didn’t try.")


def written_in_words(written: Record) -> str:
    """A perturbation of hunt.json, which names a single target without a list."""
    target = written.get("target", [])
    keys: Record = written | {"target": [target] if isinstance(target, str) else target}
    return Perturbation(**keys).in_words()


def table(hunts: list[Record]) -> Table:
    rows = [
        {key: hunt[key] for key in ("policy", "set", "task", "against")}
        | {key: each[key] for key in ("cause", "confirmed", "crash", "episodes", "successes")}
        | ends(each["interval"] if each["episodes"] else None)
        | {f"clean_{key}": hunt["clean"][key] for key in ("episodes", "successes")}
        | {key: each[key] for key in ("failure", "example")}
        for hunt in hunts
        for each in hunt["weaknesses"]
    ]
    columns = [
        column("Policy", "policy"),
        column("Task", "task"),
        column("Weakness", "cause"),
        count_column("Fresh starts", "episodes"),
        count_column("Successes", "successes"),
        Column(
            "Clean", lambda row: f"{row['clean_successes']} of {row['clean_episodes']}", "number"
        ),
        column("Confirmed", "confirmed", lambda confirmed: "yes" if confirmed else "no"),
    ]
    return Table("weaknesses", columns, rows)
