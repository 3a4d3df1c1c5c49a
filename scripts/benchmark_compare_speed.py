"""CPU time and peak memory of `jostle compare` and `jostle curves`, start-up included."""

import argparse
import hashlib
import multiprocessing
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from process_cost import cost

BASELINE = "import numpy, pyarrow.compute, pyarrow.parquet; pyarrow.array([0])"


def write_results(episodes: int, folder: Path) -> None:
    """Two policies on 130 tasks, with 5 seeds, clean and at 4 levels: as runs, and as a CSV."""
    policy, level, seed, base = np.indices((2, 5, 5, episodes // 50)).reshape(4, -1)
    hashes = pa.array([hashlib.sha256(b"%d" % number).hexdigest() for number in range(episodes)])
    conditions = ["clean", *(f"push/impulse={number}" for number in range(1, 5))]
    table = {
        "policy": pa.array(["current", "candidate"]).take(policy),
        "task": pa.array(base % 130).cast(pa.string()),
        "scenario": base,
        "seed": seed,
        "condition": pa.array(conditions).take(level),
        "level": pa.array(level, mask=level == 0),
        "success": np.random.default_rng(0).random(episodes) < 0.9 - 0.2 * level,
        "status": pa.array(["ok", "error"]).take((np.arange(episodes) % 997 == 0).astype(int)),
    }
    pyarrow.csv.write_csv(pa.table(table), folder / "table.csv")
    table |= {"episode": hashes, "base": hashes.take(base), "scene_files": hashes.take(0 * base)}
    table["scenario"] = hashes.take(base + level * (episodes // 50))
    for name, text in (("set", "push"), ("axis", "impulse"), ("simulator", "mujoco 3.9.0")):
        table[name] = pa.repeat(text, episodes)
    pyarrow.parquet.write_table(pa.table(table), folder / "episodes.parquet")
    steps, roughness, force, progress, total = np.random.default_rng(1).random((5, episodes))
    table |= {"steps": (30 + 100 * steps).round(), "roughness": roughness, "return": total}
    table |= {"collision_force": 50 * force, "progress": (3 * progress).round() / 3}
    table["ends_at_success"] = np.ones(episodes, bool)
    pyarrow.parquet.write_table(pa.table(table), folder / "measures.parquet")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("episodes", type=int, nargs="*", default=[20_000, 200_000, 1_000_000])
    sizes = parser.parse_args().episodes
    imports, _ = cost("-c", BASELINE)
    print(f"importing NumPy and Arrow: {imports:.2f} s")
    for episodes in sizes:
        with tempfile.TemporaryDirectory() as folder:
            # A child's peak memory starts from its parent's, so this process stays small.
            writer = multiprocessing.Process(target=write_results, args=(episodes, Path(folder)))
            writer.start()
            writer.join()
            for command, file, *rest in (
                ("compare", "episodes.parquet", "--baseline", "current"),
                ("compare", "measures.parquet", "--baseline", "current"),
                ("compare", "table.csv", "--baseline", "current"),
                ("curves", "episodes.parquet"),
            ):
                arguments = ["-m", "jostle", command, f"{folder}/{file}", *rest]
                seconds, megabytes = cost(*arguments, exits=(0, 1))  # 1 is a regression.
                print(
                    f"{episodes:9,} {command:7} {file:16} {seconds:5.1f} s "
                    f"({seconds / imports:4.1f} × the imports) {megabytes:5.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main()
