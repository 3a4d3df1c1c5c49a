import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from support.dial import Dial
from support.episodes import Recorder, play


def drop(target="states", fill="zeros", **timing):
    return {"type": "drop_observation", "target": target, "args": {"fill": fill}, **timing}


def shown(perturbations, field="states", scene=None, action=(0,), **keys):
    policy = Recorder(action, field)
    record = play(scene or Dial(6), policy, perturbations, **keys)
    values = [seen[field] for seen in policy.seen]
    return [None if value is None else value.flat[0] for value in values], record


class Counting:
    def reset(self, seed):
        self.count = 0

    def act(self, observation):
        self.count += 1
        return [self.count]


@pytest.mark.parametrize("field", ["states", "images.front"])
@pytest.mark.parametrize(
    ("fill", "expected"),
    [
        ("zeros", [1, 2, 0, 0, 5, 6]),
        ("missing", [1, 2, None, None, 5, 6]),
        ("last", [1, 2, 2, 2, 5, 6]),
    ],
)
def test_a_window_covers_its_start_and_not_its_end(field, fill, expected):
    values, record = shown([drop(field, fill, at_step=2, until_step=4)], field)
    assert values == expected
    (receipt,) = record.receipts
    assert (receipt.fired_step, receipt.applications, receipt.exposure) == (2, 2, 1)
    assert receipt.read
    assert receipt.before != receipt.after


def test_step_zero_shows_in_the_first_observation():
    assert shown([drop(until_step=1)])[0] == [0, 2, 3, 4, 5, 6]


def test_transforms_apply_in_the_order_of_the_list():
    offset = {"type": "offset_observation", "target": "states", "args": {"delta": [10]}}
    assert shown([drop(), offset])[0] == [10] * 6
    assert shown([offset, drop()])[0] == [0] * 6


@pytest.mark.parametrize("field", ["states", "images.front"])
def test_a_delayed_observation_is_exactly_that_many_steps_old(field):
    delay = {"type": "delay_observation", "target": field, "args": {"steps": 2}}
    assert shown([delay], field)[0] == [1, 1, 1, 2, 3, 4]
    assert shown([delay | {"when": "turned"}], field)[0] == [1, 2, 3, 2, 3, 4]
    assert shown([delay], field, Dial(9), action=[[0]] * 4)[0] == [1, 3, 7]


def test_a_delay_of_three_shifts_the_actions_by_three_and_the_record_keeps_the_policys():
    scene = Dial(6)
    record = play(scene, Counting(), [{"type": "delay_action", "args": {"steps": 3}}])
    assert scene.actions == [0, 0, 0, 1, 2, 3]
    assert np.frombuffer(record.actions).tolist() == [1, 2, 3, 4, 5, 6]


def test_a_dropped_action_holds_the_last_one_that_got_through():
    scene = Dial(6)
    play(scene, Counting(), [{"type": "drop_action", "at_step": 2, "until_step": 5}])
    assert scene.actions == [1, 2, 2, 2, 2, 6]


@pytest.mark.parametrize("kind", ["action", "observation"])
def test_noise_is_gaussian_of_the_declared_size_and_fresh_on_each_step(kind):
    noise = {"type": f"{kind}_noise", "args": {"std": 0.3}}
    scene = Dial(4000)
    values, _ = shown([noise | ({"target": "rest"} if kind != "action" else {})], "rest", scene)
    added = np.array(scene.actions if kind == "action" else values)
    assert stats.kstest(added, stats.norm(0, 0.3).cdf).pvalue > 0.01
    assert abs(np.corrcoef(added[1:], added[:-1])[0, 1]) < 0.05


def test_a_steps_noise_does_not_depend_on_which_other_steps_were_computed():
    noise = {"type": "observation_noise", "target": "states", "args": {"std": 1}}
    assert shown([noise], action=[[0]] * 3)[0] == shown([noise])[0][::3]


