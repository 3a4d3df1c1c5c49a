"""Measures through whole runs."""

import json
import shutil

import pyarrow.parquet as pq
import pytest
from ruamel.yaml import YAML

from jostle.study.measures import DEFAULT_MEASURES, OTHER_COLUMNS
from support.docs import blocks, write_files
from support.studies import REACH, Study, dropping, walker

pytestmark = pytest.mark.slow
NEAR = {"python": "toy_measures:distance", "take": "min", "better": "lower"}
NOISE = {"type": "action_noise", "args": {"std": {"search": [0.1, 9], "episodes": 8}}}
SEARCH = {"id": "noise", "scene": "reach", "perturbations": [NOISE]}


def run(study, code=0, **environment):
    return study.jostle("run", "--cores=1", code=code, **environment)


def read(study, name):
    return json.loads((study.results.latest / name).read_text())


def test_the_manuals_example_runs(tmp_path):
    config = YAML(typ="safe").load(blocks("docs/measures.md", "yaml")[0])
    study = Study(tmp_path / "study", [{"id": "plain", "scene": "hop"}], **config)
    write_files("docs/measures.md", study.folder)
    (study.folder / "still.py").write_text("class Still:\n  def act(self, _): return [0, 0, 0]\n")
    study.config["policies"] = {"still": {"python": "still:Still"}}
    run(study)
    rows = study.rows()
    assert all(row["success"] == (row["return"] >= 100) and row["tilt"] > 0 for row in rows)
    assert rows[0].keys() - {"distance", "tilt"} <= OTHER_COLUMNS | DEFAULT_MEASURES.keys()
    about = json.loads(
        pq.read_schema(study.results.latest / "episodes.parquet").metadata[b"jostle"]
    )
    assert about["measures"]["tilt"]["better"] == "lower"


def test_a_measure_added_later_calls_no_policy_and_is_kept(tmp_path):
    sets = [dropping(0.5), SEARCH]
    study = Study(tmp_path / "study", sets)
    run(study)
    count = len({row["episode"] for row in study.rows()})
    measures = {"near": NEAR, "fragile": {"python": "toy_measures:fragile"}}
    study.config["scenes"]["reach"] |= {"measures": measures, "milestones": ["is_success"]}
    assert f"{count} stored episodes to replay" in study.jostle("plan")
    assert "Measure 'fragile' has no value" in run(study)
    assert not study.simulated()
    (fault,) = read(study, "audit.json")["measure_faults"]
    assert (fault["measure"], fault["reason"]) == ("fragile", "RuntimeError: out of my depth")
    assert {row["fragile"] is None for row in study.rows()} == {True, False}
    failed = [row for row in study.rows() if not row["success"]]
    assert {row["failure"] for row in failed} == {"never is_success"}
    entries = read(study, "failures.json")["failures"]
    counted = sum(entry["labels"].get("never is_success", 0) for entry in entries)
    assert counted == sum(row["status"] == "ok" for row in failed)

    fresh = Study(tmp_path / "fresh", sets, **study.config)
    run(fresh)
    assert fresh.rows() == study.rows()

    study.jostle("prune", "--yes")
    assert "to replay" not in study.jostle("plan")
    for each in (study, fresh):
        each.jostle("archive", "paper.tar.gz")
    study.jostle("verify", "paper.tar.gz")
    shutil.unpack_archive(study.folder / "paper.tar.gz", tmp_path / "unpacked")
    (archive,) = (tmp_path / "unpacked").iterdir()
    assert (archive / "toy_measures.py").exists()
    stores = [archive, fresh.folder]
    one, other = (
        pq.read_table(each / "results/store/episodes").sort_by("episode")["readings"]
        for each in stores
    )
    assert one.equals(other)

    # An edit to a measure that ran beside the policy outdates its values, and no episode.
    with (fresh.folder / "toy_measures.py").open("a") as file:
        file.write("SCALE = 2\n")
    assert "0 episodes to simulate" in (printed := fresh.jostle("plan"))
    assert f"{count} stored episodes to replay" in printed


def test_a_threshold_moves_without_simulating(tmp_path):
    keys = REACH | {"max_steps": 5, "measures": {"near": NEAR}, "success": False}
    policies = {"a": walker("a"), "b": walker("b", gain=0.5)}
    study = Study(tmp_path / "study", scenes={"reach": keys}, policies=policies, baseline="a")
    run(study)
    assert {(row["status"], row["success"]) for row in study.rows()} == {("ok", None)}
    assert "has `success: false`" in study.jostle("export", "demos.hdf5", code=2)
    middle = sorted(row["near"] for row in study.rows())[2]
    keys["success"] = {"measure": "near", "at_most": middle}
    assert "to replay" not in run(study)
    assert not study.simulated()
    assert [row["success"] for row in study.rows()] == [r["near"] <= middle for r in study.rows()]
    solved = next(row for row in study.rows() if row["success"])
    assert "step for step: succe" in study.jostle("replay", solved["episode"])
    assert "3 demonstrations" in study.jostle("export", "demos.hdf5")
    study.jostle("verify", "--rerun", 2)

    keys["measures"] = {"near": {"python": "toy_measures:fragile"}}
    assert "success can't be judged by 'near': RuntimeError" in run(study, code=2)
    assert not study.simulated()
    assert {row["status"] for row in study.rows()} == {"ok", "error"}
    study.jostle("verify")


def test_a_search_goes_by_a_measure_that_it_first_fills_in(tmp_path):
    keys = REACH | {"measures": {"near": NEAR}, "success": {"measure": "near", "at_most": 0.1}}
    study = Study(tmp_path / "study", [SEARCH], scenes={"reach": keys}, recheck=False)
    run(study)
    before = study.rows()
    assert {row["success"] for row in before if row["searched"]} == {True, False}
    with (study.folder / "toy_measures.py").open("a") as file:
        file.write("SCALE = 2\n")
    run(study)
    assert not study.simulated()
    assert study.rows() == before


def test_values_from_a_replay_that_parts_are_not_kept(tmp_path):
    study = Study(tmp_path / "study")
    source = study.folder / "toy_envs.py"
    source.write_text(source.read_text().replace("+= 0.1 *", "+= float(os.getenv('PACE', 0.1)) *"))
    run(study)
    study.config["scenes"]["reach"]["measures"] = {"near": NEAR}
    assert "parts from the stored episode at step 0" in run(study, PACE="0.11")
    assert {row["near"] for row in study.rows()} == {None}
    assert "has no value" not in run(study)
    assert None not in {row["near"] for row in study.rows()}
    assert not study.simulated()
