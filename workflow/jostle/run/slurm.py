"""What Jostle asks of Slurm itself. Submitting and watching jobs is the executor plugin's work."""

import os
import re
import subprocess
import time
from collections.abc import Collection
from pathlib import Path

from jostle.errors import JostleError
from jostle.waiting import notify

ANSWER_TIMEOUT_S = 60
MOST_SILENCE_S = 3600
ENDED = {
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY"),
    *("PREEMPTED", "SPECIAL_EXIT", "TIMEOUT", "VANISHED"),
}
"""Slurm's final states, and ours for a job that it no longer lists."""
STUCK = re.compile(r"[Hh]eld|Partition(Config|\w+Limit)|BadConstraints|Invalid|PerJob")
"""The reasons for pending that no wait will end."""
# Snakemake quotes a path for a job with Python's repr(), and Slurm expands a % in a log's path.
UNQUOTABLE = re.compile(r"""[\\%\x00-\x1f]|'.*["$`]|["$`].*'""")


def _ask(*command: str) -> str | None:
    """None if Slurm refuses, doesn't answer, or isn't on this machine."""
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=ANSWER_TIMEOUT_S
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout


def check_folder(folder: Path) -> None:
    if UNQUOTABLE.search(str(folder)):
        raise JostleError(
            f"Snakemake can't pass the path {folder} to a Slurm job. Rename it so that it has no "
            'backslash or %, and no apostrophe together with any of " $ `.'
        )


def seconds_left() -> float | None:
    """Until this job's time limit, whoever set it. None if it has none."""
    left = _ask("squeue", "--noheader", "--format=%L", f"--jobs={os.environ['SLURM_JOB_ID']}")
    if not (match := re.match(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)", left or "")):
        return None
    days, hours, minutes, seconds = (int(number or 0) for number in match.groups())
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def queue_again() -> None:
    """Slurm ends this job, and later starts it anew. Returns only if it refuses to."""
    if _ask("scontrol", "requeue", os.environ["SLURM_JOB_ID"]) is not None:
        time.sleep(ANSWER_TIMEOUT_S)


class Queue:
    """A run's jobs as squeue lists them. They all have the same name."""

    def __init__(self) -> None:
        self._seemed_ended: set[str] = set()
        self._silent_since: float | None = None

    def last_states(self, name: str, ids: Collection[str], on_all_clusters: bool) -> dict[str, str]:
        """The last state of each job among `ids` that Slurm will never run again.

        It must seem so twice in a row, since a job passes through such a state as it is requeued.
        """
        if not ids:
            return {}
        options = ["--noheader", "--all", "--array", "--states=all", "--format=%i|%T|%r"]
        listed = _ask("squeue", *options, "--name", name, *["--clusters=all"] * on_all_clusters)
        if listed is None:
            return self._given_up(ids)
        self._silent_since = None
        states = dict.fromkeys(ids, "VANISHED")
        for id, state, reason, *_ in (f"{line}||".split("|") for line in listed.splitlines()):
            if id in states:
                states[id] = state
                if STUCK.search(reason):
                    notify(f"Slurm won't start job {id} ({reason}). Mend that, or `scancel {id}`.")
        before = self._seemed_ended
        self._seemed_ended = {id for id, state in states.items() if state in ENDED}
        return {id: states[id] for id in before & self._seemed_ended}

    def _given_up(self, ids: Collection[str]) -> dict[str, str]:
        if self._silent_since is None:
            self._silent_since = time.monotonic()
            notify(f"Slurm doesn't answer. The run waits up to {MOST_SILENCE_S // 60} min for it.")
        is_over = time.monotonic() - self._silent_since > MOST_SILENCE_S
        return dict.fromkeys(ids, "UNREACHABLE") if is_over else {}


def cancel_named(name: str) -> None:
    _ask("scancel", f"--user={os.getuid()}", f"--name={name}")


def cancel_jobs(folder: Path, marks: Collection[str]) -> int:
    """Those of this user, in `folder`, with one of `marks` in their comments. Returns how many."""
    queue = _ask("squeue", "--noheader", f"--user={os.getuid()}", "--format=%i|%k|%Z") or ""
    jobs = [line.split("|", 2) for line in queue.splitlines() if line.endswith(f"|{folder}")]
    ids = [id for id, comment, _ in jobs if any(mark in comment for mark in marks)]
    return len(ids) if ids and _ask("scancel", *ids) is not None else 0
