"""Each example, as `jostle init` writes it, with fewer seeds."""

import subprocess
import sys

import numpy as np
import pytest

from jostle.plan.make import make_plan
from jostle.study.study import read_study
from support.benchmarks import Example, metaworld_python


@pytest.mark.parametrize("name", ["libero", "metaworld"])
def test_an_example_brings_its_conda_file_and_pins_its_simulator(tmp_path, name):
    example = Example(tmp_path / name, name)
    assert not (example.folder / "environment.yaml").is_symlink()
    draft = make_plan(read_study(example.folder / "config.yaml"), example.results, use_conda=True)
    assert draft.faults == []
    assert all("mujoco" in setup.identity.simulator for setup in draft.plan.setups)
    first_command = example.printed.splitlines()[2]
    assert ("hf download" if name == "libero" else "pip install metaworld==3.1.2") in first_command


@pytest.mark.slow
def test_metaworlds_experts_run_in_their_own_environment(tmp_path):
    example = Example(tmp_path / "study", "metaworld")
    (example.folder / ".envs").mkdir()
    (example.folder / ".envs/metaworld").symlink_to(metaworld_python().parents[1])
    example.jostle("run", "--cores", 2, "--config", "seeds=2")
    rates = example.rates()
    assert rates["direct", "clean"] == rates["over-a-wall", "clean"] == 1
    assert rates["direct", "weak-grip/factor=0.1"] == 0
    weak = [row for row in example.rows("receipts") if row["type"] == "scale_control"]
    assert {row["target"] for row in weak} == {"0, 1"}
    starts = {(row["seed"], row["start_digest"]) for row in example.rows()}
    assert len(starts) == len({digest for _, digest in starts}) == 2


@pytest.mark.slow
def test_the_late_checkpoint_beats_the_early_one(tmp_path):
    example = Example(tmp_path / "study", "checkpoints")
    example.jostle("run", "--cores", 2, "--config", "seeds=3")
    rates = example.rates()
    assert rates["late", "clean"] == 1
    early, late = (sum(v for key, v in rates.items() if key[0] == p) for p in ("early", "late"))
    assert 0 < early < late


@pytest.mark.slow
def test_the_script_trains_the_weights_that_are_shipped(tmp_path):
    folder = Example(tmp_path / "study", "checkpoints").folder
    inputs = np.random.default_rng(0).uniform(-0.5, 0.5, (200, 5))

    def outputs(checkpoint):
        with np.load(folder / checkpoint) as arrays:
            values = inputs
            for layer in "024":
                result = values @ arrays[f"{layer}.weight"].T + arrays[f"{layer}.bias"]
                values = np.maximum(result, 0)
        return result

    shipped = outputs("early.npz"), outputs("late.npz")
    for checkpoint in folder.glob("*.npz"):
        checkpoint.unlink()
    subprocess.run([sys.executable, "train.py"], cwd=folder, check=True)
    # Another processor rounds differently, so each need only be nearest its own.
    apart = np.abs(shipped[0] - shipped[1]).mean()
    assert np.abs(outputs("early.npz") - shipped[0]).mean() < apart / 2
    assert np.abs(outputs("late.npz") - shipped[1]).mean() < apart / 2
