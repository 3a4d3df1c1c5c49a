"""The rule simulate. An episode that ends in an error doesn't fail the job."""

from pathlib import Path

from jostle.files import read_json
from jostle.plan.shards import Shard
from jostle.run.player import Player
from jostle.run.shard import Supervisor
from jostle.stages.progress import Counter
from jostle.stages.work import Work
from jostle.store.store import Store


def main(output: Path) -> None:
    work, name = Work(output.parents[1]), output.stem
    order = work.order(name)
    shard = Shard.from_json(read_json(order))
    first_slot = work.settings["jobs"][name]["slot"]
    players = [
        Player(shard.plan, work.folder, work.results, work.settings["in_conda"], slot=slot)
        for slot in range(first_slot, first_slot + shard.workers)
    ]
    counter = Counter(work.progress(name))
    Supervisor(shard, Store(work.results), order.exists, counter.update).run(players)
    counter.write(shard.count)
    output.touch()
