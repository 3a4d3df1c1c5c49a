import re
import subprocess
import sys
import threading
from contextlib import closing

import psutil
import pytest

from jostle.errors import JostleError
from jostle.run import server as server_module
from jostle.run.server import Server, shell_command
from jostle.study.config import PolicyConfig
from support.servers import STAND_IN, until

SERVE = f"{STAND_IN} --port {{port}}"
AWKWARD = 'it\'s a "task"; $(touch oops) `touch oops` \\ * {port}'


def keys(serve, **more):
    return PolicyConfig(openpi="ws://127.0.0.1:{port}", version="v1", serve=serve, **more)


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def server(tmp_path):
    with (tmp_path / "log").open("wb") as log, closing(Server(tmp_path, log)) as server:
        yield server


@pytest.mark.parametrize("word", ["x/{task}", '"x/{task}"', "'x/{task}'", "x\\/'{task}'"])
def test_a_task_stays_one_word_however_it_is_quoted(tmp_path, word):
    command = ["/bin/bash", "-c", shell_command(f"printf '[%s]' {word} {{port}} '{{a}}'", 81)]
    printed = subprocess.check_output(command, cwd=tmp_path, env={"JOSTLE_TASK": AWKWARD})
    assert printed.decode() == f"[x/{AWKWARD}][81][{{a}}]"
    assert not list(tmp_path.iterdir())


def test_a_server_is_shared_and_starts_anew_only_for_a_task_that_it_names(server, tmp_path):
    assert server.start(keys("sleep 60"), "a") is server.start(keys("sleep 60"), "b")
    by_task = keys(f"{SERVE} --label {{task}}")
    for task in ("a", "a", AWKWARD):
        server.start(by_task, task).wait()
    until(lambda: AWKWARD in (tmp_path / "log").read_text())
    (first, pid), (second, _) = re.findall(r"<(.*)> as (\d+)", (tmp_path / "log").read_text())
    assert (first, second) == ("a", AWKWARD)
    assert is_gone(pid)


def test_closing_stops_children_that_left_the_group_or_ignore_the_request(
    server, tmp_path, monkeypatch
):
    monkeypatch.setattr(server_module, "STOP_TIMEOUT_S", 0.3)
    apart = (
        f"{sys.executable} -c 'import os, time; os.setsid(); print(os.getpid()); time.sleep(600)'"
    )
    server.start(keys(f"trap '' TERM; (sleep 600 & echo $!); {apart} & echo $$; wait"), "t")
    until(lambda: len((tmp_path / "log").read_text().splitlines()) == 3)
    pids = re.findall(r"\d+", (tmp_path / "log").read_text())
    assert not any(map(is_gone, pids))
    server.close()
    until(lambda: all(map(is_gone, pids)), 5)


def test_a_server_doesnt_outlive_a_job_that_is_killed(tmp_path):
    job = (
        "import time; from jostle.run.server import PolicyConfig, Server\n"
        f"Server('.').start({keys('sleep 600 & echo $$ $!; wait')!r}, 't'); time.sleep(600)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", job], stderr=subprocess.PIPE, text=True
    ) as process:
        pids = re.findall(r"\d+", process.stderr.readline())
        process.kill()
    assert len(pids) == 2
    until(lambda: all(map(is_gone, pids)), 20)


@pytest.mark.parametrize(
    ("serve", "message"),
    [
        ("echo no weights >&2; exit 3", "exited with code 3. It last printed: no weights"),
        ("no-such-program", "code 127.*not found"),
        ("true", "keep running in the foreground"),
        (f"STAND_IN_KEY=k {SERVE}", "HTTP 401"),
    ],
)
def test_a_server_that_cant_start_says_why(server, serve, message):
    with pytest.raises(JostleError, match=message):
        server.start(keys(serve), "t").wait()


def test_waiting_ends_at_the_time_limit_or_when_the_job_stops(server, monkeypatch):
    running = server.start(keys("sleep 600"), "t")
    threading.Timer(0.3, server.close).start()
    with pytest.raises(JostleError, match="killed by signal 15"):
        running.wait()
    with pytest.raises(JostleError, match=r"didn't answer on port \d+"):
        server.start(keys("sleep 600"), "t").wait(0.2)


def test_a_port_is_kept_from_other_jobs_while_the_model_loads():
    held = [server_module._reserve_port() for _ in range(600)]
    ports = {holder.getsockname()[1] for holder in held}
    for holder in held:
        holder.close()
    assert len(ports) == 600
