"""Workers that hang, fork or answer out of turn."""

import time
from contextlib import closing
from dataclasses import asdict

import pytest

from jostle import waiting
from jostle.run import worker_process
from jostle.run.worker_process import StartTimeoutError, WorkerLostError, WorkerProcess
from jostle.scenes import SceneSettings
from support.faults import is_alive, wait_until

CODE = """
import os, subprocess, sys, time

import numpy as np

from jostle.scenes import Outcome, Scene


def stall(place):
    if os.path.exists(place):
        with open("helper.pid", "w") as file:
            print(subprocess.Popen(["sleep", "600"]).pid, file=file)
        time.sleep(600)


stall("import")


class Rail(Scene):
    action_size, step_limit = 1, 50

    def __init__(self, *arguments):
        super().__init__(*arguments)
        stall("scene")

    def reset(self, start):
        self.left = start.seed

    def observe(self):
        return {}

    def step(self, action):
        self.left -= 1
        return Outcome(success=not self.left)

    def state(self):
        return np.array([self.left])

    def close(self):
        stall("close")


class Policy:
    def __init__(self, trick=""):
        self.trick = trick
        stall("policy")

    def reset(self, seed):
        exec(self.trick)

    def act(self, observation):
        return [0]
"""


@pytest.fixture
def worker(tmp_path):
    (tmp_path / "rail.py").write_text(CODE)
    with (tmp_path / "log").open("wb") as log, closing(WorkerProcess(None, tmp_path, log)) as it:
        yield it


def start(worker, trick=""):
    scene = {"backend": "rail:Rail", "task": "slide", "versions": {}, "effects": []}
    worker.ask("open_scene", scene | {"settings": asdict(SceneSettings(max_steps=50))})
    worker.ask("open_policy", {"settings": {"python": "rail:Policy", "args": {"trick": trick}}})


def play(worker, seed):
    return worker.ask("play", {"start": [seed, seed, {}], "perturbations": []}, 60)


def helper_ends(folder):
    return wait_until(lambda: not is_alive(int((folder / "helper.pid").read_text())), 10, 0.02)


@pytest.mark.parametrize(
    ("place", "what"),
    [("import", "task 'slide'"), ("scene", "task 'slide'"), ("policy", "the policy 'rail:Policy'")],
)
def test_a_start_that_hangs_is_announced_and_timed_out(
    worker, tmp_path, monkeypatch, capsys, place, what
):
    (tmp_path / place).touch()
    monkeypatch.setattr(waiting, "REMINDERS_S", (0.01,))
    # The clock stands still until the worker hangs, however busy the machine is.
    clock, hanging = time.monotonic, (tmp_path / "helper.pid").exists
    monkeypatch.setattr(worker_process, "monotonic", lambda: clock() if hanging() else 0)
    worker.start_timeout_s = 0.6
    with pytest.raises(StartTimeoutError, match=f"0.6 s .`start_timeout_s`. for {what}"):
        start(worker)
    assert f"Still waiting for {what}" in capsys.readouterr().err
    assert helper_ends(tmp_path)


def test_a_close_that_hangs_is_cut_short_and_logs_where(worker, tmp_path, monkeypatch):
    start(worker)
    (tmp_path / "close").touch()
    monkeypatch.setattr(worker_process, "CLOSE_TIMEOUT_S", 1)
    worker.close()
    assert helper_ends(tmp_path)
    wait_until(lambda: "in stall" in (tmp_path / "log").read_text(), 10)


@pytest.mark.parametrize("child", ["sys.exit()", "None"])
def test_a_forked_child_never_answers(worker, child):
    start(worker, f"os.wait() if os.fork() else {child}")
    assert [play(worker, seed)["steps"] for seed in (3, 1, 2)] == [3, 1, 2]


def test_an_answer_to_another_request_is_never_taken(worker):
    stale = b'{"number": 1, "answer": {}}\n'
    start(worker, f"os.write(int(sys.orig_argv[-1]), {stale})")
    with pytest.raises(WorkerLostError, match="wasn't to the request"):
        play(worker, 1)


def test_half_an_answer_from_a_dead_worker_is_not_waited_for(worker):
    trick = "os.write(int(sys.orig_argv[-1]), b'{'); os._exit(3) if os.fork() else time.sleep(600)"
    start(worker, trick)
    with pytest.raises(WorkerLostError, match="exited with code 3"):
        play(worker, 1)
