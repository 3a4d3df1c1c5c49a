import numpy as np
import pytest

from jostle.scenes.arms import Arms
from jostle.study.suite import effect
from support.suite import assert_fills, on_both, scene_on, watch


def postures(backend, *perturbations, **options):
    """Per step, as the policy is told: the angles of all joints, and each gripper's opening."""

    def look(observation):
        if backend == "robosuite":
            opening = np.ptp(observation["robot0_gripper_qpos"]) / 0.08
            return observation["robot0_joint_pos"], np.array([opening])
        arms = observation["states"].reshape(2, 7)
        return arms[:, :6].ravel(), arms[:, 6]

    return watch(scene_on(backend), look, perturbations, **options)


@on_both
def test_offsets_are_clipped_gaussians_and_grippers_are_extreme_a_quarter_of_the_time(backend):
    offsets, extreme = [], []
    for seed in range(80):
        ((usual, usual_openings),) = postures(backend, seed=seed).seen
        record, ((angles, openings),) = postures(backend, effect("joint_noise"), seed=seed)
        recorded = [value for key, value in record.draws[0].items() if ".joint" in key]
        assert angles - usual == pytest.approx(recorded, abs=1e-5)
        offsets += recorded
        if not np.allclose(openings, usual_openings):
            extreme.append(openings.round(3))
    assert_fills(offsets, -0.225 - 1e-9, 0.225 + 1e-9)
    assert np.std(offsets) == pytest.approx(0.098, abs=0.008)
    assert 12 <= len(extreme) <= 29
    assert set(np.ravel(extreme)) == {0.05, 0.95}


@on_both
@pytest.mark.parametrize("seed", range(4))
def test_the_robot_stays_in_its_new_posture(backend, seed):
    seen = postures(backend, effect("joint_noise", gripper_rate=1), seed=seed, steps=8).seen
    assert seen[-1][0] == pytest.approx(seen[0][0], abs=0.02)
    assert seen[-1][1] == pytest.approx(seen[0][1], abs=0.03)


@on_both
def test_wide_noise_stays_within_the_limits_and_out_of_the_table(backend, monkeypatch):
    scene = scene_on(backend)
    arms, verdicts = scene.part(Arms), []
    collides = arms.collides
    monkeypatch.setattr(arms, "collides", lambda: verdicts.append(collides()) or verdicts[-1])

    def check(_):
        for arm in arms.names():
            low, high = arms.limits(arm).T
            assert arms.angles(arm) == pytest.approx(arms.angles(arm).clip(low, high), abs=1e-5)
        assert not collides()

    for seed in range(15):
        watch(scene, check, [effect("joint_noise", std=0.8)], seed)
    assert any(verdicts)


def test_a_target_leaves_the_other_arm_alone():
    ((usual, _),) = postures("sapien").seen
    ((angles, _),) = postures("sapien", effect("joint_noise") | {"target": "left"}).seen
    assert (angles != usual).tolist() == [True] * 6 + [False] * 6


@on_both
def test_no_noise_is_the_clean_episode(backend):
    still = postures(backend, effect("joint_noise", std=0, gripper_rate=0), steps=3).record
    assert still.status == "ok"
    assert still.trajectory_digest == postures(backend, steps=3).record.trajectory_digest
