"""Stopping a run's process, and all that it started, within seconds of a signal."""

import atexit
import os
import signal
import sys
import threading
import time
from contextlib import suppress

import psutil

from jostle.errors import NO_ANSWER

KILL_AFTER_S = 2.5
"""How long the processes of a stopped run have to end by themselves."""
EXIT_AFTER_S = 3.5
POLL_S = 0.05
PARENT = "JOSTLE_PARENT"
"""The variable that gives a stage the process id of the Snakemake that started it."""

is_stopping = threading.Event()
_family: list[psutil.Process] = []
"""The descendants at the time of the signal. Some lose their parent as they stop."""


def stop_on_signals() -> None:
    """Handle Ctrl-C, SIGTERM and SIGHUP with `stop`, unless they are ignored, as under `nohup`."""
    atexit.register(_leave)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number == signal.SIGTERM or signal.getsignal(number) != signal.SIG_IGN:
            with suppress(ValueError):  # Only the main thread may.
                signal.signal(number, stop)


def stop_with_parent() -> None:
    """Stop this stage when the Snakemake that started it is gone, as after `kill -9`."""
    if PARENT not in os.environ:
        return

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(int(os.environ[PARENT]))
            while is_alive(parent):
                time.sleep(5 * POLL_S)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()


def stop(*_: object) -> None:
    """A signal handler: unwind as on Ctrl-C, and end by force whatever takes too long."""
    if is_stopping.is_set():
        return
    is_stopping.set()
    threading.Thread(target=_end_by_force, daemon=True).start()
    _family.extend(psutil.Process().children(recursive=True))
    sys.excepthook = lambda *_: None
    # Workers and servers, in groups of their own, are left to their supervisors. A policy that
    # lost its helper first would be blamed for the exception.
    for process in _family:
        with suppress(OSError, psutil.Error):
            if os.getpgid(process.pid) == os.getpgrp():
                process.terminate()
    raise KeyboardInterrupt


def _end_by_force() -> None:
    time.sleep(KILL_AFTER_S)
    for process in filter(is_alive, _family):
        with suppress(OSError, psutil.Error):
            if os.getpgid(process.pid) == process.pid:
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
    time.sleep(EXIT_AFTER_S - KILL_AFTER_S)
    os._exit(NO_ANSWER)


def _leave() -> None:
    """End a stopped process after its descendants, without Python's slow teardown."""
    if is_stopping.is_set():
        while any(map(is_alive, _family)):
            time.sleep(POLL_S)
        os._exit(NO_ANSWER)


def is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
