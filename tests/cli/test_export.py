import json
from types import SimpleNamespace

import h5py
import numpy as np
import pytest

from jostle.run.export import ABOUT, Demonstrations
from support.pictures import drawn_study, jostle_in
from support.reports import simulated_run


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = drawn_study(tmp_path_factory.mktemp("study"))
    noise = {"type": "action_noise", "args": {"std": {"sweep": [0.01, 0.02]}}}
    study.sets.append({"id": "noise", "scene": "reach", "perturbations": [noise]})
    simulated_run(study)
    (study.folder / "toy_policy.py").unlink()
    return study


def test_every_success_once_in_robomimics_layout(study, capsys, tmp_path):
    printed = jostle_in(study, capsys, "export", tmp_path / "all.hdf5")
    assert "12 demonstrations" in printed
    assert "Some actions lie outside −1 to 1" in printed
    successes = {row["episode"]: row for row in study.rows() if row["success"]}
    with h5py.File(tmp_path / "all.hdf5") as file:
        data = file["data"]
        assert set(data) == {f"demo_{number}" for number in range(12)}
        assert data.attrs["total"] == sum(row["steps"] for row in successes.values())
        environment = json.loads(data.attrs["env_args"])
        assert [environment[key] for key in ("env_name", "type")] == ["drawn:Drawn-v0", 2]
        assert {demo.attrs["episode"] for demo in data.values()} == set(successes)
        for demo in data.values():
            check_demonstration(demo, successes[demo.attrs["episode"]])
        names = [name.decode() for name in file["mask/condition=noise:std=0.02"]]
        assert [data[name].attrs["condition"] for name in names] == ["noise/std=0.02"] * 3


def check_demonstration(demo, row):
    steps, states, pictures = row["steps"], demo["obs/states"][:], demo["obs/top_image"][:]
    assert demo.attrs["num_samples"] == len(demo["states"]) == steps
    assert demo["dones"][:].tolist() == demo["rewards"][:].tolist() == [0] * (steps - 1) + [1]
    # The toy policy's own rule: so actions are aligned with what it saw, and free of the noise.
    assert np.array_equal(demo["actions"], -10 * states)
    assert np.array_equal(demo["next_obs/states"][:-1], states[1:])
    assert np.abs(demo["next_obs/states"][-1]).max() < 0.1
    assert (pictures.shape, pictures.dtype) == ((steps, 32, 32, 3), np.uint8)
    dark = np.flatnonzero(pictures.max(axis=(1, 2, 3)) == 0).tolist()
    assert dark == ([3, 4, 5] if row["condition"] == "blackout" else [])


def test_robosuites_object_state_has_robomimics_name_too(tmp_path):
    poses = np.arange(12.0).reshape(4, 3)
    replay = SimpleNamespace(actions=np.zeros((3, 2)), fields={"object-state": poses})
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        demonstrations = Demonstrations(file, SimpleNamespace(backend="libero", options={}), "task")
        demonstrations.add(dict.fromkeys(ABOUT, "x"), replay)
        for name in ("object", "object-state"):
            assert np.array_equal(file[f"data/demo_0/obs/{name}"], poses[:-1])
            assert np.array_equal(file[f"data/demo_0/next_obs/{name}"], poses[1:])


def test_a_sets_name_and_a_limit(study, capsys, tmp_path):
    jostle_in(study, capsys, "export", tmp_path / "a.h5", "--condition", "noise", "--limit", 5)
    with h5py.File(tmp_path / "a.h5") as file:
        conditions = [demo.attrs["condition"] for demo in file["data"].values()]
    assert len(conditions) == 5
    assert set(conditions) == {"noise/std=0.01", "noise/std=0.02"}


def test_an_episode_that_does_not_match_is_left_out(study, capsys, tmp_path, monkeypatch):
    steps = [row["steps"] for row in study.rows() if row["condition"] == "blackout"]
    monkeypatch.setenv("TOY_GUST", str(min(steps)))
    path = tmp_path / "a.hdf5"
    printed = jostle_in(study, capsys, "export", path, "--condition", "blackout", code=1)
    assert f"at step {min(steps)}" in printed
    with h5py.File(path) as file:
        assert len(file["data"]) == steps.count(min(steps)) < 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["config.yaml"], "isn't an HDF5 file's name"),
        (["kept.hdf5", "--condition", "stal"], "Did you mean 'stall'?"),
        (["kept.hdf5", "--condition", "stall"], "nothing to export"),
        (["kept.hdf5", "--limit", "0"], "1 or more"),
        (["kept.hdf5", "--interpreter", "no/python"], "can't run"),
    ],
)
def test_a_refusal_leaves_the_file_as_it_was(study, capsys, arguments, message):
    (study.folder / "kept.hdf5").write_text("mine")
    assert message in jostle_in(study, capsys, "export", *arguments, code=2)
    assert (study.folder / "kept.hdf5").read_text() == "mine"
