"""Whole runs that are killed, interrupted, doubled, or short of disk."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from jostle import BUNDLED
from jostle.archive.verify import verify
from support.faults import CuedStudy, cued, is_alive, running, stored_rows, wait_until
from support.studies import BIN

pytestmark = pytest.mark.slow


def paced(folder):
    """Two episodes run at once, however many cores there are."""
    gains = {"a": 10, "b": 1.2}
    policies = {name: cued(name, gain=gains[name], pause_s=0.02) | {"workers": 1} for name in gains}
    return CuedStudy(folder, policies=policies, baseline="a", seeds=60, shard_episodes=15)


def moments(study):
    """What to wait for in each of 20 runs. They reach from its start to its report."""
    rng, results = random.Random(7), study.results.root

    def is_written(pattern):
        since = time.time()
        return lambda: any(os.path.getmtime(path) > since for path in results.glob(pattern))  # noqa: PTH204

    def more_begun(count):
        target = len(study.begun()) + count
        return lambda: len(study.begun()) >= target

    for pattern in (".lock", "work/*/plan.json", "work/*/logs/probe-*", "store/journals/*"):
        yield is_written(pattern), rng.uniform(0, 0.1)
    for _ in range(9):
        yield more_begun(rng.randint(1, 6)), rng.uniform(0, 0.03)
    for pattern in ("store/episodes/[!.]*", "work/*/shards/*", "work/*/logs/aggregate*"):
        yield is_written(pattern), 0
    for name in ("episodes.parquet", "plan.json", "compare.json", "report.html"):
        yield is_written(f"runs/*/{name}"), 0


def test_twenty_kills_lose_no_episode_and_repeat_none(tmp_path):
    study = paced(tmp_path / "killed")
    stored, cut_short, kills = set(), Counter(), 0
    for reached, delay_s in moments(study):
        earlier = len(study.begun())
        with running(study) as run:
            run.reaches(lambda reached=reached: exists_quietly(reached), every_s=0.02)
            time.sleep(delay_s)
        kills += run.returncode == -signal.SIGKILL
        now = {row["episode"] for row in stored_rows(study)}
        assert stored <= now
        stored = now
        # An episode has surely finished if its worker went on to another.
        cut_short.update({b.worker: b[:2] for b in study.begun()[earlier:]}.values())
    assert kills == 20

    study.jostle("run")
    repeats = Counter(begun[:2] for begun in study.begun())
    assert len(repeats) == 120
    assert all(count - 1 <= cut_short[episode] for episode, count in repeats.items())
    assert sum(repeats.values()) > 120  # Or no kill hit a running episode.
    assert not verify(study.results).mismatches
    assert not [*study.results.journals.iterdir(), *study.results.episodes.glob(".*")]

    calm = paced(tmp_path / "calm")
    calm.jostle("run")
    assert stored_rows(study) == stored_rows(calm)
    for each in (study, calm):  # An archive has every table, and the report.
        each.jostle("archive", "a.tar.gz")
    assert (study.folder / "a.tar.gz").read_bytes() == (calm.folder / "a.tar.gz").read_bytes()


def exists_quietly(condition):
    try:
        return condition()
    except FileNotFoundError:  # The run has deleted what the run before left.
        return False


def test_a_second_run_is_refused_and_ctrl_c_leaves_no_process(tmp_path):
    study = CuedStudy(tmp_path / "study", seeds=4, shard_episodes=4)
    study.cue("hang-a")
    study.cue("helper")
    with running(study) as run:
        run.reaches(study.is_hanging)
        for command in (["run"], ["prune", "--yes"]):
            assert f"Another run is using results/ (process {run.pid}" in study.jostle(
                *command, code=2
            )
        assert is_alive(study.helper())

        os.killpg(run.pid, signal.SIGINT)
        assert run.wait(60) != 0
        wait_until(lambda: not run.processes(), timeout_s=2)
        assert "Traceback" not in run.printed()
    assert [row["status"] for row in stored_rows(study)] == ["ok", "ok"]
    study.jostle("compare", code=2)


def test_a_full_disk_is_named_and_the_next_run_simulates_the_rest(tmp_path):
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("a small disk needs a mount namespace")
    study = CuedStudy(tmp_path / "study", seeds=400)
    study.results.root.mkdir()
    script = """
        mount -t tmpfs -o size=400k tmpfs results
        "$0" run >../full.log 2>&1
        echo $? >../full.code
        cp -a results ../kept
    """
    subprocess.run([*private, "sh", "-c", script, BIN / "jostle"], cwd=study.folder, timeout=600)
    printed = (tmp_path / "full.log").read_text()
    assert (tmp_path / "full.code").read_text() == "2\n"
    assert "Can't write to results/: No space left on device" in printed
    assert "Traceback" not in printed

    shutil.copytree(tmp_path / "kept", study.results.root, dirs_exist_ok=True)
    kept = len(stored_rows(study))
    assert 0 < kept < 400
    study.jostle("run")
    assert len(study.simulated()) == 400 - kept
    assert [row["status"] for row in study.rows()] == ["ok"] * 400


def test_random_signals_lose_no_episode_and_leave_no_process():
    script = Path(__file__).parents[2] / "scripts" / "kill_at_random.py"
    done = subprocess.run([sys.executable, script, "--rounds=6"], capture_output=True, text=True)
    assert "6 rounds lost no episode" in done.stdout, done.stderr


def test_a_run_ends_well_with_nobody_reading_and_every_cache_file_broken(tmp_path):
    study = CuedStudy(tmp_path / "study", seeds=1)
    shutil.copy(BUNDLED / "Snakefile", study.folder)
    shutil.copytree(BUNDLED / "profiles", study.folder / "profiles")

    def run(line):
        study.save()
        environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
        command = ["bash", "-o", "pipefail", "-c", line]
        return subprocess.run(command, cwd=study.folder, env=environment, timeout=600).returncode

    assert run("snakemake --cores 1 2>&1 | sed '/to simulate/q'") == 0
    entries = list(study.results.cache.rglob("*.json"))
    assert entries
    for entry in entries:
        entry.write_text('{"content": [1]}')
    study.config["seeds"] = 2
    assert run("jostle run >&- 2>&-") == 0
    assert [row["status"] for row in study.rows()] == ["ok", "ok"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_the_main_process_alone_ends_a_stubborn_server(tmp_path, number):
    serve = "trap '' TERM; touch loading; sleep 600 {port}"
    policy = {"openpi": "ws://127.0.0.1:{port}", "version": "1", "serve": serve}
    study = CuedStudy(tmp_path / "study", policies={"a": policy})
    with running(study) as run:
        run.reaches((study.folder / "loading").exists)
        run.send_signal(number)
        wait_until(lambda: not run.processes(), timeout_s=30)


def test_prune_keeps_what_stopped_runs_need_until_a_run_gets_to_its_report(tmp_path):
    study = CuedStudy(tmp_path / "study", seeds=4, shard_episodes=4)
    for gain in (1, 2):
        study.config["policies"] = {"a": cued("a", gain=gain)}
        study.save()
        study.cue("hang-a")
        with running(study) as run:
            run.reaches(study.is_hanging)
        (study.folder / "hanging").unlink()
    push = {"type": "scale_mass", "target": "nothing", "args": {"factor": 2}}
    study.config["policies"] = {"a": cued("a", gain=3)}
    study.sets[0]["perturbations"] = [push]
    assert "to simulate" in study.jostle("run", code=2)  # It took over before it was refused.
    study.jostle("prune", "--yes")
    assert len(stored_rows(study)) == 4

    del study.sets[0]["perturbations"]
    study.config["seeds"] = 1
    study.jostle("run")
    study.jostle("prune", "--yes")
    assert len(stored_rows(study)) == 1
