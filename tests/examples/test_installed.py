"""Jostle from a wheel, far from the checkout."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from support.docs import ROOT
from support.environments import environment


def run(*command, cwd):
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=clean, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
def test_an_installed_wheel_writes_the_demo_and_snakemake_runs_it(tmp_path):
    venv, pip = tmp_path / "venv", [sys.executable, "-m", "pip"]
    python = venv / "bin/python"
    # By way of the source distribution, which must keep the linked folders too.
    builder = environment("hatchling", ["hatchling"])
    run(builder, "-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path, cwd=ROOT)
    run(*pip, "wheel", "--no-deps", *tmp_path.glob("*.tar.gz"), cwd=tmp_path)
    run(sys.executable, "-m", "venv", "--without-pip", venv, cwd=tmp_path)
    run(*pip, "--python", python, "install", "--no-deps", *tmp_path.glob("*.whl"), cwd=tmp_path)
    # Our packages, without their own .pth files: one of those leads to the checkout.
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    code = "import jostle, sys; print(jostle.__file__, *sys.path, sep='\\n')"
    found, *path = run(python, "-c", code, cwd=tmp_path).splitlines()
    assert Path(found).is_relative_to(venv)
    assert str(ROOT / "workflow") not in path

    examples = {path.relative_to(ROOT) for path in ROOT.glob("examples/*/*") if path.is_file()}
    assert all((packages / "jostle/bundled" / name).is_file() for name in examples)
    run(venv / "bin/jostle", "init", "study", cwd=tmp_path)
    sets = tmp_path / "study/scenarios.yaml"
    sets.write_text(sets.read_text().replace("seeds: 60", "seeds: 1"))
    run(python, "-m", "snakemake", "--cores", "2", "--config", "seeds=1", cwd=sets.parent)

    latest = sets.parent / "results/latest"
    rows = pq.read_table(latest / "episodes.parquet").to_pylist()
    assert {row["success"] for row in rows if row["condition"] == "clean"} == {True}
    assert {row["success"] for row in rows} == {True, False}
    assert "weak-grip" in (latest / "report.html").read_text(encoding="utf-8")