def test_an_occlusion_covers_the_declared_share_of_every_camera():
    policy = Recorder([0], "images.front", "images.side")
    play(Dial(1), policy, [{"type": "occlude_image", "args": {"fraction": 0.25}}])
    assert [(picture == 0).mean() for picture in policy.seen[0].values()] == [0.25, 0.25]


def test_another_camera_can_stand_in():
    swap = {"type": "substitute_observation", "args": {"kind": "camera", "name": "side"}}
    assert shown([swap | {"target": "images.front"}], "images.front")[0][:2] == [101, 102]


def test_ten_percent_over_100_steps_lands_between_5_and_15_in_about_nine_of_ten():
    records = [
        play(Dial(100), Recorder([0]), [drop(probability=0.1)], seed=seed) for seed in range(400)
    ]
    exposures = np.array([record.receipts[0].exposure for record in records])
    expected = stats.binom(100, 0.1).cdf(15) - stats.binom(100, 0.1).cdf(4)
    assert np.mean((exposures >= 0.05) & (exposures <= 0.15)) == pytest.approx(expected, abs=0.035)
    assert exposures.mean() == pytest.approx(0.1, abs=0.005)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 2**31 - 1), st.floats(0, 1), st.floats(0, 1), st.integers(0, 20))
def test_a_higher_rate_adds_steps_wherever_the_window_starts(seed, one, other, start):
    def dropped(probability, steps, **timing):
        values, record = shown(
            [drop(probability=probability, **timing)], scene=Dial(steps), seed=seed
        )
        hits = {step for step, value in enumerate(values) if value == 0}
        assert record.receipts[0].applications == len(hits)
        return hits

    low, high = sorted([one, other])
    assert dropped(low, 30) <= dropped(high, 50)
    assert dropped(low, 30, at_step=start) == {step for step in dropped(low, 30) if step >= start}


def test_a_coin_that_never_came_up_is_valid_and_applying_with_no_change_is_not():
    assert shown([drop(probability=1e-9)])[1].status == "ok"
    record = shown([drop("rest")])[1]
    assert record.status == "no_effect"
    assert (record.receipts[0].checked, record.receipts[0].changed) == (6, 0)
    assert record.receipts[0].read is False


def test_a_window_between_two_calls_of_a_chunked_policy_never_fired():
    chunk = [[0]] * 4
    assert shown([drop(at_step=1, until_step=4)], action=chunk)[1].status == "never_fired"
    assert shown([drop(at_step=1, until_step=5)], action=chunk)[1].status == "ok"


def test_pictures_are_rendered_only_when_read_or_until_the_receipt_sees_a_change():
    scene = Dial()
    play(scene, Recorder([0], "states"))
    assert scene.rendered == []
    record = play(scene, Recorder([0], "states"), [drop("images.front", at_step=2)])
    assert scene.rendered == [("front", 2)]
    receipt = record.receipts[0]
    assert (receipt.applications, receipt.checked, receipt.changed) == (8, 1, 1)


def test_a_policy_that_writes_into_its_observation_cannot_change_a_held_value():
    class Scribbler(Recorder):
        def act(self, observation):
            self.seen.append(observation["states"][0])
            observation["states"][0] = -1
            return [0]

    policy = Scribbler([0])
    play(Dial(4), policy, [drop(fill="last", at_step=1)])
    assert policy.seen == [1, 1, 1, 1]


def test_a_perturbation_keeps_its_chances_when_it_names_its_stream():
    def seen(perturbations):
        scene, policy = Dial(300), Recorder([0], "states")
        record = play(scene, policy, perturbations, seed=3)
        return [each["states"][0] for each in policy.seen], scene.actions, record

    chance = {"args": {"std": {"uniform": [1, 2]}}, "probability": 0.5}
    first = {"type": "action_noise", **chance}
    second = {"type": "observation_noise", "target": "states", **chance}
    states, actions, both = seen([first, second])
    assert seen([second])[0] != states
    *swapped, record = seen([second | {"stream": 1}, first | {"stream": 0}])
    assert swapped == [states, actions]
    assert record.draws == both.draws[::-1]
    assert [receipt.index for receipt in record.receipts] == [0, 1]
