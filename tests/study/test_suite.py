from collections import Counter

import numpy as np
import pytest

from jostle.analysis.robustness import BRANCHES
from jostle.errors import JostleError
from jostle.study.suite import suite_branches
from support.suite import EFFECTS

SUITE = {branch.name: branch for branch in suite_branches("robotwin-plus", None, None)}


def shares(name, episodes=2000):
    rng = np.random.default_rng(0)
    lists = (SUITE[name].perturbations(position, rng) for position in range(episodes))
    counts = Counter(" ".join(each["type"] for each in listed) for listed in lists)
    return {types: count / episodes for types, count in counts.items()}


def test_the_branches_are_the_table_s_columns_and_hold_all_but_the_orbit():
    assert set(SUITE) == set(BRANCHES.values())
    types = [each["type"] for branch in SUITE.values() for each in branch.possible]
    assert sorted([*types, "camera_orbit"]) == sorted(EFFECTS)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "demo_light",
            {
                "light_color": 0.25,
                "light_color specular": 0.25,
                "light_color light_direction shadows": 0.25,
                "light_color light_direction shadows specular": 0.25,
            },
        ),
        ("demo_camera", {"camera_distance camera_rotation": 1}),
        ("demo_robot_state", {"joint_noise": 1}),
        ("demo_background_plus", {"scene_theme table_surface": 1}),
        ("demo_objects_plus", {"target_pose distractors": 1}),
        (
            "demo_language_plus",
            {"distract_instruction": 0.3, "reword_instruction": 0.5, "goal_instruction": 0.2},
        ),
    ],
)
def test_a_branch_mixes_its_effects_at_the_protocol_s_rates(name, expected):
    assert shares(name) == pytest.approx(expected, abs=0.03)


def test_noises_take_turns_and_a_severity_fixes_each_one_s_level():
    (branch,) = suite_branches("robotwin-plus", ["demo_clean", "demo_vision_noise"], 0.25)
    turns = [branch.perturbations(position, np.random.default_rng(0)) for position in range(10)]
    assert turns == 2 * [
        [{"type": "motion_blur", "args": {"severity": 0.25}}],
        [{"type": "gaussian_blur", "args": {"sigma": 3.25}}],
        [{"type": "zoom_blur", "args": {"severity": 0.25}}],
        [{"type": "fog", "args": {"alpha": 0.6}}],
        [{"type": "glass_blur", "args": {"severity": 0.25}}],
    ]


def test_each_position_gets_a_sentence_of_its_own():
    (wording,) = SUITE["demo_language_plus"].perturbations(17, np.random.default_rng(0))
    assert wording["args"] == {"index": 17}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("robotwin_plus", None, None), "Did you mean 'robotwin-plus'"),
        (("robotwin-plus", ["demo_lights"], None), "Did you mean 'demo_light'"),
        (("robotwin-plus", [], None), "is empty"),
        (("robotwin-plus", None, 2), "at most 1"),
        (("robotwin-plus", None, float("nan")), "finite"),
        (("robotwin-plus", ["demo_light"], 0.5), "demo_vision_noise alone"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(JostleError, match=message):
        suite_branches(*arguments)
