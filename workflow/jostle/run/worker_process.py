"""The supervisor's handle on a worker process."""

import json
import os
import select
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

import jostle
from jostle.errors import JostleError
from jostle.plan.launch import python_command
from jostle.plan.plan import PlannedScene

BOOTSTRAP = Path(jostle.__file__).parent / "episode" / "bootstrap.py"
OPEN_TIMEOUT_S = 3600
CLOSE_TIMEOUT_S = 5
# What Snakemake gives a job with one thread. A sum over several threads can round differently.
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LP_NUM_THREADS")


class WorkerLostError(JostleError):
    """The worker crashed, or was killed for taking too long."""


class WorkerProcess:
    """A child process that runs jostle.episode.worker, and the pipes to it."""

    def __init__(
        self, interpreter: str | None, folder: Path, log: IO[bytes] | None = None, slot: int = 0
    ) -> None:
        """Start it in the study's `folder`. It prints to `log` or else to our own output."""
        python = python_command(interpreter, folder)
        self._descendants: set[psutil.Process] = set()
        its_requests, requests = os.pipe()
        answers, its_answers = os.pipe()
        self._requests, self._answers = os.fdopen(requests, "wb"), os.fdopen(answers, "rb")
        try:
            self._process = subprocess.Popen(
                [python, "-u", BOOTSTRAP, str(its_requests), str(its_answers)],
                cwd=folder,
                env=dict.fromkeys(ONE_THREAD, "1")
                | os.environ
                | {"PYTHONHASHSEED": "0", "JOSTLE_WORKER_SLOT": str(slot)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=(its_requests, its_answers),
            )
        except OSError as error:
            raise JostleError(f"can't run '{python}': {error.strerror}.") from error
        finally:
            os.close(its_requests)
            os.close(its_answers)

    def ask(
        self, request: str, arguments: dict[str, Any], timeout_s: float = OPEN_TIMEOUT_S
    ) -> Any:
        """Call a method of jostle.episode.worker.Worker."""
        with suppress(BrokenPipeError):
            self._requests.write(json.dumps([request, arguments]).encode() + b"\n")
            self._requests.flush()
        if not self._answered_within(timeout_s):
            self.kill()
            limit = "`episode_timeout_s`" if request == "play" else f"{timeout_s:g} s to {request}"
            raise WorkerLostError(f"timed out: the worker took longer than {limit}")
        line = self._answers.readline() if self._can_read(0) else b""
        if not line.endswith(b"\n"):
            raise WorkerLostError(f"the worker {self._cause_of_death()}")
        if request.startswith("open"):  # After a crash, nothing else would lead to them.
            self._note_descendants()
        reply = json.loads(line)
        if "error" in reply:
            raise JostleError(reply["error"])
        return reply["answer"]

    def _answered_within(self, timeout_s: float) -> bool:
        """Whether the worker answered or died within this time."""
        # In slices: a process that the worker forked keeps the pipe open after the worker's death.
        while timeout_s > 0:
            if self._can_read(min(timeout_s, 1)) or self._process.poll() is not None:
                return True
            timeout_s -= 1
        return False

    def _can_read(self, timeout_s: float) -> bool:
        return bool(select.select([self._answers], [], [], timeout_s)[0])

    def _cause_of_death(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(CLOSE_TIMEOUT_S)
        self.kill()
        code = self._process.wait()
        if code >= 0:
            return f"exited with code {code}"
        if -code == signal.SIGTERM:
            time.sleep(1)  # If the whole job is being stopped, the episode mustn't be blamed.
        hint = ", perhaps for want of memory" if -code == signal.SIGKILL else ""
        return f"crashed with {signal.Signals(-code).name} ({signal.strsignal(-code)}){hint}"

    def kill(self) -> None:
        """Kill the worker and every process that it started."""
        self._note_descendants()
        self._process.kill()
        for descendant in list(self._descendants):
            with suppress(psutil.NoSuchProcess):
                descendant.kill()

    def _note_descendants(self) -> None:
        if self._process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                self._descendants.update(psutil.Process(self._process.pid).children(recursive=True))

    def close(self) -> None:
        with suppress(JostleError, ValueError):
            self.ask("close", {}, CLOSE_TIMEOUT_S)
        self.kill()
        self._process.wait()
        with suppress(BrokenPipeError):
            self._requests.close()
        self._answers.close()


def scene_interpreter(keys: PlannedScene, in_conda: bool) -> str | None:
    """A scene's Python in a job. With `in_conda`, Snakemake has activated its environment."""
    if in_conda and keys.conda:
        return str(Path(os.environ["CONDA_PREFIX"], "bin", "python"))
    return keys.interpreter
