"""Run in LIBERO's environment: play the same episodes on the lean path and on LIBERO's own step."""

import numpy as np

from jostle.scenes import Actuators, Bodies, Start
from jostle.scenes.arms import Arms


def perturb(scene, step, item):
    actuators, bodies, arms = scene.part(Actuators), scene.part(Bodies), scene.part(Arms)
    if step == 0:
        for part in scene.parts:
            part.remember()
        actuators.scale_force_range("gripper0_gripper_finger_joint1", 0.4)
        bodies.scale_friction(item, 0.3)
        bodies.scale_mass("robot0_link5", 2)
    if step == 4:
        actuators.scale_control_range("robot0_torq_j2", 0.35)
        actuators.scale_control_range("gripper0_gripper_finger_joint2", 0.8)
        bodies.set_wrench("robot0_link7", np.array([1.0, 0, 0, 0, 0, 0]))
    if step in (0, 6):
        (arm,) = arms.names()
        arms.set_angles(arm, arms.angles(arm) + 0.02)
    if step == 8:
        bodies.move(item, np.array([0.01, 0.02, 0]))


def play(scene, steps, is_perturbed):
    """Every state and field of an episode in which the hand gropes at an object."""
    np.random.seed(0)
    scene.reset(Start(0, 0, {}))
    item, rng, numbers = next(iter(scene.env.objects_dict)), np.random.default_rng(0), []
    for step in range(steps):
        if is_perturbed:
            perturb(scene, step, f"{item}_main")
        fields = scene.observe()
        action = rng.uniform(-1.2, 1.2, 7)
        action[:3] = 0.3 * action[:3] + 20 * (fields[f"{item}_pos"] - fields["robot0_eef_pos"])
        success = scene.step(action).success
        fields = [value for name, value in scene.observe().items() if name != "instruction"]
        numbers.append(np.concatenate([success, scene.state(), *fields], axis=None))
    for part in reversed(scene.parts):
        part.restore()
    return np.array(numbers)


def largest_gap(scene, steps):
    assert scene.details["controller"] == "lean"
    lean = [play(scene, steps, is_perturbed) for is_perturbed in (False, True)]
    scene._why_stock = "it is the baseline"
    stock = [play(scene, steps, is_perturbed) for is_perturbed in (False, True)]
    scene._why_stock = None
    assert not np.array_equal(*stock)
    return np.abs(np.subtract(lean, stock)).max()
