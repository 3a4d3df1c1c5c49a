"""The supervisor of one shard: it hands out episodes, and keeps what comes back."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from itertools import groupby
from pathlib import Path

from jostle.episode.pace import Pace
from jostle.errors import JostleError
from jostle.hashing import canonical_json
from jostle.plan.chooser import Chooser
from jostle.plan.outcomes import Outcomes
from jostle.plan.plan import Episode
from jostle.plan.servers import serves_each_task
from jostle.plan.shards import Shard
from jostle.plan.taken import TakenLog
from jostle.plan.timings import add_timing
from jostle.run.difference import as_stored, difference
from jostle.run.filling import Filler
from jostle.run.player import Player
from jostle.store.journal import Journal
from jostle.store.rows import Row
from jostle.store.store import Store, Stored

Players = dict[str, Player]
"""One thread's player for each of a shard's policies."""


class Supervisor:
    """Works through a shard a batch at a time. A shard without a chooser is one batch."""

    def __init__(
        self,
        shard: Shard,
        store: Store,
        read_outcomes: Callable[[], Outcomes],
        is_wanted: Callable[[], bool],
        on_progress: Callable[[int], None],
        taken: Path,
        resumed: bool = False,
    ) -> None:
        """`is_wanted` turns false when a later run has taken over, and planned without this job.

        A chooser's episodes are recorded in the file `taken`.
        A `resumed` job has begun before: a cluster has queued it again, or Snakemake retries it.
        """
        self.shard = shard
        self.store = store
        self.is_wanted = is_wanted
        self.on_progress = on_progress
        self.journal = Journal(store.results.journals)
        self.outcomes = read_outcomes() if shard.chooser or shard.replays or resumed else None
        """Finished episodes, from which a chooser picks its next batch."""
        chosen = (e for cell in shard.plan.cells for e in shard.plan.episodes_of(cell))
        expected = chosen if shard.chooser else shard.episodes
        self.filler = self.outcomes and Filler(store, self.outcomes, expected)
        self.repeats = set(shard.repeats)
        """The scenes and policies of which an episode is still to be played twice."""
        self.attempts = dict(shard.attempts)
        """How often each episode had ended in an error before this job."""
        self.done_before = 0
        """How many of the listed episodes an earlier attempt at this job finished."""
        chooser = shard.chooser
        self.batches = self._chosen(chooser, TakenLog(taken)) if chooser else self._listed()
        self.queue: deque[Episode] = deque()
        """The episodes of the current batch that no thread has begun."""
        self.playing = 0
        self.turn = threading.Condition()
        self.stopped = False
        self.unavailable: dict[str, str] = {}
        """For each policy whose other episodes aren't even tried, the reason."""

    def run(self, threads: list[Players], time_s: float | None = None) -> bool:
        """Play with one thread for each entry. Returns whether it finished within `time_s`."""
        with closing(self.journal), ThreadPoolExecutor(len(threads)) as pool:
            futures: list[Future[None]] = []
            try:
                futures += (pool.submit(self._drive, players) for players in threads)
                ended, running = wait(futures, time_s, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
            finally:
                self._stop(threads, futures)
            with suppress(FileNotFoundError):  # A later run has sealed it, on another machine.
                self.store.seal(self.journal.path)
        for setup in self.shard.plan.setups:
            pace = sum((players[setup.policy].paces[setup.names] for players in threads), Pace())
            if pace.episodes:
                add_timing(self.shard.plan, setup, self.store.results, pace, len(threads))
        return not running

    def _stop(self, threads: list[Players], futures: list[Future[None]]) -> None:
        with self.turn:
            self.stopped = True
            self.turn.notify_all()
        while wait(futures, 0.05).not_done:  # Again and again: a worker may just be starting.
            for player in (player for players in threads for player in players.values()):
                if worker := player.worker:
                    worker.kill()
                player.server.close()

    def _listed(self) -> Iterator[list[Episode]]:
        left = list(filter(self._is_left, self.shard.episodes))
        self.done_before = len(self.shard.episodes) - len(left)
        yield left

    def _is_left(self, episode: Episode) -> bool:
        if self.outcomes and self.shard.replays:
            return bool(self.outcomes.lacks(episode))
        row = self.outcomes.get(episode) if self.outcomes else None
        return not row or (
            row.status == "error" and row.attempt <= self.attempts.get(episode.id, 0)
        )

    def _chosen(self, chooser: Chooser, log: TakenLog) -> Iterator[list[Episode]]:
        outcomes = self.outcomes
        assert outcomes
        played: Counter[tuple[str, str | None]] = Counter()
        by_task = any(map(serves_each_task, self.shard.policies.values()))
        for batch in chooser.live_batches(outcomes):
            log.unwritten += batch
            for _try in range(chooser.tries):
                wanted = [*chooser.unsettled(batch, outcomes), *filter(outcomes.lacks, batch)]
                missing = {k: e for e in wanted if played[k := outcomes.key(e)] < chooser.tries}
                if not missing:
                    break
                played.update(missing.keys())
                self.attempts |= {e.id: row.attempt for e in batch if (row := outcomes.get(e))}
                log.flush()
                # A task is slow to open, and its own server mustn't stop while a thread needs it.
                ordered = sorted(missing.values(), key=lambda e: (e.setup.scene, e.setup.task))
                for _, episodes in groupby(ordered, lambda e: by_task and e.setup.task):
                    yield list(episodes)
        log.flush()

    def _drive(self, players: Players) -> None:
        with ExitStack() as opened:
            for player in players.values():
                opened.callback(player.close)
            while episode := self._next():
                player = players[episode.setup.policy]
                if self.filler and self.filler.outcomes.lacks(episode):
                    self._keep(episode, self.filler.fill(player, episode))
                else:
                    self._keep(episode, self._row(episode, self._play(player, episode)))

    def _next(self) -> Episode | None:
        """The next episode to play. A new batch is asked for once all of the last has ended."""
        with self.turn:
            while not (self.stopped or self.queue):
                if self.playing:
                    self.turn.wait()
                elif (batch := next(self.batches, None)) is None:
                    return None
                else:
                    self.queue.extend(batch)
            if self.stopped:
                return None
            self.playing += 1
            return self.queue.popleft()

    def _play(self, player: Player, episode: Episode) -> Row:
        policy = episode.setup.policy
        try:
            if policy not in self.unavailable:
                outcome = player.play(episode)
                return outcome | self._repeat(player, episode, outcome)
        except JostleError as error:
            self.unavailable[policy] = str(error)
        return {"status": "error", "reason": self.unavailable[policy]}

    def _repeat(self, player: Player, episode: Episode, outcome: Row) -> Row:
        """Play the first valid episode of a scene and policy again. Returns what to add to it."""
        with self.turn:
            pair = episode.setup.scene, episode.setup.policy
            if pair not in self.repeats or outcome["status"] == "error":
                return {}
            self.repeats.remove(pair)
        # A generator that a user's constructor left unseeded shows only in another process.
        if not (self.shard.plan.policy_keys(episode.setup).python or "").startswith("jostle."):
            player.close_worker()
        with suppress(JostleError):  # The next episode meets it too.
            again = player.play(episode)
            if again["status"] != "error" and difference(as_stored(outcome), as_stored(again)):
                return {"reproducible": False}
        return {}

    def _row(self, episode: Episode, outcome: Row) -> Row:
        scenario, is_error = episode.scenario, outcome["status"] == "error"
        # A hunt takes a repeated error as the episode's result, which an outage is not.
        is_outage = episode.cell.hunted and episode.setup.policy in self.unavailable
        resolved = {
            "scene": self.shard.plan.scenes[episode.setup.scene],
            "task": scenario.task,
            "params": scenario.params,
            "perturbations": [each.stored for each in scenario.perturbations],
        }
        return outcome | {
            "episode": episode.id,
            "scenario": scenario.id,
            "base": scenario.base,
            "seed": episode.seed,
            # Counted for errors alone, so that a valid row doesn't depend on its history.
            "attempt": self.attempts.get(episode.id, 0) + (not is_outage) if is_error else 0,
            "resolved": canonical_json(resolved),
            "setup": canonical_json(episode.setup.identity.stored),
        }

    def _keep(self, episode: Episode, row: Row | None) -> None:
        with self.turn:
            if self.stopped:
                return
            if not self.is_wanted():
                raise JostleError("A later run has taken over, so this job stops.")
            if row:
                self.journal.append(row)
            if row and self.outcomes:
                self.outcomes.add(episode, Stored._make(map(row.get, Stored._fields)))
            self.playing -= 1
            self.turn.notify_all()
            self.on_progress(self.done_before + self.journal.count)
