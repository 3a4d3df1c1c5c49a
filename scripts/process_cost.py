"""What a Python process costs, for the benchmarks that count start-up."""

import os
import subprocess
import sys


def cost(*arguments: object, exits: tuple[int, ...] = (0,)) -> tuple[float, float]:
    """CPU seconds and peak megabytes. Any exit code but those in `exits` ends the benchmark."""
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in exits:
        raise SystemExit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
