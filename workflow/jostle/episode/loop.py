"""A study's episode: a policy drives a rollout, and whatever goes wrong is recorded."""

import math
import traceback
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import numpy as np

from jostle.episode.perturbation import Perturbation
from jostle.episode.record import Record
from jostle.episode.rollout import Rollout
from jostle.errors import JostleError, describe
from jostle.policies.policy import Policy, PolicyError, UnavailableError
from jostle.scenes.scene import Array, Scene, Start
from jostle.seeding import seed_global_generators


def run_episode(
    scene: Scene, policy: Policy, start: Start, perturbations: Sequence[Perturbation]
) -> Record:
    """Play one episode. Every exception but UnavailableError becomes the record's `reason`."""
    success: bool | None = None
    reason = None
    with closing(Rollout(scene, perturbations)) as rollout:
        try:
            success = _play(rollout, policy, start)
        except UnavailableError:
            raise
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            reason = str(error) if isinstance(error, PolicyError) else describe(error)
            if isinstance(error, PolicyError) and policy.settings.on_error == "fail":
                success = False
    policy.end(success)
    return rollout.record(success, reason)


def _play(rollout: Rollout, policy: Policy, start: Start) -> bool:
    seed_global_generators(start.seed)
    rollout.reset(start)
    chunk: list[Array] = []
    while not rollout.is_over:
        if chunk:
            rollout.skip_observation()
        else:
            chunk = _ask_policy(rollout, policy, start.seed)[::-1]
        rollout.step(chunk.pop())
    return rollout.success


def _ask_policy(rollout: Rollout, policy: Policy, seed: int) -> list[Array]:
    observation = rollout.observe()
    try:
        # After step 0 has fired, so that a policy whose `reset` fails counts at every level.
        if not rollout.steps:
            policy.begin(seed)
        answer = policy.act(observation)
    finally:
        observation.end_step()
    return _as_chunk(answer, rollout.scene.action_size)[: policy.settings.replan]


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
