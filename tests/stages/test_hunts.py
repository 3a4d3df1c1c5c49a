"""Hunts as a user runs them."""

import json
import shutil
import tarfile

import pytest
from ruamel.yaml import YAML

from jostle import api
from jostle.errors import JostleError
from jostle.store.store import Store
from support.faults import running
from support.gauges import GaugeStudy, confirmed, pushing, reader
from support.studies import Study

pytestmark = pytest.mark.slow
PLAIN = {"id": "plain", "scene": "gauges"}


def test_a_killed_hunt_finds_what_was_planted_and_its_episodes_are_kept(tmp_path):
    hunted = pushing("alone", "left", "right", "crash", "error", "idle", episodes=600)
    study = GaugeStudy(tmp_path / "study", hunted, PLAIN)
    assert "offset_observation left: scale from 0.1 to 1" in study.jostle("plan")
    study.cue("hang")
    with running(study, "--cores", 1) as run:
        run.reaches(study.is_hanging)
    assert "It fails" in study.jostle("run", "--cores", 2)

    (hunt,) = study.hunts()
    found = confirmed(hunt)
    assert found.keys() == {"alone", "left right", "crash"}
    assert [name for name, each in found.items() if each["crash"]] == ["crash"]
    assert all(0.5 <= p["args"]["scale"] <= 0.7 for w in found.values() for p in w["perturbations"])
    assert [each["name"] for each in hunt["left_out"]] == ["offset_observation error"]
    assert [each["target"] for each in hunt["withstood"]] == ["idle"]
    rows = {row["episode"]: row for row in study.rows() if row["hunted"]}
    assert len(rows) == hunt["episodes"] <= 600
    assert (rows[found["alone"]["example"]]["success"], found["alone"]["successes"]) == (False, 0)
    assert rows[found["alone"]["clean_example"]]["success"]
    (compared,) = json.loads((study.results.latest / "compare.json").read_text())["policies"]
    assert not any(compared["excluded"].values())
    assert len((study.results.latest / "episode_results.jsonl").read_text().splitlines()) == 3

    begun = len(study.begun())
    study.jostle("prune", "--yes")
    study.jostle("verify")
    assert "0 episodes to simulate" in study.jostle("run")
    assert len(study.begun()) == begun
    study.jostle("archive", tmp_path / "packed.tar.gz")
    with tarfile.open(tmp_path / "packed.tar.gz") as tar:
        tar.extractall(tmp_path / "unpacked", filter="tar")
    (folder,) = (tmp_path / "unpacked").iterdir()
    api.run(folder)
    assert json.loads((folder / "results/latest/hunt.json").read_text())["hunts"] == [hunt]

    sets = YAML(typ="safe").load(study.results.latest / "found.yaml")["scenario_sets"]
    study.sets = [each for each in sets if each["perturbations"][0]["target"] != "crash"]
    study.jostle("run")
    outcomes = {(row["perturbation_count"], row["success"]) for row in study.rows()}
    assert outcomes == {(0, True), (1, False), (2, False)}


def test_a_hunt_against_a_policy_leaves_out_what_breaks_both(tmp_path):
    policies = {"a": reader(), "b": reader(sturdy=True), "c": reader(hopeless=True)}
    hunted = pushing("alone", "left", "right", against="b")
    study = GaugeStudy(tmp_path / "study", hunted, policies=policies, baseline="b")
    assert "try `jostle diagnose`" in study.jostle("run")
    sound, hopeless = study.hunts()
    assert confirmed(sound).keys() == {"left right"}
    assert [each["perturbations"][0]["target"] for each in sound["shared"]] == ["alone"]
    assert (hopeless["fails_when_clean"], hopeless["weaknesses"]) == (True, [])
    with pytest.raises(JostleError, match="only a hunt's episodes"):
        api.read_results(study.results.latest)


def test_the_command_needs_no_scenarios_and_leaves_the_study_alone(tmp_path):
    study = Study(tmp_path / "study")
    study.config["scenes"]["reach"]["max_steps"] = 14
    study.jostle("run")
    latest, study.config["scenarios"] = study.results.latest.resolve(), "absent.yaml"
    study.jostle("hunt", "--only", "drop_action", "--episodes", 40)
    assert "a delay of" in study.jostle("hunt", "--only", "delay_action", "--episodes", 100)
    assert "no policy 'b'" in study.jostle("hunt", "--policy", "b", code=2)
    assert study.results.latest.resolve() == latest

    study.jostle("prune", "--yes")
    assert len(list(study.results.runs.iterdir())) == 2
    resolved = Store(study.results).read(Store(study.results).index())["resolved"].to_pylist()
    assert not any("drop_action" in each for each in resolved)
    shutil.rmtree(study.results.cache)
    study.jostle("hunt", "--only", "delay_action", "--episodes", 100)
    assert study.simulated() == []
