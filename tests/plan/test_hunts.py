"""Hunts on a real worker and store, without Snakemake."""

import pytest

from jostle.errors import JostleError
from jostle.plan.hunts import hunts
from jostle.plan.plan import Plan
from jostle.plan.taken import planned_episodes
from support.faults import outcomes_of, shards_of, simulate, stored_rows, supervise, tally_of
from support.gauges import SOURCE, GaugeStudy, pushing, reader


def findings(study):
    plan = study.draft().plan
    (hunt,) = hunts(plan)
    found, _, stopped_at = hunt.findings(outcomes_of(study, plan))
    names = {
        " ".join(each.target[0] for each in hunt.perturbations(weakness.levels)): weakness
        for weakness in found.weaknesses
        if weakness.confirmed
    }
    return names, stopped_at


def test_threads_and_a_stop_change_nothing_and_the_record_needs_no_method(tmp_path):
    sets = pushing("alone", "idle", episodes=120)
    whole, broken = GaugeStudy(tmp_path / "whole", sets), GaugeStudy(tmp_path / "broken", sets)
    with pytest.raises(JostleError, match="A later run"):
        supervise(broken, *shards_of(broken), is_wanted=iter([True] * 21 + [False]).__next__)
    supervise(broken, *shards_of(broken), threads=2)
    assert simulate(whole) == stored_rows(broken)
    assert len(broken.begun()) == len(whole.begun()) + 1

    plan, counted = Plan.from_json(broken.draft().plan.to_json()), tally_of(broken)
    recorded = planned_episodes(plan, broken.results.work / "test")
    assert [each.id for each in recorded] == [each.id for each in counted.taken[0]]
    assert counted.to_simulate == 0
    assert list(findings(broken)[0]) == ["alone"]


def test_a_repeated_crash_is_settled_until_the_code_changes(tmp_path):
    study = GaugeStudy(tmp_path / "study", pushing("crash", "idle", episodes=120))
    (study.folder / "limits.txt").write_text("1")
    source = SOURCE.replace("self.begun += 1", "Path('limits.txt').read_text()")
    (study.folder / "gauges.py").write_text(source)
    errors = [row for row in simulate(study) if row["status"] == "error"]
    assert {row["attempt"] for row in errors} == {2}
    assert findings(study)[0]["crash"].crash
    assert tally_of(study).to_simulate == 0

    (study.folder / "limits.txt").write_text("2")
    plan = study.draft().plan
    outcomes, taken = outcomes_of(study, plan), planned_episodes(plan, study.results.work / "test")
    assert not any(map(outcomes.get, taken))


def test_errors_with_no_perturbation_stop_a_hunt_and_are_tried_again(tmp_path, monkeypatch):
    study = GaugeStudy(tmp_path / "study", pushing("alone", episodes=80))
    monkeypatch.setenv("BROKEN", "1")
    simulate(study)
    assert findings(study)[1]
    monkeypatch.delenv("BROKEN")
    simulate(study)
    found, stopped_at = findings(study)
    assert (list(found), stopped_at) == (["alone"], [])


@pytest.mark.parametrize(
    ("keys", "config", "message"),
    [
        ({"seeds": 5}, {}, "takes no `seeds`"),
        ({"hunt": None}, {}, "needs a budget"),
        ({"hunt": {"episodes": 5}}, {}, "episodes: must be greater than or equal to 40"),
        ({"hunt": {"episodes": 99, "agianst": "a"}}, {}, "unknown key 'agianst'.*mean 'against'"),
        ({"hunt": {"episodes": 99, "skip": "fog"}}, {}, "for a hunt without `perturbations`"),
        ({"hunt": {"episodes": 99, "against": "a"}}, {}, "'a' is the only policy"),
        ({"hunt": {"episodes": 99, "against": "b"}}, {}, "has no policy 'b'"),
        ({}, {"success": False}, "success: {measure: return"),
    ],
)
def test_a_hunt_that_cannot_work_is_refused(tmp_path, keys, config, message):
    study = GaugeStudy(tmp_path, pushing("alone") | keys, policies={"a": reader()})
    study.config["scenes"]["gauges"] |= config
    with pytest.raises(JostleError, match=rf"scenarios.yaml:\d+.*{message}"):
        study.draft()
