"""The rule simulate. An episode that ends in an error doesn't fail the job."""

import os
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from jostle.errors import JostleError
from jostle.files import read_json
from jostle.plan.shards import Shard
from jostle.plan.taken import taken_file
from jostle.run import slurm
from jostle.run.player import Player
from jostle.run.server import Server
from jostle.run.shard import Supervisor
from jostle.stages.progress import Counter
from jostle.stages.tables import current_outcomes
from jostle.stages.work import Work
from jostle.store.store import Store

WINDING_UP_S = 20
"""How long before its time limit a job stops simulating."""


def main(output: Path) -> None:
    work, name = Work(output.parents[1]), output.stem
    order, settings = work.order(name), work.settings
    shard = Shard.from_json(read_json(order))
    threads = int(os.environ["JOSTLE_THREADS"])
    counter = Counter(work.progress(name))
    resumed = counter.path.exists()
    counter.path.touch()
    left_s = slurm.seconds_left() if settings.on_slurm else None
    taken = taken_file(work.root, shard.chooser_number or 0)
    store = Store(work.results)
    outcomes = partial(current_outcomes, shard.plan, work, store)
    supervisor = Supervisor(shard, store, outcomes, order.exists, counter.update, taken, resumed)
    with ExitStack() as stack:
        servers = {p: stack.enter_context(closing(Server(settings.folder))) for p in shard.policies}
        new_player = partial(Player, shard.plan, settings.folder, work.results, settings.in_conda)
        first = settings.jobs[name].slot
        players = [
            {policy: new_player(slot=slot, server=server) for policy, server in servers.items()}
            for slot in range(first, first + shard.workers(threads))
        ]
        in_time = supervisor.run(players, None if left_s is None else left_s - WINDING_UP_S)
    if not in_time:
        _out_of_time(shard, made_progress=bool(supervisor.journal.count))
    counter.finish(supervisor.done_before + supervisor.journal.count)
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
