"""How episodes failed: by condition, and from level to level of a sweep."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache

import pyarrow.compute as pc
from markupsafe import Markup

from jostle.report.evidence import Evidence
from jostle.report.grouping import grouped, with_status
from jostle.report.labels import Record, level_text, swept_points
from jostle.report.table import Column, Table, column, count_column
from jostle.report.wording import name

UNLABELLED = "no label"
MOST_LEVELS = 16
FEWEST_FAILURES = 3
"""A level with fewer doesn't say how a sweep's failures begin or end."""
_SAYS_NOTHING = {UNLABELLED, "timed out", "below threshold"}


@lru_cache(maxsize=2)  # The page and the summary both ask.
def by_condition(run: Evidence) -> Table:
    """The count of each label by condition and policy. It is empty if no failure has a label."""
    valid = with_status(run.episodes.filter(~pc.field("searched")), "ok")
    failed = valid.filter(pc.field("failure").is_valid() | ~pc.field("success"))
    counts: dict[tuple[str, str], Counter[str]] = {}
    for row in grouped(failed, ["condition", "policy", "failure"]):
        labels = counts.setdefault((row["condition"], row["policy"]), Counter())
        labels[row["failure"] or UNLABELLED] = row["episodes"]
    labels = sum(counts.values(), Counter())
    rows = [
        row | {"failed": own.total()} | {label: own[label] for label, _ in labels.most_common()}
        for row in grouped(valid, ["condition", "policy"])
        if labels.keys() - {UNLABELLED} and (own := counts.get((row["condition"], row["policy"])))
    ]
    columns = [
        column("Condition", "condition"),
        column("Policy", "policy"),
        count_column("Episodes", "episodes", "minor"),
        count_column("Failed", "failed"),
        *(_label_column(label) for label, _ in labels.most_common()),
    ]
    return Table("failures_by_condition", columns, rows)


def _label_column(label: str) -> Column:
    return Column(label, lambda row: f"{row[label]:,}" if row[label] else "", "number")


def along_sweeps(run: Evidence) -> list[Record]:
    """For each sweep and policy with labelled failures, each level's labels, mildest first."""
    found = []
    for title, curve in run.success_curves:
        points = [point for point in curve["points"] if point["level"] is None]
        points += swept_points(curve)
        drawn = curve["task"] is None and not curve["searched"] and len(points) <= MOST_LEVELS
        if drawn and any(point["failures"] for point in points):
            levels = [_level(point) for point in points if point["episodes"]]
            found.append(
                {key: curve[key] for key in ("policy", "axis")} | {"sweep": title, "levels": levels}
            )
    return found


def _level(point: Record) -> Record:
    labels = dict(point["failures"])
    if unlabelled := point["episodes"] - point["successes"] - sum(labels.values()):
        labels[UNLABELLED] = unlabelled
    return {"level": level_text(point), "episodes": point["episodes"], "labels": labels}


def tones(sweeps: list[Record]) -> dict[str, int]:
    """The number of each label's colour, the commonest label first."""
    counts = sum((Counter(at["labels"]) for each in sweeps for at in each["levels"]), Counter())
    return {label: place for place, (label, _) in enumerate(counts.most_common())}


def how_it_fails(run: Evidence, table: Table) -> Iterator[Markup]:
    """Sentences on each sweep's failures, changing ones first; without sweeps, each policy's."""
    changing, steady = [], []
    for sweep in along_sweeps(run):
        levels = [
            at
            for at in sweep["levels"]
            if at["level"] != "clean" and sum(at["labels"].values()) >= FEWEST_FAILURES
        ]
        if not levels:
            continue
        first, last = (_commonest(at["labels"]) for at in (levels[0], levels[-1]))
        who = Markup("In {}, {}").format(name(sweep["sweep"]), name(sweep["policy"]))
        if first != last:
            changing.append(
                Markup("{} fails as {} at {} {}, but as {} at {}.").format(
                    who,
                    _share(levels[0]["labels"]),
                    sweep["axis"],
                    levels[0]["level"],
                    _share(levels[-1]["labels"]),
                    levels[-1]["level"],
                )
            )
        else:
            labels = sum((Counter(at["labels"]) for at in levels), Counter())
            if _commonest(labels) not in _SAYS_NOTHING:
                steady.append(Markup("{} fails as {}.").format(who, _share(labels)))
    yield from changing + steady
    names = [each.heading for each in table.columns[4:]]
    for policy in [] if changing or steady else run.policies:
        own = [row for row in table.rows if row["policy"] == policy]
        labels = Counter({label: sum(row[label] for row in own) for label in names})
        if own and _commonest(labels) not in _SAYS_NOTHING:
            yield Markup("{} fails as {}.").format(name(policy), _share(labels))


def _commonest(labels: Mapping[str, int]) -> str:
    return max(labels, key=labels.__getitem__)


def _share(labels: Mapping[str, int]) -> Markup:
    label = _commonest(labels)
    return Markup("<q>{}</q> ({:,} of {:,})").format(label, labels[label], sum(labels.values()))
