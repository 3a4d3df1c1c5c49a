import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jostle.errors import JostleError
from jostle.plan.setups import policy_identity
from jostle.run.policy_checks import check_policies
from jostle.scenes.capabilities import Capabilities
from jostle.store.store import Store
from jostle.study.config import PolicyConfig
from support.dial import Dial
from support.episodes import Recorder, play
from support.studies import Study, walker


def blank(target, **timing):
    return {"type": "drop_observation", "target": target, "args": {"fill": "zeros"}, **timing}


def test_a_class_gets_its_inputs_and_no_other_picture_is_rendered():
    scene, policy = Dial(2), Recorder([0], "x", "states", "images.front")
    inputs = {"x": ["states", "rest"], "unread": "images.side"}
    play(scene, policy, inputs=inputs)
    assert policy.seen[1].pop("x").tolist() == [2, 0]
    assert policy.seen[1] == {"states": None, "images.front": None}
    assert scene.rendered == []


def test_two_cameras_are_swapped_and_the_other_fields_stay():
    class Copying(Recorder):
        def act(self, observation):
            self.seen = copy.deepcopy(observation)
            return [0]

    policy, swapped = Copying([0]), {"images.front": "images.side", "images.side": "images.front"}
    play(Dial(1), policy, inputs=swapped, keep_fields=True)
    firsts = {field: np.ravel(value)[0] for field, value in policy.seen.items()}
    assert list(firsts.items()) == [
        *[("images.front", 101), ("images.side", 1)],
        *[("instruction", "turn"), ("rest", 0), ("states", 1)],
    ]


def test_a_receipt_says_whether_the_field_behind_an_input_was_read():
    keys = {"inputs": {"a": "states", "b": "images.front"}, "history": 2}
    record = play(Dial(4), Recorder([0], "a"), [blank("states"), blank("images.front")], **keys)
    assert [receipt.read for receipt in record.receipts] == [True, False]


def test_the_scene_gets_and_the_record_keeps_the_scaled_actions():
    scene = Dial(3)
    record = play(scene, Recorder([[0], [1]]), outputs={"scale": [-2], "offset": 1})
    assert scene.actions == np.frombuffer(record.actions).tolist() == [1, -1, 1]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(history=st.integers(1, 5), chunk=st.integers(1, 5), replan=st.integers(1, 5))
def test_history_holds_the_last_steps_as_perturbed(history, chunk, replan):
    scene, policy = Dial(12), Recorder([[0]] * chunk, "x", "picture", "text")
    inputs = {"x": "states", "picture": "images.front", "text": "instruction"}
    blanked = [blank(field, at_step=3, until_step=5) for field in ("states", "images.front")]
    play(scene, policy, blanked, inputs=inputs, history=history, replan=replan)

    calls = range(0, 12, min(chunk, replan))
    for call, seen in zip(calls, policy.seen, strict=True):
        steps = [max(step, 0) for step in range(call - history + 1, call + 1)]
        expected = [0 if step in (3, 4) else step + 1 for step in steps]
        assert seen["x"].tolist() == [[value] for value in expected]
        assert seen["picture"][:, 0, 0, 0].tolist() == expected
        assert seen["text"] == "turn"
    asked = [*calls, calls[-1] + calls.step]
    needed = [s for s in range(12) if any(0 <= call - s < history for call in asked)]
    assert scene.rendered == [("front", step) for step in needed]


@pytest.mark.parametrize(("at_step", "status"), [(2, "never_fired"), (3, "ok"), (7, "never_fired")])
def test_a_step_within_a_chunk_counts_once_a_call_shows_it(at_step, status):
    brief = blank("states", at_step=at_step, until_step=at_step + 1)
    assert play(Dial(8), Recorder([[0]] * 4, "states"), [brief], history=2).status == status


def identity(**keys):
    return policy_identity(PolicyConfig(python="a:B", **keys))


def test_only_wiring_that_can_change_an_episode_changes_the_identity():
    assert identity() == {"python": "a:B"}
    assert identity(replan=2) == {"python": "a:B", "replan": 2}
    assert identity(keep_fields=True, outputs={"scale": [1, 1], "offset": 0}) == identity()
    inputs = {"x": "states", "y": "rest"}
    different = [
        identity(),
        identity(history=1),
        identity(inputs=inputs),
        identity(inputs=dict(reversed(inputs.items()))),
        identity(inputs=inputs, keep_fields=True),
        identity(outputs={"scale": [1, -1]}),
        identity(outputs={"offset": [1, -1]}),
        identity(preset="libero"),
        identity(preset="vla_eval/libero"),
    ]
    assert len(set(map(repr, different))) == len(different)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"inputs": {"x": "state"}}, "input 'x': 'reach' has no field 'state'"),
        ({"inputs": {"x": {"from": "states", "channels": "bgr"}}}, "no picture in 'states'"),
        ({"inputs": {"x": {"from": "states", "channels": "gbr"}}}, "must be rgb or bgr"),
        ({"inputs": {"states": None}, "keep_fields": True}, "removes nothing"),
        ({"outputs": {"scale": [1, 1, -1]}}, "takes an action of 2 numbers, and `scale` has 3"),
        ({"outputs": {"scale": "flip"}}, "one for each value of the action"),
        ({"outputs": {"scales": 2}}, "'scale' or 'offset'"),
        ({"history": 10**6}, "1000"),
        ({"preset": "librero"}, "Did you mean 'libero'?"),
    ],
)
def test_wiring_that_does_not_fit_is_refused_before_any_episode(tmp_path, keys, message):
    study = Study(tmp_path, policies={"a": walker("a") | keys})
    fields = {"field": {"states": {"shape": [2], "numeric": True}}}
    offered = {("reach", "reach"): Capabilities(2, 10, [], fields, None, True)}
    try:
        draft = study.draft()
        faults = draft.faults + check_policies(draft.policies, offered, (), Store(study.results))[0]
    except JostleError as error:
        faults = [str(error)]
    (fault,) = faults
    assert message in fault
    assert "config.yaml:" in fault
