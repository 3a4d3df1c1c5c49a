import pytest

from jostle.effects.arguments import REQUIRED
from jostle.effects.registry import bundled_effects
from jostle.episode.perturbation import Perturbation, in_words

DELAY = {"type": "delay_action", "args": {"steps": 1}}
HEAVY = {"type": "scale_mass", "target": ["trunk"], "args": {"factor": 2.5}}
PUSH = {"type": "push_body", "target": ["a", "b"], "args": {"impulse": 3.0}}


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ([DELAY, HEAVY], "a delay of 1 step and trunk 2.5 times as heavy"),
        ([PUSH, DELAY], "a push of 3 N·s on a and b, and a delay of 1 step"),
        ([PUSH | {"at_step": 9, "stream": 4}], "a push of 3 N·s on a and b at step 9"),
        ([DELAY | {"args": {"steps": {"uniform": [0, 3]}}}], "a delay of 0 to 3 steps"),
        ([DELAY | {"at_step": 2, "until_step": 5}], "a delay of 1 step from step 2 until step 5"),
        (
            [DELAY | {"when": "grasp", "for_steps": 2}],
            "a delay of 1 step from the event 'grasp' for 2 steps",
        ),
        ([{"type": "drop_action", "probability": 0.07}], "dropped actions on 7% of steps"),
        ([{"type": "distractors"}], "3 to 15 distractors on the table"),
        ([{"type": "camera_rotation", "args": {"degrees": 4.0}}], "the camera turned by 4°"),
        (
            [{"type": "camera_rotation", "target": ["{top}"], "args": {"yaw": 2.0}}],
            "the {top} camera turned (yaw 2)",
        ),
        ([HEAVY | {"target": list("abcde")}], "a, b, c and 2 more 2.5 times as heavy"),
        ([HEAVY | {"target": ["FL_calf", "FR_calf"]}], "FL/FR_calf 2.5 times as heavy"),
        ([HEAVY | {"target": ["l_toe1", "r_toe2"]}], "l_toe1 and r_toe2 2.5 times as heavy"),
        (
            [{"type": "apply_force", "target": ["a"], "args": {"wrench": [0, 0, 0, 0, -2.0, 0]}}],
            "a steady torque of -2 N·m about y on a",
        ),
        (
            [{"type": "gaussian_blur", "target": ["images.top"], "args": {"sigma": 2.0}}],
            "the top picture blurred by 2 px",
        ),
        ([HEAVY | {"type": "absent:WornGear"}], "worn gear on trunk (factor 2.5)"),
    ],
)
def test_perturbations_in_words(stored, expected):
    assert in_words([Perturbation(**each) for each in stored]) == expected


@pytest.mark.parametrize(("name", "effect"), bundled_effects().items())
def test_a_bundled_effect_has_words_for_its_target_and_required_arguments(name, effect):
    args = {key: 77 for key, argument in effect.arguments.items() if argument.default is REQUIRED}
    targets = ["thing"] * (effect.target_required and bool(effect.target_kinds))
    words = effect.in_words(targets, args)
    assert words.count("77") >= len(args)
    assert all(target in words for target in targets)
    assert "(" not in words
    assert words != name.replace("_", " ")
