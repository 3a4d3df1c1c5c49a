import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.dial import Dial
from support.episodes import Recorder, play


def weaken(factor, **timing):
    return {"type": "scale_actuator", "target": "motor", "args": {"factor": factor}, **timing}


def test_overlapping_windows_compose_and_end_by_their_inverse():
    scene = Dial(6)
    record = play(scene, Recorder([0]), [weaken(0.5, until_step=4), weaken(0.6, at_step=2)])
    assert scene.limits == pytest.approx([20 * f for f in (0.5, 0.5, 0.3, 0.3, 0.6, 0.6)])
    events = [
        (r.index, r.event, r.fired_step, json.loads(r.before), json.loads(r.after))
        for r in record.receipts
    ]
    assert events == [
        (0, "start", 0, {"motor": [-20, 20]}, {"motor": [-10, 10]}),
        (0, "end", 4, {"motor": [-6, 6]}, {"motor": [-12, 12]}),
        (1, "start", 2, {"motor": [-10, 10]}, {"motor": [-6, 6]}),
    ]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.floats(0.1, 3), st.integers(0, 9), st.integers(1, 12)), max_size=4))
def test_the_limit_is_the_product_of_the_open_windows(windows):
    scene = Dial(10)
    play(scene, Recorder([0]), [weaken(f, at_step=at, for_steps=n) for f, at, n in windows])
    for step, limit in enumerate(scene.limits):
        expected = 20.0
        for factor, start, length in windows:
            expected *= factor if start <= step < start + length else 1
        assert limit == pytest.approx(expected)
    assert scene.motor.limit == 20


def test_an_unfired_start_is_never_fired_and_an_unfired_end_is_not():
    early = play(Dial(solved_at=3), Recorder([0]), [weaken(0.5, at_step=3)])
    assert (early.status, early.success) == ("never_fired", True)
    assert early.receipts[0].reason == "the episode ended after 3 steps, before step 3"

    inside = play(Dial(solved_at=3), Recorder([0]), [weaken(0.5, at_step=2, until_step=5)])
    assert inside.status == "ok"
    end = inside.receipts[1]
    assert (end.event, end.specified_step, end.fired_step) == ("end", 5, None)
    assert "before step 5" in end.reason


def test_an_event_starts_a_window_and_for_steps_ends_it():
    scene = Dial(7)
    record = play(scene, Recorder([0]), [weaken(0.5, when="turned", for_steps=2)])
    assert scene.limits == [20, 20, 20, 10, 10, 20, 20]
    assert [(r.specified_step, r.fired_step) for r in record.receipts] == [(None, 3), (5, 5)]
    missed = play(Dial(solved_at=2), Recorder([0]), [weaken(0.5, when="turned")])
    assert missed.status == "never_fired"
    assert "before 'turned'" in missed.reason


def test_a_change_that_did_not_land_is_no_effect_but_a_declared_identity_is_valid():
    ignored = {"type": "scale_control", "target": "motor", "args": {"factor": 0.5}}
    assert play(Dial(), Recorder([0]), [ignored]).status == "no_effect"
    assert play(Dial(), Recorder([0]), [weaken(1)]).status == "ok"


def test_an_effect_that_solves_the_task_is_an_error():
    scene = Dial()
    scene.at_goal = lambda: scene.motor.limit < 20
    record = play(scene, Recorder([0]), [weaken(0.5)], expect_error=True)
    assert "solved the task by itself" in record.reason
    assert scene.motor.limit == 20


def test_draws_are_recorded_and_each_perturbation_has_its_own():
    drawn = weaken({"uniform": [0.2, 0.8]}, at_step={"uniform": [1, 3]})
    records = [play(Dial(), Recorder([0]), [drawn, drawn], seed=seed) for seed in range(40)]
    assert {record.draws[0]["at_step"] for record in records} == {1, 2, 3}
    for record in records:
        assert 0.2 <= record.draws[0]["factor"] <= 0.8
        assert record.draws[0]["factor"] != record.draws[1]["factor"]
        assert record.receipts[0].fired_step == record.draws[0]["at_step"]
    assert play(Dial(), Recorder([0]), [drawn], seed=7).draws[0] == records[7].draws[0]
