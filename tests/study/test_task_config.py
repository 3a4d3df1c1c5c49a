import re

import numpy as np
import pytest

from jostle.effects.registry import find_effect
from jostle.episode.chance import extremes
from jostle.errors import JostleError
from jostle.study.task_config import read_task_config

COLLECTION = """
episode_num: 50
use_seed: false
embodiment: [aloha-agilex]
language_num: 100
camera: {head_camera_type: D435, collect_head_camera: true}
data_type: {rgb: true}
pcd_down_sample_num: 1024
eval_mode: true
"""


@pytest.fixture
def read(tmp_path):
    def read(text, header=COLLECTION):
        (path := tmp_path / "mine.yml").write_text(text + header)
        config = read_task_config(path)
        for declared in config.branch.possible if config.branch else ():
            arguments = find_effect(declared["type"]).arguments
            for name, value in declared.get("args", {}).items():
                assert all(map(arguments[name].accepts, extremes(value))), (name, value)
        return config

    return read


def randomizing(keys):
    return f"domain_randomization: {{{keys}}}\n"


def episodes(config, count=1000):
    rng = np.random.default_rng(0)
    return [config.branch.perturbations(position, rng) for position in range(count)]


def rate(config, name):
    return np.mean([any(each["type"] == name for each in listed) for listed in episodes(config)])


def arguments(config):
    return {each["type"]: each.get("args", {}) for each in config.branch.possible}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "domain_randomization:\nlanguage: {mode: seen, r1_distraction_prob: 0.5}\n",
        randomizing("apply_robot_init_random: false, robot_init: {enabled: true, joint_std: 0.2}"),
        randomizing("camera: {c1: {enabled: true, prob: 1}}, random_table_height: 0.0"),
        randomizing("apply_camera_ablation: true, camera: {c1: {enabled: true, prob: 0}}"),
        randomizing("random_background: true, cluttered_table: true, clean_background_rate: 1"),
        randomizing("object_plus: {target_pose_perturbation: {enabled: true}}"),
        randomizing("apply_lighting_ablation: no, random_light: Off, crazy_random_light_rate: 1"),
        "apply_sensor_noise: false\nforce_sensor_noise_type: fog\n",
    ],
)
def test_a_file_with_nothing_switched_on_is_clean(read, text):
    config = read(text)
    assert (config.branch, config.seeds) == (None, 50)


@pytest.mark.parametrize("word", ["true", "True", "yes", "on", "1"])
def test_a_switch_is_read_as_pyyaml_reads_it(read, word):
    config = read(randomizing(f"apply_lighting_ablation: {word}"), header="")
    assert config.seeds is None
    assert set(arguments(config)) == {"light_color", "light_direction", "shadows", "specular"}


def test_noise_keys(read):
    on = "apply_sensor_noise: true\n"
    listed = read(on + "sensor_noise_types: [fog, zoom]\nsensor_noise_probability: 0.4\n")
    assert episodes(listed, 3) == [
        [{"type": name, "probability": 0.4}] for name in ("fog", "zoom_blur", "fog")
    ]
    forced = read(on + "force_sensor_noise_type: gaussian\nsensor_noise_severity_min: 3\n")
    assert arguments(forced) == {"gaussian_blur": {"sigma": {"uniform": [5.5, 10]}}}
    assert len(arguments(read(on))) == 5


def test_camera_keys(read):
    config = read(
        randomizing(
            """apply_camera_ablation: true, camera: {
              c1: {enabled: true, prob: 0.4, min_scale: 0.85, max_scale: 1.0},
              c2: {enabled: true, prob: 1, azimuth_cone_deg: [0, 10], elevation_cone_deg: [2, 7],
                   distance_variation: 0.25},
              c3: {enabled: true, prob: 1, max_angle_deg: 5}}"""
        )
    )
    assert arguments(config) == {
        "camera_distance": {"factor": {"uniform": [0.85, 1]}},
        "camera_orbit": {
            "azimuth": {"uniform": [-10, 10]},
            "elevation": {"uniform": [-7, 7]},
            "factor": {"uniform": [0.75, 1.25]},
        },
        "camera_rotation": {angle: {"uniform": [-5, 5]} for angle in ("yaw", "pitch", "roll")},
    }
    assert rate(config, "camera_distance") == pytest.approx(0.4, abs=0.05)


def test_a_least_angle_gives_each_angle_a_sign_of_its_own(read):
    c3 = "c3: {enabled: true, prob: 1, min_angle_deg: 2, max_angle_deg: 10}"
    config = read(randomizing(f"apply_camera_ablation: true, camera: {{{c3}}}"))
    turns = {
        tuple(tuple(a["uniform"]) for a in turn["args"].values()) for (turn,) in episodes(config)
    }
    assert len(turns) == 8
    assert {ends for turn in turns for ends in turn} == {(-10, -2), (2, 10)}


