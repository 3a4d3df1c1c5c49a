"""The warnings at the top of the report about results that can't be trusted, gravest first."""

from collections.abc import Iterator

import pyarrow.compute as pc
from markupsafe import Markup, escape

from jostle.analysis.inference.estimate import rate_interval
from jostle.errors import counted
from jostle.report.audit import never_read
from jostle.report.findings import joined, name
from jostle.report.labels import (
    Record,
    compared_rows,
    depends_on_exclusions,
    drop_rows,
    place_name,
    shortened,
)
from jostle.report.run_folder import RunFolder, grouped, with_status
from jostle.report.table import Table

FEW_EPISODES = 30


def caveats(run: RunFolder, exposure: Table, by_condition: Table) -> Iterator[Markup]:
    if len(run.policies) > 1:
        yield from (escape(f"No verdict. {refusal}") for refusal in run.compare["refusals"])
    yield from map(escape, run.audit["notes"])
    yield from _left_out(run)
    yield from map(escape, solved_at_once(run.audit))
    if empty := run.audit["conditions_without_a_valid_episode"]:
        conditions = dict.fromkeys(entry["condition"] for entry in empty)
        yield Markup("No episode of {} is valid.").format(joined(map(name, conditions)))
    for fault in run.audit["measure_faults"]:
        yield Markup("The measure {} has no value in {} of {}: <q>{}</q>").format(
            name(fault["measure"]),
            counted(fault["episodes"], "episode"),
            name(fault["scene"]),
            shortened(fault["reason"], 160),
        )
    rows = [row for each in run.compare["gate"] for row in compared_rows(run.compare, each)]
    rows += drop_rows(run.compare, run.main_measure)
    if shaky := dict.fromkeys(place_name(row) for row in rows if depends_on_exclusions(row)):
        yield Markup("The finding for {} changes if the excluded episodes are counted.").format(
            joined(map(name, shaky))
        )
    if any(entry["parted_at"] is not None for entry in run.gallery.values()):
        yield Markup("A replay parted from its episode, so the simulator may not be repeatable.")
    yield from _unread(exposure)
    yield from _few_episodes(by_condition)
    yield from map(escape, run.compare["notes"])
    if noted := [title for title, curve in run.titled_curves if curve["notes"]]:
        titles = joined(map(name, dict.fromkeys(noted)))
        yield Markup("The curves of {} come with remarks, in their table.").format(titles)
    if warned := [fit for fit in run.fits if fit["document"] and fit["document"]["warnings"]]:
        sets = joined(map(name, dict.fromkeys(fit["set"] for fit in warned)))
        yield Markup("A sensitivity fit of {} has a note under its figure.").format(sets)


def solved_at_once(audit: Record) -> Iterator[str]:
    """The warning about successes on the first step, for the terminal as well."""
    if counts := audit.get("first_step_successes"):
        each = ", ".join(f"{count:,} with {policy}" for policy, count in counts.items())
        yield (
            f"{counted(sum(counts.values()), 'episode')} succeeded on the first step ({each}), and "
            "may have been solved from the start. Such episodes count as successes."
        )


def _left_out(run: RunFolder) -> Iterator[Markup]:
    errors = with_status(run.pooled, "error")
    if len(errors):
        commonest = max(grouped(errors, ["reason"]), key=_size)["reason"] or "unknown"
        policies = sorted(grouped(errors, ["policy"]), key=_size, reverse=True)
        yield Markup("{} ended in an error ({}), most often: <q>{}</q>").format(
            counted(len(errors), "episode"),
            joined(
                Markup("{:,} with {}").format(_size(row), name(row["policy"])) for row in policies
            ),
            shortened(commonest, 160),
        )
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
