"""What the workflow itself costs, as ratios of wall time. Run it on an idle machine.

python scripts/benchmark_workflow.py [small] [hunt] [overhead] [scale] [cores] [memory]
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil
import pyarrow.parquet as pq

from jostle.plan.make import make_plan
from jostle.run.player import Player
from jostle.store.layout import Results
from jostle.study.study import read_study

BIN = Path(sys.executable).parent
TRIVIAL = """
import gymnasium, numpy as np

class Coin(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,), np.float64)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.state = self.np_random.random(1)
        return self.state, {}

    def step(self, action):
        return self.state, 0.0, True, False, {"is_success": self.state[0] < 0.9}

class Idle:
    def act(self, observation):
        return [0]

gymnasium.register("Coin-v0", Coin)
"""
COIN = "{backend: gymnasium, tasks: ['trivial:Coin-v0'], max_steps: 1}", "trivial:Idle"
LIFT = "{backend: robosuite, tasks: [Lift], max_steps: 80}", "jostle.policies.lift:StatePolicy"


def study(parent: Path, kind: tuple[str, str], seeds: int) -> Path:
    folder = Path(tempfile.mkdtemp(dir=parent))
    (folder / "trivial.py").write_text(TRIVIAL)
    (folder / "config.yaml").write_text(
        f"scenes: {{s: {kind[0]}}}\npolicies: {{p: {{python: '{kind[1]}'}}}}\nseeds: {seeds}\n"
    )
    (folder / "scenarios.yaml").write_text("scenario_sets: [{id: plain, scene: s}]\n")
    return folder


def run(folder: Path, *command: str) -> tuple[float, float]:
    """Seconds, and the gigabytes of its largest process."""
    began = time.monotonic()
    with (folder / "output.log").open("w") as log:
        process = subprocess.Popen(
            [BIN / command[0], *command[1:]], cwd=folder, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, (folder / "output.log").read_text()
    return time.monotonic() - began, usage.ru_maxrss / 2**20


def jostle(folder: Path, cores: int = 2) -> tuple[float, float]:
    return run(folder, "jostle", "run", f"--cores={cores}")


def row(work: str, seconds: float, baseline: str, baseline_s: float) -> None:
    print(
        f"| {work}: {seconds:.1f} s | {baseline}: {baseline_s:.1f} s | {seconds / baseline_s:.2f} |"
    )


def one_rule_s(parent: Path) -> float:
    (parent / "Snakefile").write_text("rule one:\n    output: 'one'\n    shell: 'touch one'\n")
    return min(run(parent, "snakemake", "--cores=2", "--forceall")[0] for _ in range(3))


def small(parent: Path) -> None:
    """Two policies, clean and at three levels, so that the report has its figures."""
    seconds = []
    for _ in range(3):
        folder = study(parent, COIN, 5)
        config = (folder / "config.yaml").read_text()
        other = "baseline: p\npolicies: {q: {python: 'trivial:Idle', version: '2'}, "
        (folder / "config.yaml").write_text(config.replace("policies: {", other))
        noise = "{type: action_noise, args: {std: {sweep: [0.1, 0.2, 0.4]}}}"
        sets = f"scenario_sets: [{{id: noise, scene: s, perturbations: [{noise}]}}]\n"
        (folder / "scenarios.yaml").write_text(sets)
        seconds.append(jostle(folder)[0])
    row("a first run of 40 short episodes", min(seconds), "a one-rule workflow", one_rule_s(parent))


def hunt(parent: Path) -> None:
    hunted = study(parent, LIFT, 1)
    seconds, _ = run(hunted, "jostle", "hunt", "--episodes=300", "--cores=2")
    steps = pq.read_table(hunted / "results/hunt/episodes.parquet")["steps"].to_pylist()
    plain = study(parent, LIFT, len(steps) // 5)
    # A sweep that loses about as many episodes, since a failure takes more steps than a success.
    delays = "{type: delay_action, args: {steps: {sweep: [1, 2, 3, 4]}}}"
    sets = f"scenario_sets: [{{id: late, scene: s, perturbations: [{delays}]}}]\n"
    (plain / "scenarios.yaml").write_text(sets)
    row(f"a hunt of {len(steps)} episodes on Lift", seconds, "a sweep of as many", jostle(plain)[0])
    theirs = pq.read_table(plain / "results/latest/episodes.parquet")["steps"].to_pylist()
    print(f"They took {sum(filter(None, steps)):,} and {sum(theirs):,} steps.")


def overhead(parent: Path) -> None:
    start_s = one_rule_s(parent)
    folder = study(parent, COIN, 20_000)
    row("20,000 episodes, none stored", jostle(folder)[0], "a one-rule workflow", start_s)
    row("the same, all stored", min(jostle(folder)[0] for _ in range(3)), "the same", start_s)
    help_s = min(run(parent, "jostle", "--help")[0] for _ in range(3))
    print(f"`jostle --help` takes {help_s:.2f} s.")


def scale(parent: Path) -> None:
    small_s, _ = jostle(study(parent, COIN, 20_000))
    large_s, gigabytes = jostle(folder := study(parent, COIN, 200_000))
    row("200,000 episodes", large_s, "20,000", small_s)
    files = sum(path.is_file() for path in folder.rglob("*"))
    print(f"The largest process took {gigabytes:.2f} GB, and the study has {files} files.")


def cores(parent: Path) -> None:
    seconds = [jostle(study(parent, LIFT, 1500), count)[0] for count in (1, 2)]
    row("1,500 episodes of Lift on 1 core", seconds[0], "on 2", seconds[1])


def memory(parent: Path) -> None:
    folder = study(parent, LIFT, 2000)
    results = Results(folder / "results")
    plan = make_plan(read_study(folder / "config.yaml"), results).plan
    megabytes = {}
    with (
        (folder / "log").open("wb") as log,
        closing(Player(plan, folder, results, log=log)) as player,
    ):
        for count, episode in enumerate(plan.fixed_episodes(), 1):
            assert player.play(episode)["status"] == "ok"
            if count in (100, 2000):
                (worker,) = psutil.Process().children()
                megabytes[count] = worker.memory_info().rss / 2**20
    print(
        f"A worker on Lift: {megabytes[100]:.0f} MB after 100, {megabytes[2000]:.0f} after 2,000."
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (small, hunt, overhead, scale, cores, memory)}
    scratch = Path(tempfile.mkdtemp())
    for name in sys.argv[1:] or parts:
        parts[name](scratch)
    shutil.rmtree(scratch)
