"""Measure the CPU time and memory of `jostle sensitivity --estimator ratio`, start-up included.

The baseline is a process that imports the same libraries and parses the same file.
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from jostle.analysis.sensitivity.synthetic import PROBLEMS

LIMITS = {2000: (5, 2000), 200_000: (60, 2000)}  # Seconds and MB.
BASELINE = """
import json, sys, matplotlib.figure, scipy.linalg, scipy.special
for line in open(sys.argv[1]):
    json.loads(line)
"""


def cost(*arguments: object) -> tuple[float, float]:
    """The seconds of CPU and the peak MB of a Python process."""
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> int:
    mixed, missed = PROBLEMS["mixed"], False
    print("| episodes | factors | CPU s | × baseline | peak MB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        source, figure = Path(folder, "episodes.jsonl"), Path(folder, "figure.png")
        for episodes, (most_seconds, most_memory) in LIMITS.items():
            for idle in (0, 15):
                ranges = dict(mixed.ranges) | {f"idle{i}": (0, 1) for i in range(idle)}
                rows = replace(mixed, ranges=ranges).rows(episodes, seed=0)
                with source.open("w") as lines:
                    lines.writelines(json.dumps(row) + "\n" for _, row in rows)
                baseline, _ = cost("-c", BASELINE, source)
                flags = ["--episode_results", source, "--output", figure, "--estimator", "ratio"]
                seconds, memory = cost("-m", "jostle", "sensitivity", *flags)
                missed |= seconds > most_seconds or memory > most_memory
                print(
                    f"| {episodes:,} | {5 + idle} | {seconds:.1f} | {seconds / baseline:.1f} "
                    f"| {memory:,.0f} |",
                    flush=True,
                )
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
