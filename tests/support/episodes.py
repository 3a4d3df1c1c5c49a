"""Playing one episode in this process."""

from jostle.episode.loop import run_episode
from jostle.episode.perturbation import Perturbation
from jostle.policies.policy import PolicySettings
from jostle.policies.python import PythonPolicy
from jostle.scenes import Start


def perturbation(declared):
    """From a dict as in scenarios.yaml, without sweeps."""
    target = declared.get("target", [])
    return Perturbation(**{**declared, "target": [target] if isinstance(target, str) else target})


def play(scene, policy, perturbations=(), seed=0, params=None, expect_error=False, **settings):
    """`policy` is an instance of a plain class. `settings` are its keys, such as `replan`."""
    record = run_episode(
        scene,
        PythonPolicy(PolicySettings(**settings), policy),
        Start(seed, seed, params or {}),
        [perturbation(declared) for declared in perturbations],
    )
    assert (record.status == "error") == expect_error, record.reason
    return record


class Recorder:
    """Repeats one action, and keeps the fields that it is told to read."""

    def __init__(self, action, *fields):
        self.action = action
        self.fields = fields

    def reset(self, seed):
        self.seen = []

    def act(self, observation):
        self.seen.append({field: observation.get(field) for field in self.fields})
        return self.action
