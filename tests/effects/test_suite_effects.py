"""What holds for all twenty of the robustness suite's effects, on both simulators."""

import functools
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from jostle.episode.probe import probe
from jostle.policies.lift import StatePolicy
from jostle.policies.tabletop.expert import Expert
from jostle.study.suite import effect, suite_branches
from support import suite
from support.episodes import perturbation, play
from support.suite import EFFECTS, assert_fills, draws, lasting, scene_on, watch, with_pictures

RGB = ("red", "green", "blue")
RANGES = {
    "motion_blur": {"severity": (0, 1), "angle": (-30, 30)},
    "gaussian_blur": {"sigma": (1, 10)},
    "zoom_blur": {"severity": (0, 1)},
    "fog": {"alpha": (0.3, 1.5)},
    "glass_blur": {"severity": (0, 1)},
    "light_color": {f"tint.{channel}": (0, 3.5) for channel in RGB},
    "light_direction": {"zenith": (8, 82), "azimuth": (0, 360)},
    "specular": {"strength": (0.3, 6), "shininess": (10, 250)},
    "camera_distance": {"factor": (0.85, 1)},
    "camera_orbit": {"azimuth": (-10, 10), "elevation": (-10, 10), "factor": (0.9, 1.1)},
    "camera_rotation": dict.fromkeys(("yaw", "pitch", "roll"), (-5, 5)),
    "scene_theme": {f"{role}_tint.{c}": (0.4, 1.8) for role in ("wall", "floor") for c in RGB},
    "table_surface": {"metallic": (0, 0.8), "roughness": (0.05, 0.95)}
    | {f"tint.{channel}": (0.4, 1.8) for channel in RGB},
}
VISUAL = [*RANGES, "shadows"]


def acting(name):
    """Drawn, except that both scenes start without shadows."""
    return effect(name, enabled=True) if name == "shadows" else effect(name)


@with_pictures
@pytest.mark.parametrize("name", RANGES)
def test_draws_stay_within_the_table_and_fill_it(backend, name):
    drawn = draws(scene_on(backend, pictures=True), name)
    for key, (low, high) in RANGES[name].items():
        assert_fills(drawn[key], low, high)


@with_pictures
def test_draws_among_choices(backend):
    scene = scene_on(backend, pictures=True)
    assert set(draws(scene, "distractors")["count"]) == set(range(3, 16))
    assert draws(scene, "shadows")["enabled"].mean() == pytest.approx(0.5, abs=0.08)
    assert len(set(draws(scene, "scene_theme")["wall_texture"])) == 6
    side_light = (draws(scene, "light_direction", 1500)["zenith"] > 68).mean()
    assert side_light == pytest.approx(0.35 + 0.65 * 14 / 74, abs=0.04)


@functools.cache
def from_a_fresh_process(backend):
    tests = str(Path(suite.__file__).parents[1])
    done = subprocess.run(
        [sys.executable, "-m", "support.suite", backend],
        env=os.environ | {"PYTHONPATH": tests},
        capture_output=True,
        check=True,
        timeout=300,
    )
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.slow
@suite.on_both
@pytest.mark.parametrize("name", EFFECTS)
def test_the_next_clean_episode_is_a_fresh_process_s(backend, name):
    scene = scene_on(backend, pictures=True)
    record, _ = watch(scene, dict, [acting(name)], seed=1, steps=2)
    assert record.receipts[0].changed
    assert suite.clean_fingerprint(backend) == from_a_fresh_process(backend)


@with_pictures
@pytest.mark.parametrize("order", [1, -1])
def test_all_twenty_at_once_leave_nothing_behind(backend, order):
    before = suite.clean_fingerprint(backend)
    everything = [acting(name) for name in EFFECTS if name != "shadows"][::order]
    record, _ = watch(scene_on(backend, pictures=True), dict, everything)
    assert record.status == "ok", record.reason
    assert suite.clean_fingerprint(backend) == before


@with_pictures
@pytest.mark.parametrize("name", VISUAL[5:])
def test_a_visual_receipt_has_the_values_and_the_picture(backend, name):
    scene = scene_on(backend, pictures=True)
    clean = watch(scene, len, steps=2).record
    record = watch(scene, len, [acting(name)], steps=2).record
    before, after = json.loads(record.receipts[0].before), json.loads(record.receipts[0].after)
    assert before["values"] != after["values"]
    assert before["pictures"] != after["pictures"]
    assert record.trajectory_digest == clean.trajectory_digest


@with_pictures
def test_a_plan_would_accept_every_effect(backend):
    capabilities = probe(scene_on(backend, pictures=True), {}, {})
    for name in EFFECTS:
        kind = perturbation({"type": name}).effect
        assert {part.__name__ for part in kind.needs} <= set(capabilities.parts)
        assert not list(kind.check_scene(capabilities, {}))


MOVES = {
    "demo_robot_state": ("states", "robot0_", "gripper_to_", "object-state"),
    "demo_objects_plus": ("cube_", "gripper_to_", "object-state", "_pose"),
    "demo_language_plus": ("instruction",),
}


@with_pictures
@pytest.mark.parametrize(
    "branch", suite_branches("robotwin-plus", None, None), ids=lambda b: b.name
)
def test_a_branch_starts_from_the_clean_layout_but_for_what_it_moves(backend, branch):
    scene = scene_on(backend, pictures=True)

    def look(observation):
        return {field: observation[field] for field in observation if "images" not in field}

    clean, (usual,) = watch(scene, look, seed=2)
    record, (seen,) = watch(scene, look, branch.perturbations(2, np.random.default_rng(2)), seed=2)
    assert record.start_digest == clean.start_digest
    assert seen.keys() == usual.keys()
    changed = [
        field
        for field in seen
        if (
            seen[field] != usual[field]
            if field == "instruction"
            else not np.allclose(seen[field], usual[field], atol=1e-9)
        )
        and not field.endswith(("_acc", "proprio-state"))
    ]
    assert bool(changed) == (branch.name in MOVES)
    assert all(any(part in field for part in MOVES[branch.name]) for field in changed), changed


@pytest.mark.slow
@suite.on_both
def test_the_state_expert_is_unmoved_by_visual_effects_and_copes_with_the_rest(backend):
    policy = StatePolicy() if backend == "robosuite" else Expert()
    with lasting(scene_on(backend, pictures=True), 150) as scene:
        for seed in range(3):
            clean = play(scene, policy, seed=seed)
            visual = play(scene, policy, [acting(name) for name in VISUAL], seed=seed)
            assert clean.success
            assert visual.trajectory_digest == clean.trajectory_digest
            moved = [effect(name) for name in ("joint_noise", "target_pose", "distractors")]
            assert play(scene, policy, moved, seed=seed).success
