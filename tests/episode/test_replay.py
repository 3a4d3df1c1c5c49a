"""A replay against what a real policy saw and did."""

import numpy as np
import pytest

from jostle.episode.loop import run_episode
from jostle.episode.perturbation import Perturbation
from jostle.episode.replay import replay
from jostle.policies.policy import Policy, PolicyError, PolicySettings
from jostle.scenes.scene import Outcome, Scene, SceneSettings, Start

START, STEPS, PICTURE = Start(7, 0, {}), 12, "images.top"


class Drift(Scene):
    action_size = 2

    def __init__(self):
        super().__init__("drift", SceneSettings(STEPS, {"top": {"width": 4, "height": 4}}))
        self.renders = 0

    def reset(self, start):
        self.position = np.random.default_rng(start.seed).random(2)

    def observe(self):
        return {"states": self.position.copy()}

    def step(self, action):
        self.position += action
        return Outcome(False)

    def state(self):
        return self.position.copy()

    def render(self, camera):
        self.renders += 1
        return np.full((4, 4, 3), int(100 * self.position.sum()) % 200 + 1, np.uint8)


class Witness(Policy):
    def __init__(self, chunk=1, gives_up_at=None):
        super().__init__(PolicySettings(on_error="fail"))
        self.chunk, self.gives_up_at, self.seen = chunk, gives_up_at, {}

    def act(self, observation):
        step = self.chunk * len(self.seen)
        self.seen[step] = dict(observation)
        if step == self.gives_up_at:
            raise PolicyError("I give up")
        return np.random.default_rng().random((self.chunk, 2))


@pytest.mark.parametrize(("chunk", "every"), [(1, 1), (1, 5), (3, 1), (3, 2)])
@pytest.mark.parametrize(
    "declared",
    [
        {"type": "delay_observation", "target": [PICTURE], "args": {"steps": 2}},
        {"type": "drop_observation", "target": [PICTURE], "args": {"fill": "last"}},
        {"type": "drop_observation", "target": [PICTURE], "args": {"fill": "missing"}},
        {"type": "occlude_image", "args": {"fraction": 0.3}},
        {"type": "observation_noise", "target": ["states"], "args": {"std": 0.1}},
        {"type": "delay_action", "args": {"steps": 2}},
    ],
    ids=lambda declared: declared["type"],
)
def test_it_sees_what_the_policy_saw(declared, chunk, every):
    perturbations, policy = [Perturbation(**declared, at_step=2, probability=0.6)], Witness(chunk)
    record = run_episode(Drift(), policy, START, perturbations)
    watched = replay(Drift(), START, perturbations, record.actions, None, every)
    assert watched.record.step_digests == record.step_digests
    assert watched.steps == [*range(0, STEPS, every), STEPS]
    assert sum(watched.in_force[:STEPS]) == record.receipts[0].applications > 0
    for place, step in enumerate(watched.steps):
        for name, stack in watched.fields.items() if step in policy.seen else ():
            assert np.array_equal(stack[place], policy.seen[step].get(name, 0 * stack[place]))
    assert set(watched.fields) == {"states", PICTURE}


def test_it_renders_only_what_it_looks_at():
    record, scene = run_episode(Drift(), Witness(), START, []), Drift()
    assert list(replay(scene, START, [], record.actions, [PICTURE], 4).fields) == [PICTURE]
    assert scene.renders == 4


def test_an_episode_that_was_cut_short_ends_where_its_actions_do():
    record = run_episode(Drift(), Witness(gives_up_at=5), START, [])
    watched = replay(Drift(), START, [], record.actions, None, 4)
    assert (watched.steps, watched.record.reason) == ([0, 4, 5], None)
    assert watched.record.step_digests == record.step_digests