def test_robot_keys_and_robotwin_s_defaults(read):
    on = "apply_robot_init_random: true"
    assert arguments(read(randomizing(on))) == {
        "joint_noise": {"std": 0.1, "clip": 0.5, "gripper_rate": 0.8}
    }
    keys = "joint_std: 0.2, max_clip_rad: 0.45, gripper_extreme_prob: 0, apply_to_both_arms: false"
    assert read(randomizing(f"{on}, robot_init: {{{keys}}}")).branch.possible == [
        {
            "type": "joint_noise",
            "args": {"std": 0.2, "clip": 0.45, "gripper_rate": 0},
            "target": "left",
        }
    ]


def test_background_keys(read):
    swap = read(randomizing("random_background: true, clean_background_rate: 0.5"))
    assert rate(swap, "scene_theme") == pytest.approx(0.75, abs=0.05)
    assert {each["args"]["floor_texture"] for each in swap.branch.possible} == {"keep"}
    keys = "enabled: true, tint_range: [0.4, 1.8], metallic_range: [0.1, 0.3]"
    plus = arguments(read(randomizing(f"background_plus: {{{keys}}}")))
    tint = {"uniform": [[0.4] * 3, [1.8] * 3]}
    assert plus["table_surface"] == {
        "metallic": {"uniform": [0.1, 0.3]},
        "roughness": {"uniform": [0.05, 0.95]},
        "tint": tint,
    }
    assert (plus["scene_theme"]["wall_texture"], plus["scene_theme"]["wall_tint"]) == ("keep", tint)


def test_layout_keys(read):
    clutter = "cluttered_table: true, clean_background_rate: 0.2"
    plain = read(randomizing(clutter))
    assert arguments(plain) == {"distractors": {"count": 10}}
    assert rate(plain, "distractors") == pytest.approx(0.8, abs=0.05)
    keys = "distractor_max: 6, target_pose_perturbation: {enabled: true, position_std: 0.03}"
    assert arguments(read(randomizing(f"{clutter}, object_plus: {{enabled: true, {keys}}}"))) == {
        "target_pose": {"std": 0.03, "degrees": 15},
        "distractors": {"count": {"uniform": [3, 6]}},
    }


@pytest.mark.parametrize(
    ("mode", "kinds"),
    [
        ("r1", "distract"),
        ("r2", "reword"),
        ("r3", "goal"),
        ("r1r2r3", "distract reword goal"),
        ("language_plus", "distract reword goal"),
    ],
)
def test_language_modes(read, mode, kinds):
    config = read(f"language: {{mode: {mode}}}")
    assert list(arguments(config)) == [f"{kind}_instruction" for kind in kinds.split()]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "domain_randomization:\n  random_light: true",
            "mine.yml:2: `domain_randomization.random_l",
        ),
        (randomizing("random_table_height: 0.03"), "random_table_height` is on"),
        (randomizing("random_head_camera_dis: 0.1"), "random_head_camera_dis` is on"),
        (randomizing("random_embodiment: true"), "random_embodiment` is on"),
        (randomizing("clutered_table: true"), "Did you mean 'cluttered_table'?"),
        (randomizing("cluttered_table: 'false'"), "must be true or false"),
        (randomizing("apply_camera_ablation: true, camera: {c1: {enabled: true}}"), "is missing"),
        (randomizing("background_plus: {enabled: true, tint_range: [2, 1]}"), "[low, high]"),
        (randomizing("background_plus: true"), "must be a mapping"),
        (randomizing("cluttered_table: true, clean_background_rate: 2%"), "number, not '2%'"),
        (randomizing("cluttered_table: true, clean_background_rate: 2"), "equal to 1, not 2."),
        ("episode_num: true", "mine.yml:1: `episode_num` must be a valid number, not True."),
        ("episode_num: 2.5", "must be a valid integer"),
        ("apply_sensor_nosie: true", "Did you mean 'apply_sensor_noise'?"),
        ("domain_randomisation: {cluttered_table: true}", "Did you mean 'domain_randomization'?"),
        ("apply_camera_ablation: true", "belongs under `domain_randomization`"),
        ("apply_sensor_noise: true\nsensor_noise_types: [snow]", "can't be 'snow'"),
        ("language: {mode: r4}", "can't be 'r4'"),
        ("episode_num: 0", "equal to 1"),
        ("scenario_sets: []", "isn't one of RoboTwin's task configs"),
        ("", "isn't one of RoboTwin's task configs"),
        ("- a list", "must be a mapping"),
    ],
)
def test_what_can_t_be_honoured_is_refused_by_name(read, text, message):
    with pytest.raises(JostleError, match=re.escape(message)):
        read(text, header="")
