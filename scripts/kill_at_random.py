"""Stop a run again and again, and check that it loses no finished episode and leaves no process.

Each round starts `jostle run` or `snakemake`, waits for a random moment, and sends a random
signal to the main process, its whole group, or first to a job or a worker.
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import psutil

from jostle import BUNDLED
from jostle.archive.verify import verify
from jostle.store.layout import Results
from jostle.store.store import Store

BIN = Path(sys.executable).parent
LIMIT_S = 5
PATIENCE_S = 600
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL)
VICTIMS = ("main", "main", "group", "group", "job", "worker")
MOMENTS = {
    "starting": (None, 25),
    "taking over": (".lock", 20),
    "probing": ("work/*/logs/probe-*", 10),
    "starting a shard": ("store/journals/*", 10),
    "simulating": ("../begun.log", 25),
    "sealing a journal": ("store/episodes/*", 5),
    "aggregating": ("work/*/logs/aggregate*", 3),
    "reporting": ("work/*/logs/report*", 2),
}
"""For each part of a run: the file under results/ that it writes first, and its share of rounds."""
EPISODES_A_ROUND = 30

CONFIG = """
scenes: {{rail: {{backend: "rail:Rail", tasks: [slide]}}}}
policies: {{slider: {{python: "rail:Slider", on_error: fail}}}}
seeds: {seeds}
shard_episodes: 1000
"""
CODE = '''
import os, subprocess, time

import numpy as np

from jostle.scenes import Outcome, Scene


class Rail(Scene):
    action_size, step_limit = 1, 5

    def reset(self, start):
        self.place = np.random.default_rng(start.seed).random(1)
        self.number = start.number

    def observe(self):
        return {"states": self.place.copy(), "number": np.array([self.number])}

    def step(self, action):
        self.place = self.place + action
        return Outcome(success=bool(self.place[0] > 1))

    def state(self):
        return self.place


class Slider:
    """It always succeeds, unless a signal has reached its helper before itself."""

    def __init__(self):
        self.helper = subprocess.Popen(["sleep", "3600"])

    def reset(self, seed):
        self.has_begun = False
        time.sleep(0.01)

    def act(self, observation):
        if not self.has_begun:
            self.has_begun = True
            with open("begun.log", "a") as log:
                print(os.getpid(), observation["number"][0], file=log)
        assert self.helper.poll() is None
        return [0.5]
'''


class Trial:
    """One study, and the rounds that are played on it."""

    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self.rng = folder, random.Random(seed)
        self.results = Results(folder / "results")
        self.valid: set[str] = set()
        self.seeds = 0
        shutil.copy(BUNDLED / "Snakefile", folder)
        shutil.copytree(BUNDLED / "profiles", folder / "profiles")
        (folder / "scenarios.yaml").write_text("scenario_sets: [{id: plain, scene: rail}]")
        (folder / "rail.py").write_text(CODE)

    def start(self, *command: str) -> subprocess.Popen[bytes]:
        (self.folder / "config.yaml").write_text(CONFIG.format(seeds=self.seeds))
        (self.folder / "begun.log").unlink(missing_ok=True)
        with (self.folder / "run.log").open("w") as log:
            return subprocess.Popen(
                [BIN / command[0], *command[1:], "--cores=1"],
                cwd=self.folder,
                stdout=log,
                stderr=log,
                process_group=0,
                # A shell starts a background command with Ctrl-C ignored, and children inherit it.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    def play(self) -> tuple[str, float]:
        """One round. Returns its moment, and how long the last process outlived the signal."""
        (moment,) = self.rng.choices([*MOMENTS], [share for _, share in MOMENTS.values()])
        number, victim = self.rng.choice(SIGNALS), self.rng.choice(VICTIMS)
        command = self.rng.choice([("jostle", "run"), ("snakemake",)])
        delay_s = self.rng.uniform(0, 2 if moment == "starting" else 0.2)
        if moment == "probing":
            shutil.rmtree(self.results.cache / "probes", ignore_errors=True)
        self.seeds = max(self.seeds, len(self.valid) + EPISODES_A_ROUND)
        run = self.start(*command)
        self._reach(MOMENTS[moment][0], run)
        time.sleep(delay_s)
        if part := {"job": "jostle.stages", "worker": "bootstrap.py"}.get(victim):
            for process in self._processes():
                with suppress(psutil.NoSuchProcess):
                    if part in " ".join(process.cmdline()):
                        process.send_signal(number)
            time.sleep(delay_s / 4)
        sent = time.monotonic()
        (os.killpg if victim == "group" else os.kill)(run.pid, number)
        while (left := self._processes()) and time.monotonic() < sent + 6 * LIMIT_S:
            time.sleep(0.05)
        outlived_s = time.monotonic() - sent
        what = f"{number.name} to the {victim} of `{command[0]}` while {moment}"
        assert not left, f"{what} left {[process.cmdline() for process in left]}"
        run.wait()
        self.check(what)
        return moment, outlived_s

    def _reach(self, pattern: str | None, run: subprocess.Popen[bytes]) -> None:
        began = time.time()
        while pattern:
            with suppress(FileNotFoundError):  # The run deletes what the run before left.
                if any(path.stat().st_mtime > began for path in self.results.root.glob(pattern)):
                    return
            assert run.poll() is None, (self.folder / "run.log").read_text()
            assert time.time() < began + PATIENCE_S, f"the run never wrote {pattern}"
            time.sleep(0.03)

    def _processes(self) -> list[psutil.Process]:
        """Every live process that works in the study's folder, whatever its group or session."""
        return [p for p in psutil.process_iter(["cwd"]) if p.info["cwd"] == str(self.folder)]

    def check(self, what: str) -> None:
        store = Store(self.results)
        rows = store.read(store.index(), ["seed"]).to_pylist()
        valid = [row for row in rows if row["status"] == "ok"]
        assert not store.damage, f"{what} damaged {store.damage}"
        assert all(row["success"] for row in valid), f"{what} was blamed on the policy"
        before, self.valid = self.valid, {row["episode"] for row in valid}
        assert before <= self.valid, f"{what} lost episodes of earlier runs"
        log = self.folder / "begun.log"
        begun = [line.split() for line in log.read_text().split("\n")[:-1]] if log.exists() else []
        # An episode has surely finished if its worker went on to another.
        finished = {int(a[1]) for a, b in pairwise(begun) if a[0] == b[0]}
        stored = {row["seed"] for row in valid}
        assert finished <= stored, f"{what} lost the finished episodes {finished - stored}"

    def finish(self) -> None:
        """Let one run end, which must leave a whole and sound study."""
        assert self.start("jostle", "run").wait() == 0, (self.folder / "run.log").read_text()
        self.check("the last run")
        assert len(self.valid) == self.seeds
        assert not verify(self.results).mismatches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        trial, rounds = Trial(Path(folder).resolve(), arguments.seed), []
        for number in range(arguments.rounds):
            rounds.append(trial.play())
            print(f"{number + 1}: {rounds[-1][0]}, {rounds[-1][1]:.1f} s", flush=True)
        trial.finish()
    moments, times = Counter(moment for moment, _ in rounds), sorted(s for _, s in rounds)
    print(f"{len(rounds)} rounds lost no episode of {trial.seeds} and left no process: {moments}")
    print(
        f"The last process ended {times[len(times) // 2]:.1f} s after the signal (median), at most "
        f"{times[-1]:.1f} s; {sum(s > LIMIT_S for s in times)} rounds took over {LIMIT_S} s."
    )


if __name__ == "__main__":
    main()
