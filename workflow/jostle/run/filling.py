"""Adding the readings that a stored episode lacks, from a replay of its actions."""

import json
import threading
from base64 import b64encode
from collections.abc import Iterable

from jostle.episode.readings import UNREPLAYED, Readings
from jostle.errors import JostleError
from jostle.plan.outcomes import Outcomes
from jostle.plan.plan import Episode
from jostle.run.player import Player
from jostle.run.replay import describe_parting, parted_at
from jostle.run.worker_process import WorkerLostError
from jostle.store.rows import BINARY, SCHEMA, Row, by_key
from jostle.store.store import Store


class Filler:
    """Makes the rows that replace stored ones: the same episodes, with more readings."""

    def __init__(self, store: Store, outcomes: Outcomes, expected: Iterable[Episode]) -> None:
        """`expected` are the episodes that it may be given, whose rows are read in one pass."""
        self.store, self.outcomes, self._expected = store, outcomes, expected
        self._rows: dict[str, Row] = {}
        self._reading = threading.Lock()
        self._unopened: dict[tuple[str, str], str] = {}
        """Why a scene's task can't be opened, so that it isn't tried for each episode."""

    def fill(self, player: Player, episode: Episode) -> Row | None:
        """The episode's new row, as a journal takes it. None if nothing can be added."""
        row = self._stored(episode)
        old: Readings = json.loads(row["readings"] or "{}")
        try:
            new = self._replay(player, episode, row) | old
            new.pop(UNREPLAYED, None)
        except JostleError as error:
            new = old | {UNREPLAYED: str(error)}
        if new.keys() == old.keys():
            return None
        binary = {name: b64encode(row[name]).decode() for name in BINARY}
        own = {name: row[name] for name in SCHEMA.names}
        return own | binary | {"readings": json.dumps(new, sort_keys=True)}

    def _stored(self, episode: Episode) -> Row:
        outcomes, key = self.outcomes, self.outcomes.row_key(episode)
        with self._reading:
            if key not in self._rows:
                keys = {outcomes.row_key(each) for each in self._expected if outcomes.lacks(each)}
                self._expected = ()
                self._rows |= by_key(self.store.read_all({key, *keys}, SCHEMA.names))
            return self._rows.pop(key)

    def _replay(self, player: Player, episode: Episode, row: Row) -> Readings:
        task = episode.setup.scene, episode.setup.task
        if task not in self._unopened:
            try:
                player.open_without_policy(episode.setup)
            except JostleError as error:
                self._unopened[task] = f"its scene can't be opened for a replay: {error}"
        if task in self._unopened:
            raise JostleError(self._unopened[task])
        try:
            answer = player.measure(episode, row["actions"])
        except WorkerLostError as error:
            raise JostleError(f"its replay failed: {error}") from error
        if (step := parted_at(row, answer)) is not None or answer["readings"] is None:
            raise JostleError(describe_parting(step or 0, answer["reason"]))
        return dict(answer["readings"])
