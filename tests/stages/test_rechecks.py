"""Whole runs whose stored episodes are stale, shared by two checkouts, or random."""

import json
import tarfile

import pytest

from support.faults import simulate
from support.studies import Study, dropping, walker

pytestmark = pytest.mark.slow

POLICIES = """
import os
from pathlib import Path

import numpy as np

from toy_policy import Walk


class Unseen(Walk):
    def act(self, observation):
        return float(os.environ.get("PACE", 1)) * super().act(observation)


class Beside(Walk):
    def act(self, observation):
        return float(Path(__file__).with_name("pace.txt").read_text()) * super().act(observation)


class Sampler:
    def __init__(self):
        self.rng = np.random.default_rng()

    def act(self, observation):
        return self.rng.normal(-3 * observation["states"], 0.3)
"""


def study_of(folder, sets=None, **policies):
    study = Study(folder, sets, policies=policies, baseline=next(iter(policies)), recheck=True)
    (folder / "policies.py").write_text(POLICIES)
    return study


def test_a_change_that_no_record_shows_is_refused_until_the_policy_starts_afresh(tmp_path):
    unseen = walker("a") | {"python": "policies:Unseen"}
    study = study_of(tmp_path / "study", a=unseen, b=walker("b"))
    study.jostle("run")
    assert study.simulated() == ["a"] * 4 + ["b"] * 4
    study.jostle("run", PACE="0")
    assert study.simulated() == []

    study.config["seeds"] = 4
    printed = study.jostle("run", code=2, PACE="0")
    assert "Policy 'a' on scene 'reach' no longer gives" in printed
    assert "the policy chose another action" in printed
    assert "PACE" in printed
    assert study.simulated() == ["a"] * 2 + ["b"] * 2
    assert not study.results.latest.exists()

    unseen["version"] = "2"
    study.jostle("run", PACE="0")
    assert [row["success"] for row in study.rows() if row["policy"] == "a"] == [False] * 4


@pytest.mark.parametrize("was_stored", [False, True])
def test_a_policy_that_doesnt_repeat_itself_goes_on_and_is_named(tmp_path, was_stored):
    study = study_of(tmp_path / "study", sampler={"python": "policies:Sampler"})
    if was_stored:
        simulate(study)
        study.config["seeds"] = 4
    assert "Policy 'sampler' isn't reproducible" in study.jostle("run")
    assert "reproducible on scene" in (study.results.latest / "report.html").read_text()
    assert {row["reproducible"] for row in study.rows()} == {False}
    assert "All hashes match" in study.jostle("verify")


def test_a_perturbation_that_changed_nothing_shows_randomness_and_isnt_blamed(tmp_path):
    study = study_of(tmp_path / "study", [dropping(0)], sampler={"python": "policies:Sampler"})
    study.config |= {"recheck": False, "shard_episodes": 3}
    assert "isn't reproducible" in study.jostle("run")
    assert " to it." not in (study.results.latest / "report.html").read_text()


def test_two_checkouts_stay_apart_in_the_gate_the_archive_and_a_replay(tmp_path):
    checkouts = {name: {"python": "policies:Beside", "path": name} for name in ("old", "new")}
    study = study_of(tmp_path / "study", [dropping(0.2)], **checkouts)
    study.config["seeds"] = 10
    for name, pace in (("old", "1"), ("new", "0")):
        (study.folder / name).mkdir()
        (study.folder / name / "policies.py").write_text(POLICIES)
        (study.folder / name / "pace.txt").write_text(pace)
    study.jostle("run")
    study.jostle("compare", code=1)
    rows = study.rows()
    assert (len({row["episode"] for row in rows}), len(study.rows("receipts"))) == (20, 20)
    assert "--policy" in study.jostle("replay", rows[0]["episode"][:12], code=2)
    assert "failed" in study.jostle("replay", rows[0]["episode"][:12], "--policy", "new")

    (study.folder / "new/pace.txt").write_text("0.9")
    assert "new/pace.txt changed: 20 episodes" in study.jostle("plan")
    study.jostle("run")
    study.jostle("compare")
    (study.folder / "new/pace.txt").write_text("0")
    study.jostle("run")
    assert (study.simulated(), study.rows()) == ([], rows)

    assert "20 episodes that no kept run uses" in study.jostle("prune", "--yes")
    assert "all match" in study.jostle("verify", "--rerun", 4)
    assert "By hash only: new/pace.txt, old/pace.txt." in study.jostle("archive", "a.tar.gz")
    study.jostle("verify", "a.tar.gz")
    with tarfile.open(study.folder / "a.tar.gz") as archive:
        archive.extractall(tmp_path / "unpacked", filter="data")
    (folder,) = (tmp_path / "unpacked").iterdir()
    assert "0 episodes to simulate" in study.jostle("run", "--directory", folder)
    rebuilt = json.loads((folder / "results/latest/compare.json").read_text())
    assert rebuilt == json.loads((study.results.latest / "compare.json").read_text())
