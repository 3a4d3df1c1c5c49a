"""One policy on one scenario with one seed."""

import hashlib
import math
import traceback
import zlib
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from jostle.episode.observation import Observation, keep_history
from jostle.episode.perturbation import Perturbation
from jostle.episode.record import Record, plain
from jostle.episode.schedule import Schedule, changes_the_world
from jostle.errors import JostleError, describe
from jostle.hashing import digest
from jostle.policies.policy import Policy, PolicyError, UnavailableError
from jostle.scenes.scene import Array, Scene, Start
from jostle.seeding import seed_global_generators


def run_episode(
    scene: Scene, policy: Policy, start: Start, perturbations: Sequence[Perturbation]
) -> Record:
    """Whatever goes wrong is in the record; only UnavailableError gets out."""
    episode = Episode(scene, policy)
    record = episode.record
    with ExitStack() as undo:
        try:
            record.success = episode.play(start, perturbations, undo)
        except UnavailableError:
            raise
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            record.reason = str(error) if isinstance(error, PolicyError) else describe(error)
            if isinstance(error, PolicyError) and policy.settings.on_error == "fail":
                record.success = False
    policy.end(record.success)
    return episode.finish()


class Episode:
    def __init__(self, scene: Scene, policy: Policy) -> None:
        self.scene = scene
        self.policy = policy
        self.record = Record("error")
        self.schedule: Schedule | None = None
        self.actions: list[bytes] = []
        self.states: list[bytes] = []

    def play(self, start: Start, perturbations: Sequence[Perturbation], undo: ExitStack) -> bool:
        scene = self.scene
        seed_global_generators(start.seed)
        scene.reset(start)
        self.record.start_digest = digest(scene.state())
        ends_at_success = scene.settings.success_at == "first"
        if ends_at_success and scene.at_goal():
            raise JostleError("the episode starts at its goal. Change the scenario's params.")
        if any(map(changes_the_world, perturbations)):
            for part in scene.parts:
                part.remember()
                undo.callback(part.restore)
        self.schedule = schedule = Schedule(scene, perturbations, start.seed)

        chunk: list[Array] = []
        success = False
        for step in range(scene.max_steps):
            schedule.begin_step(step)
            if chunk:
                keep_history(schedule, step)
            else:
                chunk = self._ask_policy(Observation(schedule, step), start.seed)[::-1]
            action = chunk.pop()
            self.actions.append(action.tobytes())
            success, ended = scene.step(schedule.transform_action(action, step))
            self.states.append(scene.state().tobytes())
            if ended or (success and ends_at_success):
                break
        return bool(success)

    def _ask_policy(self, observation: Observation, seed: int) -> list[Array]:
        try:
            if not self.actions:  # Once step 0 has fired, or a `reset` that fails would escape it.
                self.policy.begin(seed)
            answer = self.policy.act(observation)
        finally:
            observation.end_step()
        return _as_chunk(answer, self.scene.action_size)[: self.policy.settings.replan]

    def finish(self) -> Record:
        record = self.record
        if self.schedule is None:
            return record
        record.receipts = self.schedule.receipts()
        record.draws = plain(self.schedule.draws())
        record.steps = len(self.states)
        record.actions = b"".join(self.actions)
        record.step_digests = np.array([*map(zlib.crc32, self.states)], dtype="<u4").tobytes()
        if record.success is not None:
            record.trajectory_digest = hashlib.sha256(b"".join(self.states)).hexdigest()[:16]
            record.status, reason = self.schedule.judge()
            record.reason = reason or record.reason
        return record


def _as_chunk(answer: Any, size: int) -> list[Array]:
    try:
        # A tensor may be on a GPU, or need its gradient.
        values = np.array(answer.tolist() if hasattr(answer, "detach") else answer, dtype="<f8")
    except (TypeError, ValueError):
        answer = None
    if answer is None:
        raise JostleError("the policy's `act` must return numbers: an action, or a chunk of them.")
    if values.shape == (size,):
        chunk = [values]
    elif values.shape == () and size == 1:
        chunk = [values.reshape(1)]
    elif values.ndim == 2 and values.shape[1] == size and len(values):
        chunk = list(values)
    else:
        raise JostleError(
            f"the policy's action has the shape {values.shape}. The scene takes ({size},), or "
            f"(n, {size}) for a chunk."
        )
    if not all(map(math.isfinite, values.ravel().tolist())):
        raise PolicyError("the policy's action holds NaN or infinity")
    return chunk
