"""The real LIBERO, in Python 3.10 with nothing of Jostle installed."""

import json
import os
import subprocess

import pytest
from ruamel.yaml import YAML

from jostle.scenes.libero.suites import SUITES
from support.benchmarks import home_with_libero_assets, libero_python
from support.docs import ROOT, blocks
from support.studies import Study

pytestmark = pytest.mark.slow

TASK = SUITES["libero_spatial"][0]
FINGER = "gripper0_gripper_finger_joint1"
WEAK_GRIP = {"type": "scale_actuator", "target": FINGER, "args": {"factor": 0.1}}
ON_STATES = {"at_step": 0, "target": "states"}
SWAP = {"type": "substitute_observation", "args": {"kind": "state", "name": "robosuite"}}
DROP = {"type": "drop_observation", "probability": 0.08, "args": {"fill": "zeros"}}
# It tilts the hand to and fro, across the border between the two conventions.
POLICY = """
import math, sys

class Rock:
    def reset(self, seed):
        assert sys.version_info[:2] == (3, 10)
        self.step = 0

    def act(self, observation):
        assert observation["states"].shape == (8,)
        self.step += 1
        return [0, 0, 0, 0, 0.3 * math.cos(self.step / 4), 0, 1]
"""


@pytest.fixture
def home(tmp_path):
    return home_with_libero_assets(tmp_path / "home")


def libero_study(folder, sets, **step_limits):
    scene = {"backend": "libero", "options": {"suite": "libero_spatial"}, "tasks": [0]}
    scene["interpreter"] = str(libero_python())
    scenes = {"libero-spatial": scene | {"max_steps": 3}}
    scenes |= {name: scene | {"max_steps": limit} for name, limit in step_limits.items()}
    study = Study(folder, sets, scenes=scenes, policies={"rock": {"python": "rock:Rock"}}, seeds=1)
    (folder / "rock.py").write_text(POLICY)
    return study


def test_each_way_to_declare_a_perturbation_runs(tmp_path, home):
    weak_grip = {
        "id": "weak-grip",
        "scene": "libero-spatial",
        "generator": "refractal.generators:linspace_grid",
        "generator_seed": 0,
        "params": {"init_state_index": {"range": [0, 4], "steps": 5}},
        "perturbations": [WEAK_GRIP | {"at_step": 0}],
    }
    others = {
        "swap": SWAP | ON_STATES,
        "drop": DROP | ON_STATES,
        "brownout": WEAK_GRIP | {"at_step": 50, "until_step": 100},
    }
    sets = [{"id": id, "scene": "long", "perturbations": [each]} for id, each in others.items()]
    study = libero_study(tmp_path / "study", [weak_grip, *sets], long=101)
    study.jostle("run", "--cores", 2, HOME=home)

    rows = {row["episode"]: row for row in study.rows()}
    assert {(row["task"], row["status"]) for row in rows.values()} == {(TASK, "ok")}
    receipts = {}
    for receipt in study.rows("receipts"):
        receipts.setdefault(rows[receipt["episode"]]["condition"], []).append(receipt)

    def limits(condition):
        return [
            (each["fired_step"], *(json.loads(each[key])[FINGER] for key in ("before", "after")))
            for each in receipts[condition]
        ]

    assert limits("weak-grip") == 5 * [(0, [-20, 20], [-2, 2])]
    assert limits("brownout") == [(50, [-20, 20], [-2, 2]), (100, [-2, 2], [-20, 20])]
    assert 0 < receipts["swap"][0]["changed"] < receipts["swap"][0]["applications"] == 101
    assert 0 < receipts["drop"][0]["applications"] < 20
    starts = {(row["params"], row["start_digest"]) for row in rows.values() if row["steps"] == 3}
    assert len(starts) == len({digest for _, digest in starts}) == 5
    assert not (tmp_path / "home/.libero").exists()


def test_the_docs_sets_and_the_examples_are_accepted_and_an_arm_joint_is_not(tmp_path, home):
    scene, documented, _ = map(YAML(typ="safe").load, blocks("docs/libero.md", "yaml"))
    example = YAML(typ="safe").load(ROOT / "examples/libero/scenarios.yaml")["scenario_sets"]
    sets = [*example, documented["scenario_sets"][0] | {"id": "documented"}]
    for target in ("robot0_torq_j2", "gripper0_thumb"):
        perturbations = [WEAK_GRIP | {"target": target}]
        sets.append({"id": target, "scene": "libero-spatial", "perturbations": perturbations})
    study = libero_study(tmp_path / "study", sets)
    study.config["scenes"] = scene["scenes"]
    scene["scenes"]["libero-spatial"] |= {"tasks": [3], "interpreter": str(libero_python())}

    printed = study.jostle("plan", code=2, HOME=home)
    assert "The study has 2 faults" in printed
    assert "'robot0_torq_j2' has no force limit" in printed
    assert "has no actuator 'gripper0_thumb'" in printed

    assert f"task '{SUITES['libero_spatial'][3]}'" in study.jostle("probe", "--task", 3, HOME=home)
    assert "no task '4' in use" in study.jostle("probe", "--task", 4, code=2, HOME=home)


def test_every_branch_of_the_suite_is_valid_on_the_floor_and_beside_a_drawer(tmp_path, home):
    tasks = ["libero_object:0", "libero_goal:3"]
    done = subprocess.run(
        [libero_python(), ROOT / "scripts/check_libero.py", tmp_path, *tasks],
        env=os.environ | {"HOME": home, "PYTHONPATH": str(ROOT / "workflow")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert all(f"{task} ok" in done.stdout for task in tasks)


def test_missing_assets_are_refused_with_the_command_that_gets_them(tmp_path):
    study = libero_study(tmp_path / "study", [{"id": "plain", "scene": "libero-spatial"}])
    printed = study.jostle("plan", code=2, HOME=str(tmp_path))
    assert "LIBERO's assets are missing" in printed
    assert "hf download lerobot/libero-assets" in printed


def test_an_episode_is_liberos_own_to_the_last_bit(home):
    script = ROOT / "tests/support/libero_beside_its_own.py"
    done = subprocess.run(
        [libero_python(), script, "libero_spatial", TASK],
        env=os.environ | {"HOME": home, "PYTHONPATH": str(ROOT / "workflow")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout.splitlines()[-1])
    assert {"agentview_image", "robot0_eye_in_hand_image", "object-state"} < {*found["as LIBERO's"]}
    assert all(found["as LIBERO's"].values()), found
    assert all(found["as by the param"].values()), found
    assert not any(found["as another start"].values())
    assert found["gap to the stock step"] == 0
    assert found["same tasks"]
    assert (found["instruction"], found["max_steps"]) == (TASK.replace("_", " "), 220)
