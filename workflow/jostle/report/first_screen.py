"""The four questions that the page and the summary open with, each with its answers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow.compute as pc
from markupsafe import Markup, escape

from jostle.analysis.measures import SUCCESS
from jostle.errors import counted
from jostle.report import caveats, failures, findings, hunts, verdict
from jostle.report.audit import exposure
from jostle.report.conditions import Conditions
from jostle.report.evidence import Evidence
from jostle.report.grouping import distinct
from jostle.report.result_tables import success

SHIP, BREAKS, FAILS, TRUST = (
    "Ship or not",
    "What breaks it",
    "How it fails",
    "What can’t be trusted",
)


class Answer(NamedTuple):
    sentence: Markup
    section: str = ""
    """The section of the page that has its evidence."""


@dataclass(frozen=True)
class FirstScreen:
    headline: Markup
    gate: tuple[str, str] | None
    size: str
    answers: dict[str, list[Answer]]
    """By question, the most telling first."""


def first_screen(run: Evidence) -> FirstScreen:
    conditions = Conditions(run)
    of_success = run.main_measure == SUCCESS
    compared, dropped = ("comparisons", "drops") if of_success else ("measures", "measures")
    ship = [
        *_answers((escape(each["summary"]) for each in run.training.get("runs", ())), "training"),
        *_answers(verdict.who_is_worse(run), compared),
        *_answers(verdict.what_would_settle_it(run)),
        *_answers(verdict.other_measures(run), "measures"),
    ]
    ship[1:1] = _answers(verdict.refusals(run))
    breaks = _in_turn(
        _answers(hunts.weaknesses(run.hunts), "hunts"),
        _answers(findings.collapsed_tasks(success(run, "task")), "success"),
        _answers(findings.breaking_points(run, conditions), "curves"),
        _answers(findings.what_hurts(run, conditions), dropped),
        _answers(findings.drivers(run), "sensitivity"),
    )
    fails = _in_turn(
        _answers(failures.how_it_fails(run, failures.by_condition(run)), "labels"),
        _answers(hunts.how_they_fail(run.hunts), "hunts"),
    )
    trust = [
        *_answers(caveats.left_out(run), "audit"),
        *_answers(caveats.on_episodes(run, exposure(run), success(run, "condition"))),
        *_answers(hunts.doubts(run.hunts), "hunts"),
        *_answers(caveats.on_analyses(run)),
    ]
    answers = {SHIP: ship, BREAKS: breaks, FAILS: fails, TRUST: trust}
    return FirstScreen(verdict.headline(run), verdict.gate(run), _size(run), answers)


def _answers(sentences: Iterable[Markup], section: str = "") -> list[Answer]:
    return [Answer(sentence, section) for sentence in sentences]


def _in_turn(*kinds: list[Answer]) -> list[Answer]:
    """The first of each kind, then the second, so that no kind crowds the others out."""
    ranked = [(rank, answer) for kind in kinds for rank, answer in enumerate(kind)]
    return [answer for _, answer in sorted(ranked, key=lambda each: each[0])]


def _size(run: Evidence) -> str:
    def count(column: str) -> int:
        return int(pc.count_distinct(run.listed[column]).as_py())

    total = len(distinct(run.listed, "episode", "policy")) if run.hunts else len(run.pooled)
    parts = [counted(len(run.episodes["condition"].unique()), "condition")] * bool(run.policies)
    parts += [counted(len(run.hunts), "hunt")] * bool(run.hunts)
    return (
        f"{counted(total, 'episode')} of {counted(count('policy'), 'policy', 'policies')}, on "
        f"{counted(count('task'), 'task')}, in {' and '.join(parts)}"
    )
