"""A policy's `serve` command: a server that lives as long as the job needs it, and no longer."""

import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import IO

import psutil

from jostle.errors import JostleError
from jostle.plan.launch import policy_settings
from jostle.plan.servers import PORT, serves_each_task
from jostle.policies.open import open_client
from jostle.policies.servers.api_key import read_key, without_key
from jostle.policies.servers.greeting import Greeting
from jostle.run.guard import Guard
from jostle.stopping import is_alive
from jostle.study.config import START_TIMEOUT_S, PolicyConfig
from jostle.waiting import waiting_for

MOST_REFUSALS_S = 300
"""How long it may listen without greeting us, as a container's port does while the model loads."""
GREETING_TIMEOUT_S = 20
"""How long one attempt may take. Until the server has greeted us, no episode keeps it busy."""
STOP_TIMEOUT_S = 2
"""How long it gets between SIGTERM and SIGKILL. A stopped run is gone within 5 seconds."""
POLL_S = 0.1
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|\{task\}""", re.DOTALL)


class Server:
    """The server that one policy's players share in a job, started when one first asks for it."""

    def __init__(self, folder: Path, log: IO[bytes] | None = None) -> None:
        self.folder = folder
        self.log = log
        self._lock = threading.Lock()
        self._running: Running | None = None

    def start(self, keys: PolicyConfig, task: str) -> "Running":
        """The running server for a policy and a task. It may not answer yet."""
        own_task = task if serves_each_task(keys) else None
        with self._lock:
            if self._running and (self._running.keys, self._running.task) != (keys, own_task):
                self._running.stop()
                self._running = None
            self._running = self._running or Running(keys, own_task, self.folder, self.log)
            return self._running

    def cause_of_death(self) -> str | None:
        return running.cause_of_death() if (running := self._running) else None

    def close(self) -> None:
        with self._lock:
            running, self._running = self._running, None
            if running:
                running.stop()


class Running:
    """One start of a `serve` command: its processes, its port and its last words."""

    def __init__(
        self, keys: PolicyConfig, task: str | None, folder: Path, log: IO[bytes] | None
    ) -> None:
        self.keys = keys
        self.task = task
        self._key = read_key(keys.api_key_env)
        self._last_lines: deque[str] = deque(maxlen=3)
        self._waiting = threading.Lock()
        self._fault: str | None = None
        self._greeting: Greeting | None = None
        self._held = ExitStack()
        self.port = self._held.enter_context(_reserve_port()).getsockname()[1]
        self._process = subprocess.Popen(
            ["bash", "-c", shell_command(str(keys.serve), self.port)],
            cwd=folder,
            env={"PYTHONUNBUFFERED": "1"} | os.environ | {"JOSTLE_TASK": task or ""},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,
        )
        self._guard = Guard(self._process.pid, STOP_TIMEOUT_S)
        self._copier = threading.Thread(target=self._copy_output, args=[log], daemon=True)
        self._copier.start()

    def _copy_output(self, log: IO[bytes] | None) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as lines:
            for line in lines:
                if line := without_key(line, self._key).rstrip():
                    self._last_lines.append(line[-300:])
                    _write(log, f"[server] {line}")

    def wait(self, timeout_s: float = START_TIMEOUT_S) -> Greeting:
        """Wait until it answers in its protocol, and return its first greeting."""
        with self._waiting:
            if self._greeting is None and not self._fault:
                try:
                    limit = f"{timeout_s:g} s (`start_timeout_s`)"
                    with waiting_for("the server of `serve` to answer", limit):
                        self._greeting = self._first_greeting(timeout_s)
                except JostleError as error:
                    self._fault = str(error)
        if self._greeting is None:
            raise JostleError(self._fault)
        return self._greeting

    def _first_greeting(self, timeout_s: float) -> Greeting:
        from jostle.policies.servers.connection import AbsentError, RejectedError

        settings = policy_settings(self.keys, GREETING_TIMEOUT_S, self.port)
        deadline = time.monotonic() + timeout_s
        with closing(open_client(settings)) as client:
            while not (death := self.cause_of_death()):
                try:
                    return client.connect()
                except JostleError as error:
                    if isinstance(error, RejectedError) or time.monotonic() > deadline:
                        cause = "." if isinstance(error, AbsentError) else f": {error}"
                        raise JostleError(
                            f"the server of `serve` didn't answer on port {self.port}{cause}"
                        ) from None
                    if not isinstance(error, AbsentError):
                        deadline = min(deadline, time.monotonic() + MOST_REFUSALS_S)
                time.sleep(POLL_S)
        raise JostleError(death)

    def cause_of_death(self) -> str | None:
        if (code := self._process.poll()) is None:
            return None
        self._copier.join(1)
        how = f"exited with code {code}" if code >= 0 else f"was killed by signal {-code}"
        advice = "" if code else " It must keep running in the foreground."
        words = f" It last printed: {' | '.join(self._last_lines)}" if self._last_lines else ""
        return f"the server of `serve` {how}.{advice}{words}"

    def stop(self) -> None:
        """Stop the server, its process group, and the children that have left that group."""
        family: list[psutil.Process] = []
        if self._process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                leader = psutil.Process(self._process.pid)
                family = [leader, *leader.children(recursive=True)]
        for number in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, number)
            for process in family:
                with suppress(psutil.Error, ProcessLookupError):
                    if os.getpgid(process.pid) != self._process.pid:
                        process.send_signal(number)
            deadline = time.monotonic() + STOP_TIMEOUT_S
            while any(map(is_alive, family)) and time.monotonic() < deadline:
                time.sleep(POLL_S / 5)
        self._process.poll()
        self._guard.dismiss()
        self._copier.join(1)
        self._held.close()


def shell_command(serve: str, port: int) -> str:
    """`{task}` becomes a variable, quoted to suit its place, so the shell never parses a task."""

    def with_variable(match: re.Match[str]) -> str:
        variable = "${JOSTLE_TASK}"
        quoted = {"'": f"'\"{variable}\"'", '"': variable}.get(match[0][0], f'"{variable}"')
        return match[0].replace("{task}", quoted)

    return _QUOTED.sub(with_variable, serve.replace(PORT, str(port)))


def _reserve_port() -> socket.socket:
    """A free TCP port. Holding its UDP namesake keeps other jobs off it while the model loads."""
    while True:
        holder = socket.socket(type=socket.SOCK_DGRAM)
        with socket.socket() as trial, suppress(OSError):
            trial.bind(("127.0.0.1", 0))
            holder.bind(trial.getsockname())
            return holder
        holder.close()


def _write(log: IO[bytes] | None, line: str) -> None:
    if log:
        log.write(f"{line}\n".encode())
        log.flush()
    else:
        print(line, file=sys.stderr, flush=True)
