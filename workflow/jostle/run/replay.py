"""Replaying stored episodes in a worker. It loads the scene, and never the policy."""

import json
import tempfile
from base64 import b64decode, b64encode
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from jostle.errors import JostleError
from jostle.plan.launch import episode_request, scene_request
from jostle.plan.measures import Judge
from jostle.plan.plan import Plan
from jostle.run.worker_process import WorkerProcess
from jostle.scenes.backends import find_backend
from jostle.scenes.scene import OWN_PICTURES, PICTURE_PREFIX, Array
from jostle.store.rows import Row, by_key
from jostle.store.store import Store, Stored
from jostle.study.config import Camera

STORED = [
    *("scenario", "seed", "reason", "steps", "start_digest", "trajectory_digest"),
    *("actions", "step_digests", "details"),
]
"""The columns of the store that a replay needs."""
FAST = "fast_rendering"
"""The option for cheaper pictures, which do for a view that no policy saw."""
VIEW_SIZE = Camera(width=320, height=240)
PICTURE_TIMEOUT_S = 5
AT_THE_START = -1


@dataclass(frozen=True)
class Replay:
    """What was seen while a stored episode's actions were played again."""

    steps: list[int]
    """The steps that were looked at. Each field has a row for each."""
    in_force: list[bool]
    """For each step, whether a perturbation was in force."""
    fields: dict[str, Any]
    absent: list[str]
    """The fields that a perturbation took away on some steps, whose rows are zeros."""
    actions: Array
    parted_at: int | None
    """The first step that led to another state than the stored one."""
    stopped_by: str | None
    """An error that ended the replay."""
    versions: dict[str, str | None]
    """The versions of the simulator that replayed it."""

    @property
    def mismatch(self) -> str | None:
        if self.parted_at is None:
            return None
        return describe_parting(self.parted_at, self.stopped_by)


def describe_parting(step: int, stopped_by: str | None) -> str:
    where = "at the start" if step == AT_THE_START else f"at step {step}"
    cause = f" ({stopped_by})" if stopped_by else ""
    return f"the replay parts from the stored episode {where}{cause}"


def read_stored(store: Store, keys: set[str]) -> dict[str, Row]:
    return by_key(store.read_all(keys, STORED))


def own_pictures(row: Row) -> list[str]:
    """The fields in which a stored episode's environment gave pictures of its own."""
    listed = json.loads(row["details"] or "{}").get(OWN_PICTURES)
    return listed.split(", ") if listed else []


class Replayer:
    """Replays the stored episodes of one scene, as a run's plan describes it."""

    def __init__(
        self, plan: Plan, scene: str, interpreter: str | None, folder: Path, log: IO[bytes] | None
    ) -> None:
        self.plan, self.keys = plan, plan.config.scenes[scene]
        self.interpreter, self.folder, self.log = interpreter, folder, log
        self._judge = Judge(plan, scene)
        self._simulator = plan.simulator(scene)
        self._worker: WorkerProcess | None = None
        self._opened: dict[str, Any] | None = None

    def pictures(self, row: Row) -> list[str]:
        """The fields of an episode that are pictures."""
        return [*(PICTURE_PREFIX + name for name in self.keys.cameras), *own_pictures(row)]

    @property
    def view(self) -> str:
        """The field of the backend's usual view, which can be replayed without `cameras`."""
        return PICTURE_PREFIX + find_backend(self.keys.backend).view

    def replay(self, row: Row, pictures: list[str] | None = None, every: int = 1) -> Replay:
        """Look at the fields `pictures`, or else at all that the policy was offered."""
        if row["status"] == "error" and not row["actions"]:
            raise JostleError(f"it has no stored action, as it ended in an error: {row['reason']}")
        scenario = self.plan.scenarios[row["scenario"]]
        views = [name for name in pictures or () if name not in own_pictures(row)]
        declared = self.keys.cameras or {v.removeprefix(PICTURE_PREFIX): VIEW_SIZE for v in views}
        # Another version of the simulator isn't refused: the digests say whether it matters.
        keys = self.keys.model_copy(update={"cameras": declared})
        if not self.keys.cameras and FAST in find_backend(keys.backend).default_options:
            keys = keys.model_copy(update={"options": keys.options | {FAST: True}})
        opening = scene_request(keys, scenario.task, {}, [])
        del opening["measuring"]  # A measure's source may have changed since the run.
        request = {
            **episode_request(scenario, row["seed"]),
            "actions": b64encode(row["actions"]).decode(),
            "wanted": pictures,
            "every": every,
            "simulator": list(self._simulator),
        }
        drawn = (row["steps"] + 1) * len(declared)
        timeout_s = self.plan.config.episode_timeout_s + PICTURE_TIMEOUT_S * drawn
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "fields.npz")
            try:
                answer = self._open(opening).ask("replay", request | {"file": str(file)}, timeout_s)
            except JostleError:
                self.close()
                raise
            with np.load(file) as arrays:
                fields = {name: arrays[f"arr_{n}"] for n, name in enumerate(answer["fields"])}
        return Replay(
            answer["steps"],
            answer["in_force"],
            fields,
            answer["absent"],
            np.frombuffer(row["actions"], "<f8").reshape(-1, answer["action_size"]),
            parted_at(row, answer),
            answer["reason"],
            answer["versions"],
        )

    def success(self, row: Row) -> bool | None:
        """A stored episode's success, as the run judged it."""
        return self._judge.judged(Stored._make(row[name] for name in Stored._fields)).success

    def other_versions(self, replay: Replay) -> list[str]:
        return [
            f"{name} {replay.versions[name]}, not {planned}"
            for name, planned in self._simulator.items()
            if replay.versions[name] != planned
        ]

    def _open(self, request: dict[str, Any]) -> WorkerProcess:
        self._worker = self._worker or WorkerProcess(
            self.interpreter,
            self.folder,
            self.log,
            start_timeout_s=self.plan.config.start_timeout_s,
        )
        if request != self._opened:
            self._worker.ask("open_scene", request)
            self._opened = request
        return self._worker

    def close(self) -> None:
        worker, self._worker, self._opened = self._worker, None, None
        if worker:
            worker.close()


def parted_at(row: Row, answer: dict[str, Any]) -> int | None:
    """The first step on which a worker's replay differs from the stored episode, if any."""
    if answer["start_digest"] != row["start_digest"]:
        return AT_THE_START
    stored, again = (
        np.frombuffer(digests, "<u4")
        for digests in (row["step_digests"], b64decode(answer["step_digests"]))
    )
    shared = min(len(stored), len(again))
    if len(differing := np.flatnonzero(stored[:shared] != again[:shared])):
        return int(differing[0])
    if len(again) < len(stored):
        return shared
    if row["status"] != "error" and bool(answer["success"]) != bool(row["success"]):
        return shared - 1
    return None
