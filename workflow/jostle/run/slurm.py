"""What Jostle asks of Slurm itself. Submitting and watching jobs is the executor plugin's work."""

import os
import re
import subprocess
import time
from collections.abc import Collection
from pathlib import Path

from jostle.errors import JostleError

ANSWER_TIMEOUT_S = 60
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


def cancel_named(name: str) -> None:
    _ask("scancel", f"--user={os.getuid()}", f"--name={name}")


def cancel_jobs(folder: Path, marks: Collection[str]) -> int:
    """Those of this user, in `folder`, with one of `marks` in their comments. Returns how many."""
    queue = _ask("squeue", "--noheader", f"--user={os.getuid()}", "--format=%i|%k|%Z") or ""
    jobs = [line.split("|", 2) for line in queue.splitlines() if line.endswith(f"|{folder}")]
    ids = [id for id, comment, _ in jobs if any(mark in comment for mark in marks)]
    return len(ids) if ids and _ask("scancel", *ids) is not None else 0
