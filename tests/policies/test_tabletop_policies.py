import pytest

from jostle.policies.tabletop import CameraPolicy, Expert
from support.episodes import play
from support.tabletop import CAMERAS, TASKS, tabletop


def successes(scene, policy, seeds, *effects):
    declared = [{"type": kind, "args": args} for kind, args in effects]
    return sum(play(scene, policy, declared, seed).success for seed in range(seeds))


@pytest.mark.parametrize("task", TASKS)
def test_the_expert_solves_clean_episodes(task):
    assert successes(tabletop(task), Expert(), 20) >= 19


@pytest.mark.parametrize("task", TASKS)
def test_the_expert_copes_with_another_posture_and_layout(task):
    changes = [("joint_noise", {}), ("target_pose", {}), ("distractors", {})]
    assert successes(tabletop(task), Expert(), 5, *changes) == 5


def test_the_expert_tries_again_when_the_object_is_moved_from_under_its_hand():
    away = {
        "type": "displace_body",
        "target": "block",
        "at_step": 17,
        "args": {"delta": [0, 0.1, 0]},
    }
    scene = tabletop()
    undisturbed, disturbed = play(scene, Expert()), play(scene, Expert(), [away])
    assert disturbed.success
    assert disturbed.steps > 2 * undisturbed.steps


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
def test_the_camera_policy_needs_only_pictures_joints_and_the_instruction(task):
    class Blinkered(CameraPolicy):
        def act(self, observation):
            return super().act(Allowed(observation))

    class Allowed:
        def __init__(self, observation):
            self.observation = observation

        def __getitem__(self, field):
            assert field in ("states", "instruction") or field.startswith("images.")
            return self.observation[field]

    assert successes(tabletop(task, cameras=CAMERAS), Blinkered(), 20) >= 16


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "effect"),
    [
        ("lift_pot", ("gaussian_blur", {"sigma": 10})),
        ("hand_over", ("fog", {"alpha": 1.5})),
        ("place_block", ("light_color", {"tint": [3.5, 0.1, 0.1]})),
        ("place_block", ("camera_distance", {"factor": 0.5})),
        ("pick_object", ("reword_instruction", {})),
    ],
)
def test_what_fools_the_camera_policy_leaves_the_expert_unmoved(task, effect):
    scene = tabletop(task, cameras=CAMERAS)
    assert successes(scene, CameraPolicy(), 10, effect) <= 6
    perturbed = play(scene, Expert(), [{"type": effect[0], "args": effect[1]}])
    assert perturbed.status == "ok"
    assert perturbed.trajectory_digest == play(scene, Expert()).trajectory_digest
