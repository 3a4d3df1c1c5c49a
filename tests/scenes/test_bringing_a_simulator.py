"""The examples of docs/bringing-a-simulator.md, and scenes in conda environments."""

import os
import sys

import pytest
from ruamel.yaml import YAML

from jostle.plan.make import make_plan
from jostle.plan.sources import CondaEnvironment
from jostle.run.conda import built_python
from jostle.run.probe import probe_here
from jostle.study.study import read_study
from support.benchmarks import conda_folder
from support.docs import blocks, write_files
from support.studies import Study

PAGE = "docs/bringing-a-simulator.md"
CART = """
import gymnasium, numpy as np

class Cart(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Box(-9, 9, (1,), np.float64)

    def __init__(self, track, seed=None):
        self.start = np.random.default_rng(seed).uniform(0.5, track, 1)

    def reset(self, seed=None, options=None):
        self.position = self.start.copy()
        return self.position.copy(), {}

    def step(self, action):
        self.position += 0.1 * np.clip(action, -1, 1)
        return self.position.copy(), 0, False, False, {"parked": abs(self.position[0]) < 0.1}

gymnasium.register("Cart-v0", Cart)
"""


@pytest.fixture
def study(tmp_path):
    documents = map(YAML(typ="safe").load, blocks(PAGE, "yaml"))
    scenes = {name: keys for each in documents for name, keys in each.get("scenes", {}).items()}
    blind = {"type": "drop_observation", "target": "states"}
    sets = [{"id": name, "scene": name, "perturbations": [blind]} for name in scenes]
    sets[1]["params"] = {"goal": {"choices": [0.0, 0.5]}}
    study = Study(tmp_path / "a study", sets, scenes=scenes, seeds=2)
    write_files(PAGE, study.folder)
    (study.folder / "my_envs.py").write_text(CART)
    scenes["cart"]["seed_option"] = "seed"
    return study


def check_outcomes(study):
    rows = study.rows()
    outcomes = {(row["scene"], row["condition"] == "clean", row["success"]) for row in rows}
    assert outcomes == {(scene, ok, ok) for scene in ("cart", "slider") for ok in (True, False)}
    starts = {(row["base"], row["seed"], row["start_digest"]) for row in rows}
    assert len(starts) == len({digest for *_, digest in starts}) == 6


def test_a_gymnasium_environment_and_a_backend_of_ones_own_run(study):
    study.jostle("run")
    check_outcomes(study)
    source = study.folder / "slider.py"
    source.write_text(source.read_text().replace("0.05", "0.06"))
    kept = {episode.id for episode in study.draft().plan.fixed_episodes()}
    assert {row["scene"] for row in study.rows() if row["episode"] in kept} == {"cart"}


def pretend_to_build(study):
    """Lay out Jostle's own environment as Snakemake lays out one that it has built."""
    prefix = study.folder / ".snakemake/conda/0123_"
    prefix.parent.mkdir(parents=True)
    prefix.symlink_to(sys.prefix)
    prefix.with_suffix(".yaml").write_bytes((study.folder / "environment.yaml").read_bytes())
    assert built_python(study.folder, "environment.yaml") is None
    prefix.with_suffix(".env_setup_done").touch()
    return str(prefix / "bin/python")


def test_a_built_environment_is_found_until_its_file_changes(study):
    python = pretend_to_build(study)
    assert built_python(study.folder, "environment.yaml") == python
    (study.folder / "environment.yaml").write_text("dependencies: [python=3.11]")
    assert built_python(study.folder, "environment.yaml") is None


@pytest.mark.parametrize(
    ("dependencies", "version"),
    [
        ("[{pip: [hf_libero == 0.1.6]}]", "0.1.6"),
        ("['conda-forge::HF-Libero=0.1.6=pyhd8ed1ab_0', {pip: null}]", "0.1.6"),
        ("[{pip: ['hf-libero[lifelong]==0.1.6']}]", "0.1.6"),
        ("[hf-libero=0.1.*, {pip: [hf-libero>=0.1.6]}]", None),
    ],
)
def test_a_pin_is_read_as_pip_or_conda_writes_it(tmp_path, dependencies, version):
    file = tmp_path / "environment.yaml"
    file.write_text(f"dependencies: {dependencies}")
    assert CondaEnvironment(file).versions("hf-libero") == {"hf-libero": version}


def test_an_engine_that_the_conda_file_leaves_unpinned_is_refused(study):
    study.config["scenes"]["cart"]["conda"] = "environment.yaml"
    (study.folder / "environment.yaml").write_text("dependencies: [Gymnasium=1]")
    study.sets.pop()
    study.save()
    draft = make_plan(read_study(study.folder / "config.yaml"), study.results, use_conda=True)
    in_conda = {"cart": pretend_to_build(study)}
    _, (fault,) = probe_here(draft.probes, study.folder, study.results, 60, in_conda)
    assert "its conda file must pin mujoco" in fault


@pytest.mark.slow
def test_every_command_works_on_scenes_in_a_conda_environment(study, tmp_path):
    def jostle(*arguments, **keys):
        path = os.pathsep.join([conda_folder(), os.environ["PATH"]])
        return study.jostle(*arguments, PATH=path, **keys)

    for scene in study.config["scenes"].values():
        scene["conda"] = "environment.yaml"
    with (study.folder / "toy_policy.py").open("a") as policy:
        policy.write("\nimport sys\nassert sys.version_info[:2] == (3, 10)\n")

    build = "jostle run --sdm conda --conda-create-envs-only"
    assert build in jostle("plan", "--sdm", "conda")
    assert build in jostle("probe", "--sdm", "conda", code=2)
    jostle(*build.split()[1:])
    assert "params: goal" in jostle("probe", "slider", "--sdm", "conda")

    jostle("run", "--sdm", "conda", "--cores", 2)
    check_outcomes(study)
    assert list(study.results.latest.glob("gallery/*.mp4"))
    assert "0 episodes to simulate" in jostle("plan", "--sdm", "conda")
    episode = next(row["episode"] for row in study.rows() if row["scene"] == "slider")
    jostle("replay", episode, "--output", "replay.mp4")
    assert (study.folder / "replay.mp4").stat().st_size
    assert "all match" in jostle("verify", "--rerun", 12)

    python = built_python(study.folder, "environment.yaml")
    next(study.folder.glob(".snakemake/conda/*.env_setup_done")).unlink()
    assert "all match" in jostle("verify", "--rerun", 12, "--interpreter", python)
    assert "conda env create --file environment.yaml" in jostle("verify", "--rerun", 12, code=2)
