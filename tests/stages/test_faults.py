"""Whole runs that are killed, interrupted, doubled, or short of disk."""

import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter

import pytest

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
