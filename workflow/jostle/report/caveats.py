"""The warnings at the top of the report about results that can't be trusted, gravest first."""

from collections import defaultdict
from collections.abc import Iterator

import pyarrow.compute as pc
from markupsafe import Markup, escape

from jostle.analysis.causes import with_causes
from jostle.analysis.inference.estimate import rate_interval
from jostle.errors import counted
from jostle.report.audit import never_read
from jostle.report.evidence import Evidence
from jostle.report.grouping import grouped, with_status
from jostle.report.labels import (
    Record,
    compared_rows,
    depends_on_exclusions,
    drop_rows,
    place_name,
)
from jostle.report.table import Table
from jostle.report.wording import joined, name, quoted

FEW_EPISODES = 30
MOST_CAUSES = 3


def on_episodes(run: Evidence, exposure: Table, by_condition: Table) -> Iterator[Markup]:
    yield from map(escape, run.audit.get("notes", ()))
    yield from map(escape, solved_at_once(run.audit))
    if empty := run.audit.get("conditions_without_a_valid_episode"):
        conditions = dict.fromkeys(entry["condition"] for entry in empty)
        yield Markup("No episode of {} is valid.").format(joined(map(name, conditions)))
    for fault in run.audit.get("measure_faults", ()):
        yield Markup("The measure {} has no value in {} of {}: {}").format(
            name(fault["measure"]),
            counted(fault["episodes"], "episode"),
            name(fault["scene"]),
            quoted(fault["reason"]),
        )
    rows = [row for each in run.compare["gate"] for row in compared_rows(run.compare, each)]
    shaky: dict[str, dict[str, None]] = defaultdict(dict)
    for row in filter(depends_on_exclusions, rows + drop_rows(run.compare, run.main_measure)):
        shaky[row["policy"]][place_name(row)] = None
    for policy, places in shaky.items():
        sentence = Markup("The findings of {} change if the episodes left out are counted: {}.")
        yield sentence.format(name(policy), joined(map(name, places)))
    if any(entry["parted_at"] is not None for entry in run.gallery.values()):
        yield Markup("A replay parted from its episode, so the simulator may not be repeatable.")
    yield from _unread(exposure)
    yield from _few_episodes(by_condition)


def on_analyses(run: Evidence) -> Iterator[Markup]:
    # Where there is no verdict, the notes repeat each policy's finding, which is said above.
    openings = tuple(f"{policy} {word} " for policy in run.policies for word in ("is", "against"))
    yield from (escape(note) for note in run.compare["notes"] if not note.startswith(openings))
    if noted := [title for title, curve in run.titled_curves if curve["notes"]]:
        titles = joined(map(name, dict.fromkeys(noted)))
        yield Markup("The curves of {} come with remarks, in their table.").format(titles)
    if warned := [fit for fit in run.fits if fit["document"] and fit["document"]["warnings"]]:
        sets = joined(map(name, dict.fromkeys(fit["set"] for fit in warned)))
        yield Markup("A sensitivity fit of {} comes with a note.").format(sets)


def solved_at_once(audit: Record) -> Iterator[str]:
    """The warning about successes on the first step, for the terminal as well."""
    if counts := audit.get("first_step_successes"):
        each = ", ".join(f"{count:,} with {policy}" for policy, count in counts.items())
        yield (
            f"{counted(sum(counts.values()), 'episode')} succeeded on the first step ({each}), and "
            "may have been solved from the start. Such episodes count as successes."
        )


def left_out(run: Evidence) -> Iterator[Markup]:
    yield from _errors(run)
    for status, sentence in (
        ("never_fired", "In {}, a perturbation never fired. {} left out of {}."),
        ("no_effect", "In {}, a perturbation changed nothing. {} left out of {}."),
    ):
        if len(episodes := with_status(run.episodes, status)):
            conditions = sorted(grouped(episodes, ["condition"]), key=_size, reverse=True)
            count = pc.sum(pc.equal(run.pooled["status"], status)).as_py()
            yield Markup(sentence).format(
                counted(count, "episode"),
                "It is" if count == 1 else "They are",
                joined((name(row["condition"]) for row in conditions), most=2),
            )


def _errors(run: Evidence) -> Iterator[Markup]:
    """A sentence for each of the commonest causes, with each policy's share of episodes."""
    errors = with_causes(with_status(run.pooled, "error"))
    played = {row["policy"]: row["episodes"] for row in grouped(run.pooled, ["policy"])}
    by_cause = defaultdict(list)
    groups = grouped(
        errors,
        ["reason", "policy"],
        condition=("condition", "min"),
        conditions=("condition", "count_distinct"),
    )
    for group in sorted(groups, key=_size, reverse=True):
        by_cause[group["reason"]].append(group)
    ranked = sorted(by_cause.items(), key=lambda each: -sum(map(_size, each[1])))
    for cause, own in ranked[:MOST_CAUSES]:
        shares = joined(
            Markup("{:,} of {} of {}").format(
                _size(group), counted(played[group["policy"]], "episode"), name(group["policy"])
            )
            for group in own
        )
        line = Markup("{}: {}").format(quoted(cause) if cause else "Errors with no reason", shares)
        alike = {(group["condition"], group["conditions"]) for group in own}
        if alike == {(own[0]["condition"], 1)} and len(run.pooled["condition"].unique()) > 1:
            line += Markup(", all in {}").format(name(own[0]["condition"]))
        yield line + (". Such errors count toward no rate." if cause == ranked[0][0] else ".")
    if rest := sum(_size(group) for _, own in ranked[MOST_CAUSES:] for group in own):
        yield escape(f"{counted(rest, 'more episode')} ended in other errors.")


def _size(group: Record) -> int:
    return int(group["episodes"])


def _unread(exposure: Table) -> Iterator[Markup]:
    unread: dict[str, list[Record]] = {}
    for row in filter(never_read, exposure.rows):
        unread.setdefault(row["policy"], []).append(row)
    for policy, rows in unread.items():
        targets, conditions = (
            joined(map(name, dict.fromkeys(row[key] for row in rows)), most=2)
            for key in ("target", "condition")
        )
        yield Markup("{} never read {} in {}, so perturbing that couldn’t affect it.").format(
            name(policy), targets, conditions
        )


def _few_episodes(by_condition: Table) -> Iterator[Markup]:
    fewest = min(map(_size, by_condition.rows), default=FEW_EPISODES)
    if fewest < FEW_EPISODES:
        low, high = rate_interval(fewest / 2, fewest)
        yield escape(
            f"Some conditions have only {counted(fewest, 'valid episode')} of a policy, where a "
            f"success of 50% could be {low:.0%} to {high:.0%}. More seeds would narrow that."
        )
