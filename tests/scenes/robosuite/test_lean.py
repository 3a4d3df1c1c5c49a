"""The lean path against robosuite's own step."""

import numpy as np
import pytest

from jostle.policies.lift import StatePolicy
from jostle.scenes import Actuators, Bodies, Start
from jostle.scenes.arms import Arms
from support.lift import FINGERS, robosuite_scene


def largest_gap(act, steps, perturb=None, **settings):
    """Between the two paths' states and fields, over a whole episode."""
    lean, stock = robosuite_scene(**settings), robosuite_scene(**settings, fast_controller=False)
    assert lean.details["controller"] == "lean"
    assert stock.details["controller"].startswith("stock")
    for scene in (lean, stock):
        scene.reset(Start(4, 4, {}))
    gap = 0.0
    for step in range(steps):
        action = act(stock)
        if perturb:
            perturb(lean, step)
            perturb(stock, step)
        assert lean.step(action) == stock.step(action)
        gap = max(gap, np.abs(numbers(lean) - numbers(stock)).max())
    return gap


def numbers(scene):
    fields = [value for name, value in scene.observe().items() if name != "instruction"]
    return np.concatenate([scene.state(), *fields], axis=None)


def flailing():
    rng = np.random.default_rng(0)
    return lambda scene: rng.uniform(-1.5, 1.5, scene.action_size)


def perturb(scene, step):
    actuators, bodies = scene.part(Actuators), scene.part(Bodies)
    if step == 0:
        actuators.scale_force_range(FINGERS[0], 0.4)
        bodies.scale_friction("cube_main", 0.3)
        bodies.scale_mass("robot0_link5", 2)
    if step == 4:
        actuators.scale_control_range("robot0_torq_j2", 0.35)
        actuators.scale_control_range(FINGERS[1], 0.8)
        bodies.set_wrench("robot0_link7", np.array([1.0, 0, 0, 0, 0, 0]))
        bodies.scale_damping("robot0_joint1", 20)
    if step in (0, 6):
        arms = scene.part(Arms)
        (arm,) = arms.names()
        arms.set_angles(arm, arms.angles(arm) + 0.02)
    if step == 8:
        bodies.move("cube_main", np.array([0.01, 0.02, 0]))
        bodies.push("robot0_link7", np.array([0, 0.5, 0]))


@pytest.mark.parametrize("perturb", [None, perturb])
def test_it_agrees_through_a_grasp(perturb):
    policy = StatePolicy()
    assert largest_gap(lambda scene: policy.act(scene.observe()), 40, perturb) == 0


def test_it_agrees_with_the_arm_stretched_towards_a_singularity():
    assert largest_gap(lambda scene: np.array([1, 0, 0.6, 0, -0.3, 0, 0]), 70) == 0


def arm_config(**changes):
    arm = {"type": "OSC_POSE", "interpolation": None, "gripper": {"type": "GRIP"}, **changes}
    return {"type": "BASIC", "body_parts": {"right": {"ramp_ratio": 0.2, **arm}}}


def test_it_agrees_in_the_worlds_frame_with_coupling_and_gains_in_the_action():
    changes = {"input_ref_frame": "world", "uncouple_pos_ori": False, "impedance_mode": "variable"}
    flail = flailing()

    def act(scene):
        return flail(scene) + np.repeat([2, 100, 0], [6, 6, 7])

    assert largest_gap(act, 8, controller_configs=arm_config(**changes)) == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"robots": "Sawyer"},
        {"robots": "Baxter"},
        {"robots": "UR5e"},
        {"robots": "Kinova3"},
        {"controller_configs": "OSC_POSITION", "control_freq": 10},
        {"control_freq": 50},
        {"control_freq": 100},
        {"control_freq": 25},
        {"control_freq": 5},
        {"task": "Door"},
        {"task": "PickPlace"},
        {"task": "TwoArmLift", "robots": ["Panda", "Sawyer"]},
        {"task": "TwoArmPegInHole", "robots": ["Panda", "Panda"]},
    ],
)
def test_it_agrees_on_other_robots_and_tasks(settings):
    assert largest_gap(flailing(), 20, **settings) == 0


@pytest.mark.parametrize(
    "settings",
    [
        {"controller_configs": "JOINT_TORQUE"},
        {"controller_configs": arm_config(interpolation="linear")},
        {"control_freq": 30},
        {"task": "Wipe"},
    ],
)
def test_anything_else_takes_the_stock_path_by_itself(settings):
    scene = robosuite_scene(cameras={}, **settings)
    assert scene.details["controller"].startswith("stock: ")
    scene.reset(Start(0, 0, {}))
    scene.step(scene.idle_action())
    assert scene.env.robots[0].recent_qpos.current.any()


def test_so_does_another_version(monkeypatch):
    env = robosuite_scene().env
    from jostle.scenes.robosuite.lean import why_stock

    monkeypatch.setattr("robosuite.__version__", "1.5.3")
    assert "1.5.3" in why_stock(env)
