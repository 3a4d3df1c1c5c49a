import copy
import random
import threading

import numpy as np
import pytest

from jostle.episode.loop import run_episode
from jostle.policies.policy import PolicySettings
from jostle.policies.python import PythonPolicy
from jostle.scenes import Start
from support.dial import Dial
from support.episodes import Recorder, play


class Acting:
    def __init__(self, act):
        self.act = act

    def reset(self, seed):
        pass


def raises(error):
    def act(observation):
        raise error

    return Acting(act)


def test_an_episode_ends_at_its_first_success_unless_the_end_decides():
    first = play(Dial(solved_at=4), Recorder([0]))
    assert (first.success, first.steps) == (True, 4)
    held = play(Dial(solved_at=4, success_at="end"), Recorder([0]))
    assert (held.success, held.steps) == (False, 10)


def test_replan_uses_the_start_of_each_chunk():
    scene = Dial(7)
    play(scene, Recorder([[1], [2], [3]]))
    assert scene.actions == [1, 2, 3, 1, 2, 3, 1]
    play(scene, Recorder([[1], [2], [3]]), replan=2)
    assert scene.actions == [1, 2, 1, 2, 1, 2, 1]


@pytest.mark.parametrize(
    ("policy", "reason"),
    [
        (raises(ValueError("bad weights")), "the policy raised ValueError: bad weights"),
        (raises(SystemExit(3)), "the policy raised SystemExit: 3"),
        (Recorder([np.nan]), "the policy's action holds NaN or infinity"),
    ],
)
def test_a_policys_fault_is_an_error_unless_it_is_declared_a_failure(policy, reason):
    error = play(Dial(), policy, expect_error=True)
    assert (error.success, error.reason) == (None, reason)
    failure = play(Dial(), policy, on_error="fail")
    assert (failure.status, failure.success, failure.reason) == ("ok", False, reason)


@pytest.mark.parametrize("action", [[1, 2], [], [[]], None, "left", {"action": [1]}])
def test_an_action_of_the_wrong_shape_is_never_a_failure(action):
    assert play(Dial(), Recorder(action), expect_error=True, on_error="fail").success is None


def test_a_broken_renderer_is_an_error_even_if_the_policy_swallows_it():
    def act(observation):
        try:
            return [observation["images.front"].mean()]
        except Exception:
            return [0]

    scene = Dial()
    scene.render = lambda camera: 1 / 0
    assert "ZeroDivision" in play(scene, Acting(act), expect_error=True, on_error="fail").reason


def test_reading_an_unrendered_picture_after_its_step_is_an_error():
    kept = []

    def act(observation):
        kept.append(observation)
        return [kept[-2]["images.front"].mean() if len(kept) > 1 else 0]

    assert "after that step" in play(Dial(), Acting(act), expect_error=True).reason


def test_listing_the_fields_renders_nothing():
    scene, fields = Dial(1), []
    play(scene, Acting(lambda seen: fields.extend(seen) or ["images.side" in seen]))
    assert fields == ["images.front", "images.side", "instruction", "rest", "states"]
    assert (scene.actions, scene.rendered) == ([1], [])


def test_an_episode_that_starts_at_its_goal_is_an_error():
    scene = Dial()
    scene.at_goal = lambda: True
    assert "starts at its goal" in play(scene, Recorder([0]), expect_error=True).reason


def test_a_policy_without_reset_forgets_each_episode_and_keeps_its_weights():
    class Forgetful:
        def __init__(self):
            self.history = []
            self.model = {"weights": np.zeros(1_000_000), "hidden": np.zeros(1)}
            self.lock = threading.Lock()

        def act(self, observation):
            self.history.append(random.random() + np.random.random())
            self.model["hidden"] += 1
            self.calls = getattr(self, "calls", 0) + 1
            return [sum(self.history) + self.model["hidden"][0] + self.calls]

    instance = Forgetful()
    weights, policy = instance.model["weights"], PythonPolicy(PolicySettings(), instance)
    digests = [
        run_episode(Dial(), policy, Start(seed, seed, {}), []).trajectory_digest
        for seed in (1, 2, 1)
    ]
    assert digests[0] == digests[2] != digests[1]
    assert instance.model["weights"] is weights


class Stacking:
    def __init__(self):
        self.frames = np.zeros((4, 224, 224, 3), np.float32)

    def act(self, observation):
        self.frames[0] += 1
        return [self.frames[0, 0, 0, 0]]


def test_a_large_buffer_is_forgotten_too():
    policy = PythonPolicy(PolicySettings(), Stacking())
    for _ in range(2):
        run_episode(scene := Dial(2), policy, Start(0, 0, {}), [])
        assert scene.actions == [1, 2]


def test_a_buffer_too_large_to_put_back_cant_be_written(monkeypatch):
    monkeypatch.setattr("jostle.policies.snapshot.MOST_BYTES_RESTORED", 1 << 20)
    assert "read-only" in play(Dial(), Stacking(), expect_error=True).reason


def test_a_copy_of_an_observation_is_a_dict_with_its_pictures():
    kept = []
    play(Dial(2), Acting(lambda seen: kept.append(copy.deepcopy(seen)) or [0]))
    assert [(type(each), each["images.front"].max()) for each in kept] == [(dict, 1), (dict, 2)]


def test_a_policy_that_finds_a_field_gone_has_read_it():
    gone = {"type": "drop_observation", "target": "states", "args": {"fill": "missing"}}
    assert play(Dial(), Acting(lambda seen: ["states" in seen]), [gone]).receipts[0].read


def test_a_reason_can_be_stored_whatever_the_exception_holds():
    reason = play(Dial(), raises(ValueError("caf\udce9.pt")), expect_error=True).reason
    assert reason.encode().endswith(b"caf?.pt")


def test_a_reset_that_fails_counts_at_every_level_as_it_does_when_clean():
    policy = Recorder([0])
    policy.reset = lambda seed: 1 / 0
    weak = {"type": "scale_actuator", "target": "motor", "args": {"factor": 0.5}}
    blind = {"type": "drop_observation", "target": "images.front"}
    record = play(Dial(), policy, [weak, blind], on_error="fail")
    assert (record.status, record.success) == ("ok", False)
