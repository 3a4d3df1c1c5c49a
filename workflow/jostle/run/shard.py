"""The supervisor of one shard: it hands out episodes, and keeps what comes back."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import closing
from functools import cache
from typing import NamedTuple

from jostle.errors import JostleError
from jostle.hashing import canonical_json
from jostle.plan.plan import Setup
from jostle.plan.search import searched_episodes
from jostle.plan.shards import Shard
from jostle.plan.timings import Timing, write_timing
from jostle.run.player import Player
from jostle.store.journal import Journal
from jostle.store.rows import Row
from jostle.store.store import Store, Stored


class Pending(NamedTuple):
    id: str
    scenario: str
    seed: int
    attempts: int
    setup: Setup


class Supervisor:
    def __init__(
        self,
        shard: Shard,
        store: Store,
        is_wanted: Callable[[], bool],
        on_progress: Callable[[int], None],
        resumed: bool = False,
    ) -> None:
        """`is_wanted` turns false when a later run has taken over, and planned without this job.

        A `resumed` job has begun before: a cluster has queued it again, or Snakemake retries it.
        """
        self.shard = shard
        self.store = store
        self.is_wanted = is_wanted
        self.on_progress = on_progress
        self.journal = Journal(store.results.journals)
        self.outcomes: dict[str, Stored] = {}
        """What a search goes by."""
        self.done_before = 0
        self.pending = self._searched() if shard.plan.cells else self._listed(resumed)
        self.lock = threading.Lock()
        self.stopped = False
        self.unavailable: str | None = None
        """Why the rest of the shard isn't even tried."""
        self.seconds: list[float] = []
        self._resolved = cache(self._resolve)
        self._identities = {
            setup.task: canonical_json(setup.identity) for setup in shard.plan.setups
        }

    def run(self, players: list[Player], time_s: float | None = None) -> bool:
        """Returns whether it got through the shard within `time_s`."""
        with closing(self.journal), ThreadPoolExecutor(len(players)) as pool:
            futures: list[Future[None]] = []
            try:
                futures += (pool.submit(self._drive, player) for player in players)
                ended, running = wait(futures, time_s, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
            finally:
                self._stop(players, futures)
            self.store.add(self.journal.rows)
            self.journal.path.unlink(missing_ok=True)
        if self.seconds:
            timing = Timing(
                players[0].start_s, sum(self.seconds) / len(self.seconds) / len(players)
            )
            for setup in self.shard.plan.setups:
                write_timing(setup, self.store.results, timing)
        return not running

    def _stop(self, players: list[Player], futures: list[Future[None]]) -> None:
        self.stopped = True
        while wait(futures, 0.05).not_done:  # Again and again: a worker may just be starting.
            for player in players:
                if worker := player.worker:
                    worker.kill()
                player.server.close()

    def _listed(self, resumed: bool) -> Iterator[Pending]:
        (setup,) = self.shard.plan.setups
        stored = self.store.index() if resumed else {}
        for episode in (Pending(*listed, setup) for listed in self.shard.episodes):
            row = stored.get(episode.id)
            if row and (row.status != "error" or row.attempt > episode.attempts):
                self.done_before += 1
            else:
                yield episode

    def _searched(self) -> Iterator[Pending]:
        stored = self.store.index()
        self.outcomes.update((id, row) for id, row in stored.items() if row.status != "error")
        for episode in searched_episodes(self.shard.plan, self.outcomes):
            if episode.id not in self.outcomes:
                attempts = stored[episode.id].attempt if episode.id in stored else 0
                yield Pending(episode.id, episode.scenario, episode.seed, attempts, episode.setup)

    def _drive(self, player: Player) -> None:
        with closing(player):
            while episode := self._next():
                self._keep(episode, self._play(player, episode))

    def _next(self) -> Pending | None:
        with self.lock:
            return None if self.stopped else next(self.pending, None)

    def _play(self, player: Player, episode: Pending) -> Row:
        if self.unavailable:
            return {"status": "error", "reason": self.unavailable}
        began, was_open = time.monotonic(), player.setup is episode.setup
        try:
            outcome = player.play(episode.setup, episode.scenario, episode.seed)
        except JostleError as error:
            self.unavailable = str(error)
            return {"status": "error", "reason": self.unavailable}
        if outcome["status"] != "error":
            self.seconds.append(time.monotonic() - began - (0 if was_open else player.start_s))
        return outcome

    def _keep(self, episode: Pending, outcome: Row) -> None:
        row: Row = outcome | {
            "episode": episode.id,
            "scenario": episode.scenario,
            "base": self.shard.plan.scenarios[episode.scenario].base,
            "seed": episode.seed,
            # Counted for errors alone, so that a valid row doesn't depend on its history.
            "attempt": episode.attempts + 1 if outcome["status"] == "error" else 0,
            "resolved": self._resolved(episode.setup.scene, episode.scenario),
            "setup": self._identities[episode.setup.task],
        }
        with self.lock:
            if self.stopped:
                return
            if not self.is_wanted():
                raise JostleError("A later run has taken over, so this job stops.")
            self.journal.append(row)
            self.outcomes[episode.id] = Stored(row["status"], row.get("success"), row["attempt"])
            self.on_progress(self.done_before + len(self.journal.rows))

    def _resolve(self, scene: str, scenario_id: str) -> str:
        scenario = self.shard.plan.scenarios[scenario_id]
        return canonical_json(
            {
                "scene": self.shard.plan.scenes[scene],
                "task": scenario.task,
                "params": scenario.params,
                "perturbations": scenario.perturbations,
            }
        )
