"""What the workflow relies on in Snakemake: when it may change results/, and when it must."""

import os
from importlib.metadata import version
from pathlib import Path

import pytest
import tomllib

from support.studies import Study, dropping

pytestmark = pytest.mark.slow

ONLY_LOOK = [
    *("--dry-run", "--lint", "--list-rules", "--list-target-rules", "--print-compilation"),
    *("--dag", "--rulegraph", "--filegraph", "--d3dag", "--summary", "--detailed-summary"),
    *("--list-params-changes", "--list-input-changes", "--list-changes=code", "--list-untracked"),
    *("--list-conda-envs", "--unlock", "--cleanup-metadata=results/latest/report.html"),
    "--report=snakemake.html",
]


@pytest.fixture
def study(tmp_path):
    study = Study(tmp_path / "study", [dropping(0.5)])
    study.jostle("run")
    return study


def state(study):
    """Every file, folder and link under results/ but the cache, with its time."""
    paths = (path for path in study.results.root.rglob("*") if "cache" not in path.parts)
    return {path: path.lstat().st_mtime_ns for path in paths}


def test_the_bounds_allow_only_the_minor_versions_that_are_tested():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    for name in ("snakemake", "snakemake-executor-plugin-slurm"):
        major, minor = map(int, version(name).split(".")[:2])
        assert f"{name}>={major}.{minor},<{major}.{minor + 1}" in project["dependencies"]


def test_no_flag_that_only_looks_changes_the_results(study):
    before = state(study)
    for flag in ONLY_LOOK:
        study.jostle("run", flag, code=None)
        assert state(study) == before, flag
    assert (study.folder / "snakemake.html").exists()
    study.config["seeds"] = 4
    assert "simulate" in study.jostle("run", "--rulegraph")
    study.config["sedes"] = 4
    for flag in ("--dry-run", "--dag", "--list-params-changes"):
        assert "Did you mean 'seeds'?" in study.jostle("run", flag, code=2)
    assert state(study) == before


@pytest.mark.parametrize("flags", [[], ["--no-hooks"]])
def test_a_refused_run_leaves_no_latest_and_the_next_brings_it_back(study, flags):
    work = list(study.results.work.iterdir())
    printed = study.jostle("run", *flags, "--config", "sedes=4", code=2)
    assert printed.splitlines()[-1].endswith("Did you mean 'seeds'?")
    assert not os.path.lexists(study.results.latest)
    assert list(study.results.work.iterdir()) == work
    study.jostle("run", *flags)
    assert (study.results.latest.exists(), study.simulated()) == (True, [])


def test_a_run_that_fails_before_its_first_job_leaves_no_older_latest(study):
    study.config["seeds"] = 4
    study.jostle("run", "no-such-target", code=2)
    assert "refused or killed" in study.jostle("compare", code=2)


def test_nor_does_it_leave_a_latest_whose_episodes_loaded_a_file_that_has_changed(tmp_path):
    study = Study(tmp_path / "study", seeds=1)
    with (study.folder / "toy_policy.py").open("a") as file:
        file.write("\nGAIN = open('gain').read()\n")
    (study.folder / "gain").write_text("1")
    study.jostle("run")
    for gain, is_kept in (("1", True), ("2", False)):
        (study.folder / "gain").write_text(gain)
        study.jostle("run", "no-such-target", code=2)
        assert study.results.latest.exists() == is_kept


def test_a_finished_run_is_rebuilt_only_if_it_is_damaged_or_forced(study):
    run = study.results.latest
    report = run / "report.html"
    os.utime(run / "compare.json", (1, 1))
    written = report.stat().st_mtime_ns
    study.jostle("run")
    assert report.stat().st_mtime_ns == written

    (run / "curves.json").unlink()
    study.jostle("run")
    assert (run / "curves.json").exists()
    written = report.stat().st_mtime_ns
    study.jostle("run", "--forceall")
    assert (report.stat().st_mtime_ns > written, study.simulated()) == (True, [])
