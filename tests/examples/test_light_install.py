"""The light install, core/, in fresh environments."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import tomllib

from jostle.errors import INSTALL, JostleError, describe, require
from support.docs import ROOT, blocks
from support.environments import environment

FULL, LIGHT = (tomllib.loads((at / "pyproject.toml").read_text()) for at in (ROOT, ROOT / "core"))
ONLY_FULL = ("mujoco", "opencv-python", "robosuite", "sbi", "snakemake-executor", "torch")
WRAPPED = """
import gymnasium
from gymnasium.utils.env_checker import check_env
from jostle.gymnasium import Perturb

env = Perturb.from_file(gymnasium.make("CartPole-v1"), "scenarios.yaml", conditions=["late-state"])
check_env(env, skip_render_check=True)
env.reset(seed=0)
fell = False
while not fell:
    _, _, fell, _, info = env.step(1)
print(info["jostle"]["status"], info["jostle"]["receipts"])
"""


def test_the_two_installs_differ_only_in_what_the_light_one_leaves_out():
    full, light = FULL["project"], LIGHT["project"]
    shared = [each for each in full["dependencies"] if not each.startswith(ONLY_FULL)]
    widened = [each.replace("<2", "<3") if each.startswith("numpy") else each for each in shared]
    assert sorted(light["dependencies"]) == sorted(widened)
    for key in ("name", "license", "scripts"):
        assert light[key] == full[key]
    assert LIGHT["build-system"] == FULL["build-system"]


@pytest.mark.parametrize("module", ["sbi", "snakemake_executor_plugin_slurm"])
def test_the_advice_to_install_has_the_full_installs_bounds(module):
    name = module.replace("_", "-")
    (pinned,) = [each for each in FULL["project"]["dependencies"] if each.startswith(name)]
    assert f"'{pinned}'" in INSTALL[module]
    assert f"'{pinned}'" in (ROOT / "docs/installing.md").read_text(encoding="utf-8")


def test_a_missing_module_is_named_with_its_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(ImportError) as caught:
        import cv2  # noqa: F401
    assert "pip install opencv-python-headless" in describe(caught.value)
    with pytest.raises(JostleError, match="pip install opencv-python-headless"):
        require("cv2")


def run(*command, cwd, code=0):
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=clean, capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback (most" not in done.stderr, done.stderr
    return done.stdout + done.stderr


def git_url(folder):
    """A new repository with the sources as they are now, committed or not."""
    unwanted = shutil.ignore_patterns(".*", "__pycache__", "results", "tests")
    shutil.copytree(ROOT, folder, symlinks=True, ignore=unwanted)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Sources"]):
        run(*git, *command, cwd=folder)
    return f"git+{folder.as_uri()}#subdirectory=core"


@pytest.mark.slow
@pytest.mark.parametrize(("version", "source"), [("3.13", "git"), ("3.11", "path")])
def test_a_light_install_runs_a_study_the_analyses_and_the_wrapper(tmp_path, version, source):
    base = environment(f"pip-{version}", ["pip"], version)
    python, jostle = tmp_path / "venv/bin/python", tmp_path / "venv/bin/jostle"
    run(base, "-m", "venv", "--without-pip", "venv", cwd=tmp_path)
    core = git_url(tmp_path / "repository") if source == "git" else ROOT / "core"
    run(base, "-m", "pip", "--python", python, "install", "--no-compile", core, cwd=tmp_path)

    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    assert list(packages.glob("numpy-2.*"))
    assert [name for name in [*INSTALL, "pandas"] if (packages / name).exists()] == []
    sources = ROOT / "workflow/jostle"
    for path in sources.rglob("*.*"):
        if path.is_file() and "__pycache__" not in path.parts:
            assert (packages / "jostle" / path.relative_to(sources)).exists(), path

    run(jostle, "init", "balance", "--example", "cartpole", cwd=tmp_path)
    study = tmp_path / "balance"
    for name, old, new in (("scenarios", "seeds: 150", "seeds: 70"), ("config", "200", "60")):
        file = study / f"{name}.yaml"
        file.write_text(file.read_text().replace(old, new))
    printed = run(python, "-c", blocks("docs/api.md", "python")[0], cwd=tmp_path)
    assert "twitchy is worse than damped" in printed
    assert "depends on observation_noise.std" in printed
    fit = json.loads(next(study.glob("results/latest/sensitivity/twitchy*.json")).read_text())
    assert fit["estimator"] == "ratio"
    assert "sbi isn't installed" in fit["warnings"][-1]
    assert "late-state" in (study / "results/latest/report.html").read_text(encoding="utf-8")
    run(jostle, "compare", cwd=study, code=1)
    assert "late-state" in run(jostle, "curves", "--output", "curves.pdf", cwd=study)
    assert re.search("^ok .*delay_observation", run(python, "-c", WRAPPED, cwd=study), re.M)
    run(jostle, "archive", "study.tar.gz", cwd=study)
    run(jostle, "verify", "study.tar.gz", "--rerun", "2", cwd=study)

    assert "pip install 'sbi" in run(jostle, "synthetic", "--estimator=mnpe", cwd=study, code=2)
    assert "pip install 'snakemake-ex" in run(jostle, "run", "--profile=slurm", cwd=study, code=2)
    run(jostle, "init", "lift", cwd=tmp_path)
    assert "isn't installed" in run(jostle, "plan", cwd=tmp_path / "lift", code=2)
