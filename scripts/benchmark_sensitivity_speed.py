"""Measure the CPU time and memory of `jostle sensitivity --estimator ratio`, start-up included.

The baseline is a process that imports the same libraries and parses the same file.
"""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

from process_cost import cost

from jostle.analysis.sensitivity.synthetic import PROBLEMS

LIMITS = {2000: (5, 2000), 200_000: (60, 2000)}  # Seconds and MB.
BASELINE = """
import json, sys, matplotlib.figure, scipy.linalg, scipy.special
for line in open(sys.argv[1]):
    json.loads(line)
"""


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
