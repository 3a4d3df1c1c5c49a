"""Studies that go wrong on cue, and shards run without Snakemake."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

import psutil

from jostle.plan.loaded import Surroundings
from jostle.plan.outcomes import Outcomes
from jostle.plan.shards import pack
from jostle.plan.taken import taken_file
from jostle.plan.tally import tally
from jostle.run.player import Player
from jostle.run.shard import Supervisor
from jostle.store.store import Store
from support.studies import BIN, Study

POLICY = '''
import os, signal, subprocess, time
from pathlib import Path

from toy_policy import Walk


class Cued(Walk):
    """What it does beyond walking depends on files in the study's folder, not on its identity."""

    def __init__(self, **args):
        super().__init__(**args)
        self.begun = 0
        cores, gpus = map(os.environ.get, ["SLURM_CPUS_PER_TASK", "CUDA_VISIBLE_DEVICES"])
        Path(f"step-{self.label}.log").write_text(f"{cores} cores, GPU {gpus}")
        if Path("helper.cue").exists():
            Path("helper.pid").write_text(str(subprocess.Popen(["sleep", "600"]).pid))
        for cue in sorted(Path().glob("crash-*.cue"))[:1]:
            cue.unlink()
            os.kill(os.getpid(), signal.SIGSEGV)

    def reset(self, seed):
        with open("begun.log", "a") as log:
            print(self.label, seed, os.getpid(), file=log)
        super().reset(seed)
        self.begun += 1
        if self.begun == 3 and (cue := Path(f"hang-{self.label}.cue")).exists():
            cue.rename("hanging")
            time.sleep(600)
'''


class Begun(NamedTuple):
    label: str
    seed: int
    worker: int


def cued(label, **args):
    return {"python": "cued_policy:Cued", "args": {"label": label, **args}}


class CuedStudy(Study):
    def __init__(self, folder, sets=None, **config):
        defaults = {"policies": {"a": cued("a")}, "ignore_files": ["*.cue"]}
        super().__init__(folder, sets, **(defaults | config))
        (self.folder / "cued_policy.py").write_text(POLICY)

    def cue(self, name):
        (self.folder / f"{name}.cue").touch()

    def is_hanging(self):
        return (self.folder / "hanging").exists()

    def begun(self):
        """Every episode that was ever begun here, in order."""
        log = self.folder / "begun.log"
        lines = map(str.split, log.read_text().split("\n")[:-1]) if log.exists() else []
        return [Begun(label, int(seed), int(worker)) for label, seed, worker in lines]

    def helper(self):
        return int((self.folder / "helper.pid").read_text())


def outcomes_of(study, plan, index=None):
    index = Store(study.results).index() if index is None else index
    return Outcomes(index, Surroundings(plan, study.folder, study.results))


def tally_of(study):
    plan = study.draft().plan
    return tally(plan, outcomes_of(study, plan))


def shards_of(study, slots=1, cluster=None):
    plan = study.draft().plan
    return pack(plan, tally(plan, outcomes_of(study, plan)), study.results, slots, cluster)


def supervise(study, shard, time_s=None, resumed=False, is_wanted=lambda: True, threads=1):
    outcomes = partial(outcomes_of, study, shard.plan)
    taken = taken_file(study.results.work / "test", 0)
    supervisor = Supervisor(
        shard, Store(study.results), outcomes, is_wanted, lambda _: None, taken, resumed
    )
    players = [
        {policy: Player(shard.plan, study.folder, study.results) for policy in shard.policies}
        for _ in range(shard.workers(threads) if shard.chooser else 1)
    ]
    return supervisor.run(players, time_s)


def simulate(study):
    """What is missing. Returns each stored episode's row."""
    for shard in shards_of(study):
        supervise(study, shard)
    return stored_rows(study)


def stored_rows(study):
    store = Store(study.results)
    return store.read(store.index()).sort_by("episode").to_pylist()


def wait_until(condition, timeout_s=300, every_s=0.25):
    deadline = time.monotonic() + timeout_s
    while not (found := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {condition}"
        time.sleep(every_s)
    return found


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Run(subprocess.Popen):
    """`jostle run` in a session of its own, as in a terminal."""

    def __init__(self, study, arguments):
        self.folder = str(study.folder.resolve())
        self.log = study.folder.with_name(f"{study.folder.name}.log")
        with self.log.open("w") as log:
            super().__init__(
                # A shell starts a background command with Ctrl-C ignored, and children inherit it.
                # `preexec_fn` would need a fork, which fails once a test has loaded a renderer.
                ["env", "--default-signal=INT", BIN / "jostle", "run", *map(str, arguments)],
                cwd=study.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def printed(self):
        return self.log.read_text()

    def reaches(self, condition, every_s=0.25):
        wait_until(lambda: condition() or self.poll() is not None, every_s=every_s)
        assert self.poll() is None, self.printed()

    def processes(self):
        """Every live process that works in the study's folder, whatever its group or session."""
        here = psutil.process_iter(["cwd"])
        return [
            each.pid for each in here if each.info["cwd"] == self.folder and each.pid != os.getpid()
        ]

    def kill_all(self):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.wait()
        if "slurm" not in self.args:  # A cluster's jobs live on.
            wait_until(lambda: not self.processes())


@contextmanager
def running(study, *arguments):
    run = Run(study, arguments)
    try:
        yield run
    finally:
        run.kill_all()
