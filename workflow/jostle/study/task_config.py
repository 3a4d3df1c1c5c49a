"""Turning a RoboTwin task config into a suite's branch. Absent keys get RoboTwin's defaults."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jostle.effects.background.scene_theme import ANY_TEXTURE, KEEP
from jostle.effects.layout.distractors import MOST_PROPS
from jostle.effects.visual import NO_TINT, tint_between
from jostle.errors import JostleError
from jostle.study.suite import (
    ANY_WORDING,
    NOISES,
    WORDINGS,
    Branch,
    OneOf,
    always,
    at_rate,
    effect,
    lighting,
    noise,
)
from jostle.study.task_config_keys import Amount, Rate, Section, Whole
from jostle.study.yaml_file import read_yaml

TOP_KEYS = (
    *("episode_num", "domain_randomization", "language", "apply_sensor_noise"),
    *("sensor_noise_probability", "sensor_noise_types", "force_sensor_noise_type"),
    *("sensor_noise_severity_min", "sensor_noise_severity_max"),
)
COLLECTION_KEYS = (
    *("camera", "collect_data", "data_type", "embodiment", "language_num", "render_freq"),
    *("save_freq", "save_path", "use_seed"),
)
"""Ignored keys that identify a file as a task config, even if it perturbs nothing."""
RANDOMIZATION_KEYS = (
    *("apply_lighting_ablation", "apply_camera_ablation", "apply_robot_init_random", "robot_init"),
    *("random_background", "clean_background_rate", "background_plus"),
    *("cluttered_table", "object_plus"),
)
UNSUPPORTED = {
    "random_table_height": "No effect moves the table",
    "random_light": "`apply_lighting_ablation` varies the lights",
    "random_head_camera_dis": "`apply_camera_ablation` moves the camera",
    "random_embodiment": "The scene decides the robot",
}
MIXED_MODES = ("language_plus", "r1r2r3")
PLAIN_CLUTTER = 10


@dataclass(frozen=True)
class TaskConfig:
    branch: Branch | None
    """None if nothing is switched on."""
    seeds: int | None


def read_task_config(path: Path) -> TaskConfig:
    file = read_yaml(path)
    top = Section(file, (), file.content)
    top.refuse_strays(TOP_KEYS, nested=[*RANDOMIZATION_KEYS, *UNSUPPORTED])
    if top.content.keys().isdisjoint([*TOP_KEYS, *COLLECTION_KEYS]):
        raise JostleError(
            f"{path} isn't one of RoboTwin's task configs: it has none of their keys, such as "
            "`domain_randomization` or `episode_num`."
        )
    randomization = top["domain_randomization"]
    for key, advice in UNSUPPORTED.items():
        if randomization.is_on(key):
            fault = f"is on ({randomization.get(key)!r}), and Jostle can't do it. {advice}."
            raise randomization.fault(key, f"{fault} Set it to 0 or false, without quotes.")
    # RoboTwin reads the flicker's rate only under `random_light`.
    randomization.allow(*RANDOMIZATION_KEYS, "camera", "crazy_random_light_rate")
    choices = [
        *_robot(randomization),
        *_layout(randomization),
        *_background(randomization),
        *(lighting() if randomization.switch("apply_lighting_ablation") else ()),
        *_camera(randomization),
        *_noise(top),
        *_language(top["language"]),
    ]
    # A branch's name seeds its coins. It is fixed, so that renaming the file changes no episode.
    branch = Branch("task_config", choices)
    seeds = None if top.get("episode_num") is None else top.read("episode_num", Whole, ge=1)
    return TaskConfig(branch if branch.possible else None, seeds)


def _uniform(ends: Sequence[float]) -> Any:
    return ends[0] if ends[0] == ends[1] else {"uniform": list(ends)}


def _noise(top: Section) -> Iterator[OneOf]:
    if not top.switch("apply_sensor_noise"):
        return
    key = "force_sensor_noise_type" if top.get("force_sensor_noise_type") else "sensor_noise_types"
    named = top.get(key, list(NOISES))
    listed = named if isinstance(named, list) and named else [named]
    kinds = [top.choose(key, kind, NOISES) for kind in listed]
    grades = top.ends(
        "sensor_noise_severity_min", "sensor_noise_severity_max", Amount, (1, 5), ge=1, le=5
    )
    severities = [(grade - 1) / 4 for grade in grades]
    if probability := top.read("sensor_noise_probability", Rate, 1):
        timing = {} if probability == 1 else {"probability": probability}
        yield OneOf([[noise(kind, severities) | timing] for kind in kinds])


def _camera(randomization: Section) -> Iterator[OneOf]:
    if not randomization.switch("apply_camera_ablation"):
        return
    camera = randomization["camera"].allow("c1", "c2", "c3")
    c1 = camera["c1"].allow("enabled", "prob", "min_scale", "max_scale")
    c2 = camera["c2"].allow(
        "enabled", "prob", "azimuth_cone_deg", "elevation_cone_deg", "distance_variation"
    )
    c3 = camera["c3"].allow("enabled", "prob", "min_angle_deg", "max_angle_deg")
    if c1.switch("enabled") and (rate := c1.read("prob", Rate)):
        factor = _uniform(c1.ends("min_scale", "max_scale", Amount, (None, None), gt=0))
        yield at_rate(rate, effect("camera_distance", factor=factor))
    if c2.switch("enabled") and (rate := c2.read("prob", Rate)):
        # Like RoboTwin, this reads only the upper end of a cone.
        azimuth, elevation = (
            c2.span(f"{key}_cone_deg", Amount)[1] for key in ("azimuth", "elevation")
        )
        variation = c2.read("distance_variation", Amount, 0, le=0.99)
        orbit = effect(
            "camera_orbit",
            azimuth=_uniform([-azimuth, azimuth]),
            elevation=_uniform([-elevation, elevation]),
            factor=_uniform([1 - variation, 1 + variation]),
        )
        yield at_rate(rate, orbit)
    if c3.switch("enabled") and (rate := c3.read("prob", Rate)):
        low, high = c3.ends("min_angle_deg", "max_angle_deg", Amount, (0, None))
        sides = [[-high, -low], [low, high]] if low else [[-high, high]]
        turns = [
            [effect("camera_rotation", yaw=yaw, pitch=pitch, roll=roll)]
            for yaw, pitch, roll in itertools.product(map(_uniform, sides), repeat=3)
        ]
        yield OneOf([*turns, []], [*[rate / len(turns)] * len(turns), 1 - rate])


def _robot(randomization: Section) -> Iterator[OneOf]:
    if not randomization.switch("apply_robot_init_random"):
        return
    robot = randomization["robot_init"].allow(
        "enabled", "joint_std", "max_clip_rad", "gripper_extreme_prob", "apply_to_both_arms"
    )
    jitter = effect(
        "joint_noise",
        std=robot.read("joint_std", Amount, 0.1),
        clip=robot.read("max_clip_rad", Amount, 0.5),
        gripper_rate=robot.read("gripper_extreme_prob", Rate, 0.8),
    )
    both = robot.switch("apply_to_both_arms", default=True)
    yield always(jitter if both else jitter | {"target": "left"})


def _background(randomization: Section) -> Iterator[OneOf]:
    plus = randomization["background_plus"]
    if enabled := plus.switch("enabled"):
        plus.allow(
            *("enabled", "color_tint", "tint_range", "floor_texture"),
            *("surface_material", "metallic_range", "roughness_range"),
        )
    tint = tint_between(*plus.span("tint_range", Amount, [0.5, 1.5])) if enabled else NO_TINT
    tinted = enabled and plus.switch("color_tint", default=True)
    new_floor = enabled and plus.switch("floor_texture", default=True)
    swap_rate = _swap_rate(randomization, "random_background")
    # The wall's and the table's textures are each swapped by a coin of their own.
    coin = [(ANY_TEXTURE, swap_rate), (KEEP, 1 - swap_rate)]
    themes, rates = [], []
    for (wall, wall_rate), (table, table_rate) in itertools.product(coin, coin):
        theme = effect(
            "scene_theme",
            wall_texture=wall,
            floor_texture=ANY_TEXTURE if new_floor else KEEP,
            table_texture=table,
            wall_tint=tint if tinted else NO_TINT,
            floor_tint=tint if tinted else NO_TINT,
        )
        themes.append([theme] if tinted or new_floor or ANY_TEXTURE in (wall, table) else [])
        rates.append(wall_rate * table_rate)
    if (choice := OneOf(themes, rates)).possible:
        yield choice
    if enabled and plus.switch("surface_material", default=True):
        metallic = _uniform(plus.span("metallic_range", Rate, [0, 0.8]))
        roughness = _uniform(plus.span("roughness_range", Rate, [0.05, 0.95]))
        yield always(effect("table_surface", metallic=metallic, roughness=roughness, tint=tint))


def _layout(randomization: Section) -> Iterator[OneOf]:
    plus = randomization["object_plus"]
    if enabled := plus.switch("enabled"):
        plus.allow("enabled", "distractor_min", "distractor_max", "target_pose_perturbation")
    if enabled and (pose := plus["target_pose_perturbation"]).switch("enabled"):
        pose.allow("enabled", "position_std", "rotation_max_deg")
        std = pose.read("position_std", Amount, 0.02)
        degrees = pose.read("rotation_max_deg", Amount, 15, le=180)
        yield always(effect("target_pose", std=std, degrees=degrees))
    if rate := _swap_rate(randomization, "cluttered_table"):
        ends = [PLAIN_CLUTTER] * 2
        if enabled:
            ends = plus.ends("distractor_min", "distractor_max", Whole, (3, 15), le=MOST_PROPS)
        yield at_rate(rate, effect("distractors", count=_uniform(ends)))


def _swap_rate(randomization: Section, switch: str) -> float:
    """The share of episodes with new textures or clutter: 0 without `clean_background_rate`."""
    is_on = randomization.switch(switch)
    return 1 - randomization.read("clean_background_rate", Rate, 1) if is_on else 0


def _language(language: Section) -> Iterator[OneOf]:
    # RoboTwin's own files hold `r1_distraction_prob`, and its code never reads it.
    language.allow("mode", "r1_distraction_prob")
    mode = language.choose("mode", language.get("mode", "seen"), ["seen", *WORDINGS, *MIXED_MODES])
    if mode != "seen":
        yield ANY_WORDING if mode in MIXED_MODES else always(effect(WORDINGS[mode]))
