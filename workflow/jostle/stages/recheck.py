"""The rule recheck: play a stored episode again, before anything is added to its policy's."""

from contextlib import closing
from pathlib import Path

import pyarrow as pa

from jostle.analysis.phrases import listed
from jostle.errors import JostleError
from jostle.files import read_json
from jostle.plan.plan import Episode
from jostle.plan.shards import Shard
from jostle.run.difference import as_stored, difference
from jostle.run.player import Player
from jostle.stages.notes import AFRESH
from jostle.stages.tables import current_outcomes
from jostle.stages.work import Work
from jostle.store.rows import SCHEMA, Row
from jostle.store.store import Store


def main(output: Path) -> None:
    work = Work(output.parents[1])
    shard = Shard.from_json(read_json(work.order(output.stem)))
    (episode,), store, settings = shard.episodes, Store(work.results), work.settings
    outcomes = current_outcomes(shard.plan, work, store)
    variables: list[str] = []

    def play() -> Row | None:
        """Play it in a new worker. None if that fails, which simulating reports if it matters."""
        slot = settings.jobs[output.stem].slot
        with closing(
            Player(shard.plan, settings.folder, work.results, settings.in_conda, slot=slot)
        ) as player:
            try:
                outcome = player.play(episode)
            except JostleError as error:
                outcome = {"status": "error", "reason": str(error)}
            variables[:] = player.variables
        print(f"Played {episode.id} again: {outcome.get('reason') or outcome['status']}")
        return None if outcome["status"] == "error" else as_stored(outcome)

    if outcomes.is_valid(episode) and (first := play()):
        stored = store.read_all({outcomes.row_key(episode)}, SCHEMA.names).select(SCHEMA.names)
        if (parting := difference(stored.to_pylist()[0], first)) and (second := play()):
            if not difference(first, second):
                raise JostleError(_refusal(episode, parting, variables))
            place = SCHEMA.get_field_index("reproducible")
            store.add_table(stored.set_column(place, "reproducible", pa.array([False])))
    output.touch()


def _refusal(episode: Episode, parting: str, variables: list[str]) -> str:
    read = f" Its code reads {listed(variables)}." if variables else ""
    return (
        f"Policy '{episode.setup.policy}' on scene '{episode.setup.scene}' no longer gives the "
        f"episodes that are stored for it. Episode {episode.id[:12]} came out the same twice now, "
        f"but not as in the store ({parting}). Something has changed that Jostle can't see, such "
        f"as a library, a server's weights, the machine or an environment variable.{read} Undo "
        f"that, or start afresh. {AFRESH} To pool both kinds all the same, set `recheck: false`."
    )
