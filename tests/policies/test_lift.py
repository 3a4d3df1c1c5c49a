import numpy as np
import pytest

from jostle.policies.lift import CameraPolicy, StatePolicy
from support.episodes import play
from support.lift import robosuite_scene, weak_grip

both = pytest.mark.parametrize("policy", [StatePolicy(), CameraPolicy()], ids=["state", "camera"])


def successes(policy, perturbations=(), seeds=4, **settings):
    scene = robosuite_scene()
    return sum(play(scene, policy, perturbations, s, **settings).success for s in range(seeds))


def dropped(field, probability=1):
    return [{"type": "drop_observation", "target": field, "probability": probability}]


@both
def test_it_lifts_the_cube_within_60_steps(policy):
    for seed in range(6):
        record = play(robosuite_scene(), policy, seed=seed, params={"cube_y": 0.04 * (seed - 3)})
        assert record.success
        assert record.steps <= 60


@pytest.mark.parametrize("chunk", [1, 3, 16])
def test_the_camera_policy_takes_any_chunk(chunk):
    assert successes(CameraPolicy(chunk), seeds=2) == 2


@both
def test_a_weak_grip_rises_around_the_cube_and_leaves_it(policy):
    class Watched:
        heights = []
        reset = policy.reset

        def act(self, observation):
            self.heights.append(observation["states"][2] - observation["cube_pos"][2])
            return policy.act(observation)

    assert successes(policy, [weak_grip(0.3)], seeds=2) == 2
    assert not play(robosuite_scene(), Watched(), [weak_grip(0.03)], seed=1).success
    lowest = np.argmin(Watched.heights[:50])
    assert Watched.heights[lowest] < 0.01
    assert max(Watched.heights[lowest:]) > 0.03


@pytest.mark.slow
@both
def test_it_degrades_with_the_rate_of_dropped_states(policy):
    mild, middling, severe = (successes(policy, dropped("states", p), 5) for p in (0.1, 0.3, 0.9))
    assert mild > middling > severe == 0


def test_each_is_blind_to_what_the_other_sees():
    assert successes(CameraPolicy(), dropped("cube_pos"), 1) == 1
    assert successes(StatePolicy(), dropped("cube_pos"), 1) == 0
    assert successes(CameraPolicy(), dropped("images.agentview"), 1) == 0
    assert successes(StatePolicy(), dropped("images.agentview"), 1) == 1
