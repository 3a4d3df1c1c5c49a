"""Playing episodes in a worker that is started, and started again, as needed."""

import time
from base64 import b64encode
from collections import defaultdict
from pathlib import Path
from typing import IO

from jostle.episode.pace import Pace
from jostle.errors import JostleError
from jostle.hashing import canonical_json
from jostle.plan.launch import episode_request, policy_request, scene_request
from jostle.plan.loaded import Surroundings
from jostle.plan.plan import Episode, Plan, Setup
from jostle.run.conda import policy_python
from jostle.run.greetings import Greetings
from jostle.run.recorder import ChangedError, Recorder
from jostle.run.server import Server
from jostle.run.worker_process import (
    StartTimeoutError,
    WorkerLostError,
    WorkerProcess,
    scene_interpreter,
)
from jostle.store.layout import Results
from jostle.store.rows import Row
from jostle.store.store import Store

MOST_FAILED_STARTS = 3
"""How many workers in a row may crash as they start before the rest of a shard is given up."""


class Player:
    """Plays episodes one at a time, in a worker that holds the last one's setup."""

    def __init__(
        self,
        plan: Plan,
        folder: Path,
        results: Results,
        in_conda: bool = False,
        log: IO[bytes] | None = None,
        slot: int = 0,
        server: Server | None = None,
    ) -> None:
        """Players that share a `server` leave it to the caller to close."""
        self.server = server or Server(folder, log)
        self._owns_server = server is None
        self.plan = plan
        self.folder = folder
        self.results = results
        self.in_conda = in_conda
        self.log = log
        self.slot = slot
        self.worker: WorkerProcess | None = None
        self.setup: Setup | None = None
        self._bare_task: tuple[str, str] | None = None
        """The scene and task of a worker that holds no policy, and only replays."""
        self.details = "{}"
        self.variables: list[str] = []
        """The environment variables that users' code has read in the worker."""
        self._recorder = Recorder(Surroundings(plan, folder, results, in_conda))
        self._failed_starts = 0
        self._greetings = Greetings(Store(results))
        self.paces: dict[tuple[str, str, str], Pace] = defaultdict(Pace)
        """The time that each setup's starts and valid episodes took, by the setup's names."""

    def play(self, episode: Episode) -> Row:
        """The outcome's columns. Raises JostleError if no episode of its setup can be played."""
        setup, request = episode.setup, episode_request(episode.scenario, episode.seed)
        request["wiring"] = episode.scenario.wiring
        try:
            worker = self._open(setup)
            outcome: Row = worker.ask("play", request, self.plan.config.episode_timeout_s)
            self.variables = outcome.pop("variables")
            record = self._recorder.record(setup, *outcome.pop("witnessed"))
            # Only a hunt reuses an error, so no other needs a record.
            is_reused = outcome["status"] != "error" or episode.cell.hunted
            outcome["loaded"] = record.hash if is_reused else ""
        except ChangedError as error:
            self.close_worker()
            outcome = {"status": "error", "reason": str(error)}
        except WorkerLostError as error:
            self._failed_starts = 0 if self.setup is setup else self._failed_starts + 1
            self.close_worker()
            if self._failed_starts >= MOST_FAILED_STARTS or isinstance(error, StartTimeoutError):
                raise
            outcome = {"status": "error", "reason": str(error)}
        except JostleError as error:
            raise JostleError(self.server.cause_of_death() or str(error)) from error
        pace, greeting = outcome.pop("pace", None), outcome.pop("greeting", None)
        if outcome["status"] != "error":
            if greeting is not None:
                keys, scene = self.plan.policy_keys(setup), self.plan.scene_keys(setup)
                outcome["greeting"] = self._greetings.record(greeting, setup, keys, scene)
            if outcome["steps"]:
                self.paces[setup.names] += Pace(**pace)
        return outcome | {"details": self.details}

    def open_without_policy(self, setup: Setup) -> None:
        """Have a worker that can `measure` the setup's episodes."""
        if self.setup is not setup and self._bare_task != (task := (setup.scene, setup.task)):
            self.close_worker()
            self.open_scene(setup)
            self._bare_task = task

    def measure(self, episode: Episode, actions: bytes) -> Row:
        """The readings and the digests of a replay of these actions."""
        assert self.worker
        request = episode_request(episode.scenario, episode.seed)
        request["actions"] = b64encode(actions).decode()
        try:
            return dict(self.worker.ask("measure", request, self.plan.config.episode_timeout_s))
        except JostleError:
            self.close_worker()
            raise

    def _open(self, setup: Setup) -> WorkerProcess:
        if self.worker and setup is self.setup:
            return self.worker
        if self._bare_task or (self.setup and not self._can_switch(self.setup, setup)):
            self.close_worker()
        began, keys = time.monotonic(), self.plan.policy_keys(setup)
        if not keys.serve:
            self.server.close()  # An earlier policy's.
        python = None if self.worker else policy_python(keys, self.folder, self.in_conda)
        served = self.server.start(keys, setup.task) if keys.serve else None
        worker = self.open_scene(setup, python)  # While the server loads its weights.
        if served:
            greeting = served.wait(self.plan.config.start_timeout_s)
            self._greetings.check(greeting, setup, keys, self.plan.scene_keys(setup))
        worker.ask("open_policy", policy_request(self.plan, setup, served.port if served else None))
        self._recorder.expect(setup)
        self.setup = setup
        self.paces[setup.names] += Pace(starts=1, start_s=time.monotonic() - began)
        return worker

    def open_scene(self, setup: Setup, policy_interpreter: str | None = None) -> WorkerProcess:
        keys = self.plan.scene_keys(setup)
        interpreter = scene_interpreter(keys, self.in_conda)
        self.worker = self.worker or WorkerProcess(
            interpreter,
            self.folder,
            self.log,
            self.slot,
            self.plan.config.start_timeout_s,
            policy_interpreter,
        )
        scenarios = self.plan.scenarios.values()
        effects = {item.type for each in scenarios for item in each.perturbations}
        effects |= {name for hunt in self.plan.hunts for name in hunt.effects}
        request = scene_request(keys, setup.task, setup.identity.simulator, sorted(effects))
        self.details = canonical_json(self.worker.ask("open_scene", request))
        return self.worker

    def _can_switch(self, old: Setup, new: Setup) -> bool:
        """Whether one worker can serve both. A policy's `path` could shadow a scene's modules."""
        path = self.plan.policy_keys(old).path
        return (old.scene, old.policy) == (new.scene, new.policy) and not path

    def close(self) -> None:
        self.close_worker()
        if self._owns_server:
            self.server.close()

    def close_worker(self) -> None:
        worker, self.worker, self.setup = self.worker, None, None
        self._bare_task = None
        self._recorder = Recorder(self._recorder.now)
        if worker:
            worker.close()
