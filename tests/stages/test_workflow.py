"""Whole runs of the toy study. Each takes seconds, so each test follows one story."""

import json
from collections import defaultdict

import pyarrow.parquet as pq
import pytest

from support.studies import Study, dropping, walker


@pytest.fixture
def study(tmp_path):
    policies = {"a": walker("a"), "b": walker("b", gain=1.3)}
    return Study(
        tmp_path / "a study", [dropping({"sweep": [0.5, 0.9]})], policies=policies, baseline="a"
    )


def test_only_what_is_missing_is_simulated(study):
    sweep, study.sets = study.sets, [{"id": "early", "scene": "reach"}]
    printed = study.jostle("run")
    assert printed.splitlines()[-1] == "Report: results/latest/report.html"
    clean, first_run = {row["episode"] for row in study.rows()}, study.results.latest.readlink()

    study.sets = sweep
    assert "new condition 'drop/probability=0.9': 6 episodes" in study.jostle("plan")
    study.jostle("run")
    assert study.simulated() == ["a"] * 6 + ["b"] * 6
    assert {row["episode"] for row in study.rows() if row["condition"] == "clean"} == clean
    curve = json.loads((study.results.latest / "curves.json").read_text())["curves"][0]
    assert [point["level"] for point in curve["points"]] == [None, 0.5, 0.9]
    starts = defaultdict(set)
    for row in study.rows():
        starts[row["seed"]].add(row["start_digest"])
    assert [len(digests) for digests in starts.values()] == [1, 1, 1]
    assert len(study.rows("receipts")) == 12

    study.sets = [{"id": "early", "scene": "reach"}]
    study.jostle("run")
    assert study.simulated() == []
    assert study.results.latest.readlink() == first_run


def test_errors_are_kept_apart_and_only_they_are_tried_again(study):
    printed = study.jostle("run", code=2, TOY_FAULT="b")
    assert "the policy raised RuntimeError: the weights are on fire" in printed
    assert (study.results.latest / "report.html").exists()
    errors = [row for row in study.rows() if row["status"] == "error"]
    assert 0 < len(errors) < 9
    assert {(row["policy"], row["success"]) for row in errors} == {("b", None)}
    lines = (study.results.latest / "episode_results.jsonl").read_text().splitlines()
    assert len(lines) == 18 - len(errors)

    study.jostle("run")
    assert study.simulated() == ["b"] * len(errors)
    assert {row["status"] for row in study.rows()} == {"ok"}


def test_a_refusal_is_short_simulates_nothing_and_closes_the_gate(study):
    study.config |= {"seeds": 8, "policies": {"a": walker("a"), "b": walker("b", gain=9)}}
    study.jostle("run")
    study.jostle("run", "--dry-run")
    study.jostle("compare")
    study.sets[0]["perturbations"][0]["target"] = "state"
    printed = study.jostle("run", code=2)
    assert printed.splitlines()[-1].endswith("Did you mean 'states'?")
    assert len(printed.splitlines()) <= 5
    assert study.simulated() == []
    assert "refused or killed" in study.jostle("compare", code=2)


def test_a_condition_with_no_valid_episode_fails_the_run_after_its_report(study):
    study.config["policies"].pop("b")
    study.sets = [dropping(1)]
    study.sets[0]["perturbations"][0]["at_step"] = 19
    printed = study.jostle("run", code=2)
    assert "drop: drop_observation never fired" in printed
    assert (study.results.latest / "report.html").exists()


@pytest.mark.slow
def test_cores_and_shard_size_change_no_trajectory(study, tmp_path):
    other = Study(tmp_path / "other", study.sets, **study.config, shard_episodes=1)
    study.jostle("run", "--cores", 1)
    other.jostle("run", "--cores", 2)
    assert study.rows() == other.rows()
    assert len(list(other.results.episodes.iterdir())) == 18


def test_one_scenario_can_be_asked_for_by_its_hash(study):
    scenario = list(study.draft().plan.scenarios)[-1]
    study.jostle("run", f"results/scenarios/{scenario}.parquet")
    rows = pq.read_table(study.folder / f"results/scenarios/{scenario}.parquet").to_pylist()
    assert [row["level"] for row in rows] == [0.9] * 6
    assert len(study.simulated()) == 6


def test_a_search_finds_its_level_and_is_not_run_twice(study):
    study.config["policies"].pop("b")
    study.sets = [dropping({"search": [0, 1], "episodes": 40}, seeds=10)]
    study.jostle("run")
    (curve,) = json.loads((study.results.latest / "curves.json").read_text())["curves"]
    # About 7 of the 20 steps have to get through.
    assert curve["breaking_point"]["level"] == pytest.approx(0.65, abs=0.12)
    assert "0 episodes to simulate, and 50 to reuse" in study.jostle("plan")
