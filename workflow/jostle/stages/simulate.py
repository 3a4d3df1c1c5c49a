"""The rule simulate. An episode that ends in an error doesn't fail the job."""

from contextlib import closing
from pathlib import Path

from jostle.errors import JostleError
from jostle.files import read_json
from jostle.plan.shards import Shard
from jostle.run import slurm
from jostle.run.player import Player
from jostle.run.server import Server
from jostle.run.shard import Supervisor
from jostle.stages.progress import Counter
from jostle.stages.work import Work
from jostle.store.store import Store

WINDING_UP_S = 20
"""Kept in hand before a job's time limit."""


def main(output: Path) -> None:
    work, name = Work(output.parents[1]), output.stem
    order = work.order(name)
    shard = Shard.from_json(read_json(order))
    first_slot = work.settings["jobs"][name]["slot"]
    server, in_conda = Server(work.folder), work.settings["in_conda"]
    players = [
        Player(shard.plan, work.folder, work.results, in_conda, slot=slot, server=server)
        for slot in range(first_slot, first_slot + shard.workers)
    ]
    counter = Counter(work.progress(name))
    resumed = counter.path.exists()
    counter.path.touch()
    left_s = slurm.seconds_left() if work.settings["on_slurm"] else None
    supervisor = Supervisor(shard, Store(work.results), order.exists, counter.update, resumed)
    with closing(server):
        in_time = supervisor.run(players, None if left_s is None else left_s - WINDING_UP_S)
    if not in_time:
        _out_of_time(shard, made_progress=bool(supervisor.journal.rows))
    counter.write(shard.count)
    output.touch()


def _out_of_time(shard: Shard, made_progress: bool) -> None:
    job = f"A job of policy '{shard.plan.setups[0].policy}' reached its time limit"
    if not made_progress:
        raise JostleError(
            f"{job} before its first episode ended. Raise `runtime` in the policy's `resources`, "
            "or, if an episode hangs, set `episode_timeout_s` below it."
        )
    slurm.queue_again()
    raise JostleError(f"{job}, and Slurm wouldn't queue it again. Run again for what is missing.")
