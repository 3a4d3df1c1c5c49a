"""CPU time, peak memory and page size of the report, for 5 policies, 50 tasks and 10 conditions."""

import multiprocessing
import sys
import tempfile
from pathlib import Path

from process_cost import cost

BASELINE = "import numpy, pyarrow.compute, matplotlib.figure; pyarrow.array([0])"
EPISODES_PER_SEED = 2_500


def write_run(folder: Path, seeds: int) -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from support.reports import large_run

    large_run(folder, seeds=seeds)


def main() -> None:
    imports, _ = cost("-c", BASELINE)
    print(f"importing NumPy, Arrow and matplotlib: {imports:.2f} s")
    for episodes in (20_000, 100_000, 200_000):
        with tempfile.TemporaryDirectory() as scratch:
            # A child's peak memory starts from its parent's, so this process stays small.
            folder, seeds = Path(scratch), episodes // EPISODES_PER_SEED
            writer = multiprocessing.Process(target=write_run, args=(folder, seeds))
            writer.start()
            writer.join()
            run = (folder / "results" / "latest").resolve()
            seconds, megabytes = cost("-m", "jostle.stages", "report", str(run))
            page = (run / "report.html").stat().st_size / 1e6
            print(
                f"{episodes:7,} episodes: {seconds:4.1f} s ({seconds / imports:.1f} × the imports)",
                f"{megabytes:4.0f} MB of memory, a page of {page:.1f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
