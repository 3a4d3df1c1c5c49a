from collections import Counter

import numpy as np
import pytest

from jostle.analysis.robustness import BRANCHES
from jostle.effects.registry import find_effect
from jostle.episode.chance import extremes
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


def arguments(severity):
    branches = suite_branches("robotwin-plus", None, severity)
    return {each["type"]: each.get("args", {}) for branch in branches for each in branch.possible}


def test_a_severity_scales_every_branch_that_has_a_size():
    half, tint = arguments(0.5), {"uniform": [[0.7] * 3, [1.4] * 3]}
    expected = {
        "light_color": {"tint": {"uniform": [[0.5] * 3, [2.25] * 3]}},
        "specular": {"strength": 3.15},
        "camera_distance": {"factor": 0.925},
        "camera_rotation": {"degrees": 2.5},
        "joint_noise": {"std": 0.05, "gripper_rate": 0.125},
        "scene_theme": {"wall_tint": tint, "floor_tint": tint},
        "table_surface": {"tint": tint, "metallic": 0.4},
        "target_pose": {"std": 0.01, "degrees": 7.5},
        "distractors": {"count": 9},
    }
    assert {name: half[name] for name in expected} == expected


def test_the_harshest_severity_stays_within_each_effect_s_own_range():
    for name, args in arguments(1).items():
        for key, value in args.items():
            default = find_effect(name).arguments[key].default
            assert default is None or value == default or value in extremes(default), (name, key)


def test_a_severity_for_one_branch_leaves_the_others_drawn():
    fixed = {name for name, args in arguments({"demo_camera": 0.5}).items() if args}
    assert fixed == {"camera_distance", "camera_rotation"}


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
        (("robotwin-plus", ["demo_language_plus"], 0.5), "None of the set's branches has a size"),
        (("robotwin-plus", None, {"demo_lihgt": 0.5}), "Did you mean 'demo_light'"),
        (("robotwin-plus", ["demo_light"], {"demo_camera": 0.5}), "names 'demo_camera'"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(JostleError, match=message):
        suite_branches(*arguments)
