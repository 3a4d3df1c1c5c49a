"""The supervisor's handle on a worker process."""

import json
import os
import select
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from time import monotonic, sleep
from typing import IO, Any

import psutil

import jostle
from jostle.errors import JostleError
from jostle.plan.launch import python_command
from jostle.plan.plan import PlannedScene
from jostle.run.guard import Guard
from jostle.study.config import START_TIMEOUT_S
from jostle.waiting import NOTICES, waiting_for

BOOTSTRAP = Path(jostle.__file__).parent / "episode" / "bootstrap.py"
CLOSE_TIMEOUT_S = 5
SLICE_S = 0.5
# What Snakemake gives a job with one thread. A sum over several threads can round differently.
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LP_NUM_THREADS")


class WorkerLostError(JostleError):
    """The worker crashed, or was killed for taking too long."""


class StartTimeoutError(WorkerLostError):
    """The worker was killed for taking too long to open a scene or a policy."""


class WorkerProcess:
    """A child process that runs jostle.episode.worker, and the pipes to it."""

    def __init__(
        self,
        interpreter: str | None,
        folder: Path,
        log: IO[bytes] | None = None,
        slot: int = 0,
        start_timeout_s: float = START_TIMEOUT_S,
    ) -> None:
        """Start it in the study's `folder`. It prints to `log` or else to our own output."""
        python = python_command(interpreter, folder)
        self.start_timeout_s = start_timeout_s
        self._descendants: set[psutil.Process] = set()
        self._asked = self._answered = 0
        self._received = bytearray()
        its_requests, requests = os.pipe()
        answers, its_answers = os.pipe()
        os.set_blocking(requests, False)
        self._requests, self._answers = os.fdopen(requests, "wb", 0), os.fdopen(answers, "rb", 0)
        try:
            self._process = subprocess.Popen(
                [python, "-u", BOOTSTRAP, str(its_requests), str(its_answers)],
                cwd=folder,
                env=dict.fromkeys(ONE_THREAD, "1")
                | os.environ
                | {"PYTHONHASHSEED": "0", "JOSTLE_WORKER_SLOT": str(slot), NOTICES: ""},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=(its_requests, its_answers),
                # So Ctrl-C misses a policy's helpers, whose death would be blamed on the policy.
                process_group=0,
            )
        except OSError as error:
            raise JostleError(f"can't run '{python}': {error.strerror}.") from error
        finally:
            os.close(its_requests)
            os.close(its_answers)
        self._guard = Guard(self._process.pid)

    def ask(self, request: str, arguments: dict[str, Any], timeout_s: float | None = None) -> Any:
        """Call a method of jostle.episode.worker.Worker. Without `timeout_s`, it is a start."""
        if timeout_s is None:
            reply = self._start(request, arguments)
        elif not (reply := self._exchange(request, arguments, timeout_s)):
            limit = "`episode_timeout_s`" if request == "play" else f"{timeout_s:g} s to {request}"
            raise WorkerLostError(f"timed out: the worker took longer than {limit}")
        if "error" in reply:
            raise JostleError(reply["error"])
        return reply["answer"]

    def _start(self, request: str, arguments: dict[str, Any]) -> dict[str, Any]:
        if request == "open_policy":
            python = arguments["settings"].get("python") or arguments["settings"].get("checkpoint")
            what = f"the policy '{python}' to start" if python else "a policy's server to answer"
        else:
            what = f"task '{arguments['task']}' to open" if "task" in arguments else "the worker"
        limit = f"{self.start_timeout_s:g} s (`start_timeout_s`)"
        with waiting_for(what, limit):
            if not (reply := self._exchange(request, arguments, self.start_timeout_s)):
                raise StartTimeoutError(f"timed out: waited {limit} for {what}")
        self._note_descendants()  # After a crash, nothing would lead to those that left its group.
        return reply

    def _exchange(self, request: str, arguments: dict[str, Any], left_s: float) -> dict[str, Any]:
        """The worker's reply to this very request. It is empty if the time ran out."""
        self._asked += 1
        unsent = json.dumps([self._asked, request, arguments]).encode() + b"\n"
        pipes = select.poll()
        pipes.register(self._answers, select.POLLIN)
        pipes.register(self._requests, select.POLLOUT)
        # In slices, so that the time during which a job is suspended doesn't count.
        while left_s > 0:
            began, had_ended = monotonic(), self._process.poll() is not None
            ready = dict(pipes.poll(1000 * min(left_s, SLICE_S)))
            left_s -= min(monotonic() - began, SLICE_S)
            if self._requests.fileno() in ready and not (unsent := self._send(unsent)):
                pipes.unregister(self._requests)
            if self._answers.fileno() in ready:
                if reply := self._receive():
                    return reply
            elif had_ended:  # A process that it forked keeps the pipe open.
                raise WorkerLostError(f"the worker {self._cause_of_death()}")
        self._note_descendants()
        self._process.send_signal(signal.SIGUSR2)  # It logs where it is stuck, and ends.
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(SLICE_S)
        self.kill()
        return {}

    def _send(self, unsent: bytes) -> bytes:
        """Write what the pipe takes, and return the rest."""
        with suppress(BrokenPipeError):
            return unsent[self._requests.write(unsent) or 0 :]
        return b""

    def _receive(self) -> dict[str, Any] | None:
        """Read what the pipe holds. Returns the reply to the last request, once it is whole."""
        if not (piece := self._answers.read(1 << 16)):
            raise WorkerLostError(f"the worker {self._cause_of_death()}")
        self._received += piece
        if b"\n" not in piece:
            return None
        line, self._received = self._received, bytearray()
        with suppress(ValueError, KeyError, TypeError):
            if (reply := json.loads(line))["number"] == self._asked:
                self._answered = self._asked
                return dict(reply)
        self.kill()
        raise WorkerLostError("the worker's answer wasn't to the request that it was given")

    def _cause_of_death(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(CLOSE_TIMEOUT_S)
        self.kill()
        code = self._process.wait()
        if code >= 0:
            return f"exited with code {code}"
        if -code in (signal.SIGTERM, signal.SIGHUP):
            sleep(1)  # If the whole job is being stopped, the episode mustn't be blamed.
        hint = ", perhaps for want of memory" if -code == signal.SIGKILL else ""
        return f"crashed with {signal.Signals(-code).name} ({signal.strsignal(-code)}){hint}"

    def kill(self) -> None:
        """Kill the worker and every process that it started."""
        self._note_descendants()
        self._process.kill()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        for descendant in list(self._descendants):
            with suppress(psutil.Error):
                descendant.kill()

    def _note_descendants(self) -> None:
        if self._process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                self._descendants.update(psutil.Process(self._process.pid).children(recursive=True))

    def close(self) -> None:
        if self._answers.closed:
            return
        try:
            if self._answered == self._asked:  # Else it is busy, hung or dead.
                with suppress(JostleError):
                    self.ask("close", {}, CLOSE_TIMEOUT_S)
        finally:
            self.kill()
            self._guard.dismiss()
            self._requests.close()
            self._answers.close()
            with suppress(subprocess.TimeoutExpired):  # A GPU's driver can outlast SIGKILL.
                self._process.wait(CLOSE_TIMEOUT_S)


def scene_interpreter(keys: PlannedScene, in_conda: bool) -> str | None:
    """A scene's Python in a job. With `in_conda`, Snakemake has activated its environment."""
    if in_conda and keys.conda:
        return str(Path(os.environ["CONDA_PREFIX"], "bin", "python"))
    return keys.interpreter
