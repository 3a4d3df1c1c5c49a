"""Policy servers on loopback: a stand-in that can misbehave, and the published packages' own."""

import shlex
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from jostle.episode.loop import run_episode
from jostle.policies.open import open_policy
from jostle.policies.policy import PolicySettings
from jostle.scenes import Start
from support.environments import environment
from support.episodes import perturbation

HERE = Path(__file__).parent
STAND_IN = shlex.join([sys.executable, str(HERE / "stand_in.py")])
"""A command. Add `--port`."""


def published_python():
    return environment("protocols", ["vla-eval==0.8.0", "openpi-client==0.1.2"], "3.10")


def free_port():
    with socket.socket() as trial:
        trial.bind(("127.0.0.1", 0))
        return trial.getsockname()[1]


@contextmanager
def nothing_listening():
    """A URL whose port is ours, and closed."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"ws://127.0.0.1:{held.getsockname()[1]}"


def until(condition, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


@contextmanager
def published(protocol, policy, port=None):
    """`policy` is `file.py:Class`. Yields the URL and the process."""
    port = port or free_port()
    command = [published_python(), HERE / "published.py", protocol, policy, str(port)]
    process = subprocess.Popen(command)

    def listens():
        assert process.poll() is None
        with socket.socket() as trial:
            return trial.connect_ex(("127.0.0.1", port)) == 0

    try:
        until(listens)
        yield f"ws://127.0.0.1:{port}", process
    finally:
        process.kill()
        process.wait()


def client(protocol, url, **settings):
    return open_policy(PolicySettings(**{protocol: url}, **settings))


def play_remotely(scene, policy, perturbations=(), seed=0):
    declared = [perturbation(each) for each in perturbations]
    return run_episode(scene, policy, Start(seed, seed, {}), declared)
