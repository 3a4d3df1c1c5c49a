import csv
import json
import re

import pytest
from markupsafe import Markup

from jostle.episode.readings import ENDING, MILESTONES, MISHAP, TIMED_OUT, milestone_key
from jostle.plan.size import describe_power
from jostle.report.page import write_report
from support.reports import made_up_run
from support.studies import REACH, Study, dropping, walker

pytestmark = pytest.mark.usefixtures("without_pdfs")
TWO = {"policies": {"old": walker("old"), "new": walker("new")}, "baseline": "old"}
STAGES = ["grasped", "<b>lifted</b>"]


def page_of(run):
    """The page's text, and its sections."""
    write_report(run)
    source = (run / "report.html").read_text(encoding="utf-8")
    assert STAGES[1] not in source
    return Markup(source).striptags(), re.findall(r'<section id="(\w+)"', source)


def readings(reached, mishap=None, **measures):
    stages = {milestone_key(name): place < reached for place, name in enumerate(STAGES)}
    return json.dumps({MILESTONES: STAGES, ENDING: TIMED_OUT, MISHAP: mishap} | stages | measures)


def slower_and_frailer(folder):
    """`new` succeeds as often as `old`, in more steps. Level 0.4 drops, and 0.6 never lifts."""

    def outcome(episode, *_):
        level, is_new = episode.cell.level, episode.setup.policy == "new"
        if level == 0.6:
            return {"success": False, "readings": readings(1 if episode.seed else 0)}
        if level == 0.4 and episode.seed < 5:
            return {"success": False, "readings": readings(2, "dropped")}
        return {"success": True, "steps": 70 if is_new else 36, "readings": readings(2)}

    study = Study(folder, [dropping({"sweep": [0.2, 0.4, 0.6]})], seeds=12, **TWO)
    return made_up_run(study, outcome)


def test_the_page_says_what_else_differs_and_how_failures_change(tmp_path):
    run = slower_and_frailer(tmp_path)
    text, sections = page_of(run)
    assert "can’t yet tell new from old in success." in text
    assert "new is worse overall in steps to succeed: 70 against 36 over 31 pairs" in text
    assert (
        "In drop, old fails as dropped (5 of 5) at probability 0.4, "
        "but as never <b>lifted</b> (11 of 12) at 0.6."
    ) in text
    assert {"measures", "labels"} <= set(sections)
    with (run / "tables/failures_by_condition.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["policy"] == "old"]
    counts = [[row[key] for key in ("failed", "dropped", "never grasped")] for row in rows]
    assert counts == [["5", "5", "0"], ["12", "0", "1"]]


@pytest.mark.parametrize(
    ("config", "headline"),
    [
        ({}, "a is hurt by 2 of 2 conditions."),
        (TWO, "new is worse than old in return."),
        (
            TWO | {"compare": {"margin": 500}},
            "No policy is more than 500 worse than old in return.",
        ),
    ],
)
def test_measures_carry_a_study_without_success(tmp_path, config, headline):
    def outcome(episode, _, rng):
        loss = 300 * (episode.cell.level or 0) + 50 * (episode.setup.policy == "new")
        return {"readings": readings(0, **{"return": rng.normal(900 - loss, 5)})}

    scenes = {"reach": REACH | {"success": False}}
    study = Study(tmp_path, [dropping({"sweep": [0.2, 0.4]})], scenes=scenes, seeds=12, **config)
    text, sections = page_of(made_up_run(study, outcome, fit=True))
    assert headline in text
    assert sections == ["measures", "curves", "episodes", "audit", "conditions", "provenance"]
    assert describe_power(study.draft().plan) is None
