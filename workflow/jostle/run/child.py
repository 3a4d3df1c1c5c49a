"""The life and death of a process that a supervisor starts: a worker, or a policy's host."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from time import sleep
from typing import IO

import psutil

import jostle
from jostle.errors import JostleError
from jostle.run.guard import Guard
from jostle.waiting import NOTICES

BOOTSTRAP = Path(jostle.__file__).parent / "episode" / "bootstrap.py"
CLOSE_TIMEOUT_S = 5
LAST_WORDS_S = 0.5
# What Snakemake gives a job with one thread. A sum over several threads can round differently.
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LP_NUM_THREADS")
# Without huge pages, page faults take two thirds of the time to build a model with large textures.
DEFAULTS = dict.fromkeys(ONE_THREAD, "1") | {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


class Child:
    def __init__(
        self,
        python: str,
        module: str,
        fds: Sequence[int],
        folder: Path,
        log: IO[bytes] | None,
        slot: int,
    ) -> None:
        """Call `serve(*fds)` of a module in jostle.episode, from the study's `folder`."""
        self._descendants: set[psutil.Process] = set()
        try:
            self._process = subprocess.Popen(
                [python, "-u", BOOTSTRAP, module, *map(str, fds)],
                cwd=folder,
                env=DEFAULTS
                | os.environ
                | {"PYTHONHASHSEED": "0", "JOSTLE_WORKER_SLOT": str(slot), NOTICES: ""},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=fds,
                # So Ctrl-C misses a policy's helpers, whose death would be blamed on the policy.
                process_group=0,
            )
        except OSError as error:
            raise JostleError(f"can't run '{python}': {error.strerror}.") from error
        self._guard = Guard(self._process.pid)

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def interrupt(self) -> None:
        """Have it log where it is stuck, and then kill it."""
        self.note_descendants()
        self._process.send_signal(signal.SIGUSR2)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(LAST_WORDS_S)
        self.kill()

    def cause_of_death(self) -> str:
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
        """Kill it, and every process that it started."""
        self.note_descendants()
        self._process.kill()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        for descendant in list(self._descendants):
            with suppress(psutil.Error):
                descendant.kill()

    def note_descendants(self) -> None:
        """Remember its processes. After a crash, nothing leads to those that left its group."""
        if not self.has_ended:
            with suppress(psutil.NoSuchProcess):
                self._descendants.update(psutil.Process(self._process.pid).children(recursive=True))

    def close(self) -> None:
        self.kill()
        self._guard.dismiss()
        with suppress(subprocess.TimeoutExpired):  # A GPU's driver can outlast SIGKILL.
            self._process.wait(CLOSE_TIMEOUT_S)
