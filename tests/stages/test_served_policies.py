"""Whole runs with policies behind servers."""

import os
import signal
import subprocess
import threading
import time
from urllib.parse import urlsplit

import psutil
import pyarrow.parquet as pq
import pytest

from support.faults import Run
from support.servers import STAND_IN, nothing_listening, published, until
from support.servers.stand_in import StandIn, walk
from support.studies import BIN, Study, dropping, walker

KEY = "sk-very-secret"


def served(command="", **keys):
    serve = f"{STAND_IN} --port {{port}} {command}"
    return {"openpi": "ws://127.0.0.1:{port}", "version": "v1", "serve": serve, **keys}


def everything_stored(study):
    for path in filter(lambda path: path.is_file(), study.results.root.rglob("*")):
        parquet = path.suffix == ".parquet"
        yield str(pq.read_table(path).to_pylist()).encode() if parquet else path.read_bytes()


def trajectories(study, policy):
    rows = [row for row in study.rows() if row["policy"] == policy]
    return {(row["condition"], row["seed"]): row["trajectory_digest"] for row in rows}


def test_a_job_serves_its_policy_and_keeps_the_key_to_itself(tmp_path):
    remote = served(f"--label {tmp_path}", api_key_env="STAND_IN_KEY", workers=2)
    study = Study(tmp_path, [dropping(0.3)], policies={"a": walker("a"), "b": remote}, baseline="a")
    output = study.jostle("run", "--cores", 1, STAND_IN_KEY=KEY)
    assert trajectories(study, "b") == trajectories(study, "a")
    assert all(trajectories(study, "b").values())
    stored = b"".join(everything_stored(study))
    assert b"with the key [API key]" in stored
    assert KEY.encode() not in stored + output.encode()
    assert not [
        p for p in psutil.process_iter(["cmdline"]) if str(tmp_path) in (p.info["cmdline"] or ())
    ]


@pytest.mark.slow
@pytest.mark.parametrize("command", [["plan"], ["run", "--cores", 1]])
def test_all_faults_are_listed_before_any_episode(tmp_path, command):
    with nothing_listening() as url:
        remote = {"openpi": url, "version": "v1", "inputs": {"state": "sates"}}
        study = Study(tmp_path, policies={"a": walker("a"), "b": remote}, baseline="a")
        output = study.jostle(*command, code=2)
    assert "has 2 faults" in output
    assert "Did you mean 'states'?" in output
    assert f"policy 'b': can't use the server at {url}: nothing listens there" in output
    assert not study.simulated()


@pytest.mark.slow
def test_killing_the_server_loses_no_finished_episode_and_records_no_failure(tmp_path):
    study = Study(tmp_path, seeds=120)
    (tmp_path / "slow.py").write_text(
        "import time\n"
        "class Walk:\n"
        "    def reset(self, seed):\n"
        f"        print(seed, file=open({str(tmp_path / 'begun')!r}, 'a'), flush=True)\n"
        "    def act(self, observation):\n"
        "        time.sleep(0.005)\n"
        "        return -10 * observation['states']\n"
    )
    begun, policy = tmp_path / "begun", f"{tmp_path / 'slow.py'}:Walk"
    begun.touch()
    with published("vla_eval", policy) as (url, server):
        study.config["policies"] = {"a": {"vla_eval": url, "version": "v1", "on_error": "fail"}}
        study.save()
        with subprocess.Popen([BIN / "jostle", "run", "--cores", "1"], cwd=tmp_path) as run:
            until(lambda: len(begun.read_text().split()) >= 20)
            server.kill()
        assert run.returncode != 0
    finished = sum(row["status"] == "ok" for row in study.rows())
    assert len(begun.read_text().split()) - 4 <= finished < 120
    assert {(row["status"], row["success"]) for row in study.rows()} == {
        ("ok", True),
        ("error", None),
    }

    begun.write_text("")
    with published("vla_eval", policy, urlsplit(url).port):
        study.jostle("run", "--cores", 1)
    assert len(begun.read_text().split()) == 120 - finished
    assert [row["success"] for row in study.rows()] == [True] * 120
    assert "0 episodes to simulate" in study.jostle("plan")


@pytest.mark.slow
def test_a_served_server_that_dies_is_named_as_the_cause(tmp_path):
    study = Study(tmp_path, policies={"a": served("--die-after 30", workers=1)}, seeds=500)
    output = study.jostle("run", "--cores", 1, code=2)
    assert "the server of `serve` exited with code 9" in output
    assert "out of memory" in output
    assert {row["success"] for row in study.rows()} == {True, None}


@pytest.mark.slow
def test_ctrl_c_stops_a_server_that_is_still_loading(tmp_path):
    loading = served() | {"serve": "echo $$ > pid.new; mv pid.new pid; exec sleep 600 {port}"}
    study = Study(tmp_path / "study", policies={"a": loading})
    run = Run(study, ["--cores", 1])
    run.reaches((study.folder / "pid").exists)
    server = psutil.Process(int((study.folder / "pid").read_text()))
    os.killpg(run.pid, signal.SIGINT)
    assert run.wait(60) != 0
    until(lambda: not server.is_running(), 20)


@pytest.mark.slow
def test_workers_caps_the_load_across_jobs(tmp_path):
    lock, busy, most = threading.Lock(), 0, 0

    def counting(observation):
        nonlocal busy, most
        with lock:
            busy += 1
            most = max(most, busy)
        time.sleep(0.05)
        with lock:
            busy -= 1
        return walk(observation)

    with StandIn(policy=counting) as server:
        remote = {"openpi": server.url, "version": "v1", "workers": 2}
        study = Study(tmp_path, policies={"a": remote}, seeds=24, shard_episodes=12)
        study.jostle("run", "--cores", 2)
    assert most == 2
