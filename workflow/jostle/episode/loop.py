"""A study's episode: a policy drives a rollout, and whatever goes wrong is recorded."""

import math
import traceback
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from jostle.episode.doubts import Doubts
from jostle.episode.history import History
from jostle.episode.leaks import SceneKeeper
from jostle.episode.meter import Measuring
from jostle.episode.observation import Observation
from jostle.episode.pace import Stopwatch
from jostle.episode.perturbation import Perturbation
from jostle.episode.readings import ENDING, POLICY_ERROR
from jostle.episode.record import Record
from jostle.episode.rollout import Rollout
from jostle.errors import JostleError, describe
from jostle.policies.policy import Policy, PolicyError, UnavailableError, as_numbers
from jostle.scenes.scene import Array, Scene, Start
from jostle.seeding import seed_global_generators


def run_episode(
    scene: Scene,
    policy: Policy,
    start: Start,
    perturbations: Sequence[Perturbation],
    watch: Stopwatch | None = None,
    keeper: SceneKeeper | None = None,
    measuring: Measuring | None = None,
) -> Record:
    """Play one episode. Every exception but UnavailableError becomes the record's `reason`.

    With the scene's `keeper`, doubts about the result are settled in further rollouts.
    """
    success: bool | None = None
    reason, has_crashed = None, False
    with closing(Rollout(scene, perturbations, measuring=measuring or Measuring())) as rollout:
        try:
            success = _play(rollout, policy, start, watch or Stopwatch())
        except UnavailableError:
            raise
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            reason = str(error) if isinstance(error, PolicyError) else describe(error)
            has_crashed = isinstance(error, PolicyError)
            if has_crashed and policy.settings.on_error == "fail":
                success = False
    policy.end(success if scene.settings.has_success else None)
    record = rollout.record(success, reason)
    if has_crashed and success is None:
        record.readings = {ENDING: POLICY_ERROR}
    if keeper and success is not None and (fault := Doubts(rollout, record, start, keeper).fault()):
        return rollout.record(None, fault)
    return record


def _play(rollout: Rollout, policy: Policy, start: Start, watch: Stopwatch) -> bool:
    seed_global_generators(start.seed)
    rollout.reset(start)
    watch.lap(watch.resets)
    history, chunk = History(rollout.schedule, policy.wiring), list[Array]()
    queued = 0  # Actions that a server will give from its queue, without a look at what we send.
    while not rollout.is_over:
        if len(chunk) > history.length:
            rollout.skip_observation()
        elif chunk:
            history.keep_unseen(rollout.steps)
        else:
            answer = _ask_policy(rollout, policy, history, start.seed, is_looking=not queued)
            queued = (queued or policy.settings.chunk_size or 1) - 1 if len(answer) == 1 else 0
            chunk = policy.wiring.actions(answer)[::-1]
            watch.lap(watch.calls)
            watch.actions += len(chunk)
        rollout.step(chunk.pop())
        watch.lap(watch.steps)
    return rollout.success


def _ask_policy(
    rollout: Rollout, policy: Policy, history: History, seed: int, is_looking: bool
) -> list[Array]:
    # A step that a server ignores may still reach it, in a later step's history.
    counts = is_looking or bool(history.length)
    observation = Observation(rollout.schedule, rollout.steps, counts, is_shown=is_looking)
    try:
        # After step 0 has fired, so that a policy whose `reset` fails counts at every level.
        if not rollout.steps:
            if any(not w.opened for each in rollout.schedule.on_fields.values() for w in each):
                policy.check_attention(observation, seed)
            policy.begin(seed)
        if history.length and is_looking:
            history.meet_the_policy()
        answer = _as_chunk(policy.answer([*history.steps, observation]), rollout.scene.action_size)
        if history.length and len(answer[: policy.wiring.replan]) <= history.length:
            history.keep(observation)
    finally:
        observation.end_step()
    return answer


def _as_chunk(answer: Any, size: int) -> list[Array]:
    values = as_numbers(answer)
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
