"""LeRobot in a Python of its own, with the loop behind `lerobot-eval` as the oracle."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest

from jostle.scenes.libero.suites import SUITES
from jostle.store.store import Store
from support.benchmarks import home_with_libero_assets, libero_python
from support.checkpoints import faults_of, lerobot_python
from support.docs import ROOT
from support.studies import Study

pytestmark = pytest.mark.slow
STEPS = 19
ORACLE = ROOT / "tests/support/lerobot_beside_its_own.py"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(ROOT / "workflow")}


def run(python, *arguments, cwd, **environment):
    environment = os.environ | ONE_THREAD | environment
    command = [python, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lerobot")
    run(lerobot_python(), ROOT / "examples/lerobot/make_checkpoints.py", cwd=folder)
    return folder / "outputs"


def pusht_study(folder, policies, sets=None, obs_type="pixels_agent_pos"):
    python = str(lerobot_python())
    scene = {"backend": "gymnasium", "tasks": ["gym_pusht:gym_pusht/PushT-v0"], "max_steps": STEPS}
    scene |= {"options": {"obs_type": obs_type}, "interpreter": python}
    policies = {name: keys | {"interpreter": python} for name, keys in policies.items()}
    sets = sets or [{"id": "plain", "scene": "pusht"}]
    baseline = next(iter(policies))
    return Study(
        folder, sets, scenes={"pusht": scene}, policies=policies, baseline=baseline, seeds=2
    )


def test_actions_are_those_of_lerobots_own_loop_from_fewer_pictures(tmp_path, outputs):
    ensembling = {"n_action_steps": 1, "temporal_ensemble_coeff": 0.01}
    policies = {name: {"lerobot": str(outputs / name)} for name in ("act", "diffusion")}
    policies["ensemble"] = policies["act"] | {"args": ensembling}
    cover = {"type": "occlude_image", "target": "pixels", "args": {"fraction": 0.5}}
    sets = [{"id": "covered", "scene": "pusht", "perturbations": [cover]}]
    study = pusht_study(tmp_path / "study", policies, sets)
    study.jostle("run")

    rows = {row["episode"] + row["loaded"]: row for row in study.rows()}
    clean = {key: row for key, row in rows.items() if row["condition"] == "clean"}
    asked = [[policies[row["policy"]], row["reset_seed"]] for row in clean.values()]
    printed = run(lerobot_python(), ORACLE, "pusht", STEPS, json.dumps(asked), cwd=tmp_path)
    for key, theirs in zip(clean, json.loads(printed.splitlines()[-1]), strict=True):
        (stored,) = Store(study.results).read([key], ["actions"])["actions"].to_pylist()
        assert np.frombuffer(stored).reshape(STEPS, 2).tolist() == theirs

    shown = {
        rows[each["episode"] + each["loaded"]]["policy"]: each["checked"]
        for each in study.rows("receipts")
    }
    # ACT looks on steps 0 and 10. Diffusion Policy infers on 0, 8 and 16, from two steps each.
    assert shown == {"act": 2, "diffusion": 5, "ensemble": STEPS}


def test_inputs_on_libero_are_lerobots_own(tmp_path):
    home = home_with_libero_assets(tmp_path / "home")
    script = ROOT / "tests/support/libero_beside_its_own.py"
    task = SUITES["libero_spatial"][0]
    run(libero_python(), script, "libero_spatial", task, "step.npz", cwd=tmp_path, HOME=home)
    gaps = json.loads(run(lerobot_python(), ORACLE, "libero", "step.npz", cwd=tmp_path))
    assert gaps["observation.images.image"] == gaps["observation.images.image2"] == 0
    assert gaps["observation.state"] < 1e-5  # LeRobot works out the rotation in single precision.


def test_a_wrong_checkpoint_is_refused_before_any_episode(tmp_path, outputs):
    for name in ("cut", "old"):
        shutil.copytree(outputs / "act", tmp_path / name)
    os.truncate(tmp_path / "cut/model.safetensors", 100_000)
    (tmp_path / "old/policy_preprocessor.json").unlink()
    act = {"lerobot": str(outputs / "act")}
    cases = {
        "model.safetensors' is cut off": ({"lerobot": "../cut"}, {}),
        "migrate_policy_normalization": ({"lerobot": "../old"}, {}),
        "as `owner/name@COMMIT`": ({"lerobot": "lerobot/diffusion_pusht"}, {}),
        "n_action_steps": (act | {"replan": 2}, {}),
        "nothing feeds its feature 'observation.image'": (act, {"obs_type": "state"}),
        "has the shape (96, 96, 3), but 'pixels' has (64, 64, 3)": (
            act | {"inputs": {"pixels": {"from": "pixels", "size": 64}}, "keep_fields": True},
            {},
        ),
    }
    for expected, (keys, scene) in cases.items():
        assert expected in faults_of(pusht_study(tmp_path / "study", {"a": keys}, **scene))
    study = pusht_study(tmp_path / "study", {"a": act})
    assert faults_of(study) == ""
    study.config["policies"]["a"]["interpreter"] = str(libero_python())
    assert "-m pip install lerobot" in faults_of(study)
