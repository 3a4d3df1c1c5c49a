"""Playing an episode under a backend's own Watch."""

from contextlib import closing

import numpy as np

from jostle.episode.rollout import Rollout
from jostle.scenes import Start
from support.episodes import perturbation


def watched(scene, policy, perturbations=(), seed=0, steps=None):
    """The Watch at the end of the episode."""
    with closing(Rollout(scene, list(map(perturbation, perturbations)), steps)) as rollout:
        rollout.reset(Start(seed, seed, {}))
        policy.reset(seed)
        watch, chunk = scene.watch(), []
        while not rollout.is_over:
            chunk = chunk or list(np.atleast_2d(policy.act(rollout.observe())).astype(float))
            rollout.step(chunk.pop(0))
            watch.after_step()
    return watch


def story(watch):
    """The default milestones that were reached, and the mishap."""
    return [name for name in watch.objective.milestones if watch.reached()[name]], watch.mishap()


def effect(kind, target, timing=None, **args):
    return {"type": kind, "target": target, "args": args, **(timing or {})}
