"""Each physical effect, by what it does to the motion."""

import json

import numpy as np
import pytest

from jostle.policies.tabletop import Expert
from jostle.scenes import Actuators, Bodies
from jostle.scenes.arms import Arms
from support.episodes import Recorder, play
from support.tabletop import tabletop, wait

G, FRICTION, MASS = 9.81, 0.8, 0.1
CLEAR = {"block_x": -0.2, "block_y": 0.2, "block_yaw": 0}
FINGERS = [f"{side}_finger_joint{n}" for side in ("left", "right") for n in (1, 2)]


def effect(kind, target, at_step=0, until_step=None, **args):
    return {
        "type": kind,
        "target": target,
        "at_step": at_step,
        "until_step": until_step,
        "args": args,
    }


def block_path(*effects, steps=12):
    scene = tabletop(max_steps=steps)
    policy = Recorder(scene.idle_action(), "block_pose")
    record = play(scene, policy, effects, params=CLEAR)
    assert record.status == "ok"
    return np.array([seen["block_pose"][:3] for seen in policy.seen]) - [-0.2, 0.2, 0.759]


def slide(*effects):
    """How far the block goes from 0.8 m/s."""
    return block_path(*effects, effect("push_body", "block", 2, impulse=0.08, direction=[1, 0, 0]))[
        -1, 0
    ]


def test_an_impulse_changes_the_momentum_by_that_much():
    scene = tabletop(max_steps=1)
    push = effect("push_body", "block", impulse=0.05, direction=[0, 3, 4])
    (receipt,) = play(scene, Recorder(scene.idle_action()), [push]).receipts
    before, after = map(json.loads, (receipt.before, receipt.after))
    assert np.subtract(after["block"], before["block"]) == pytest.approx([0, 0.03, 0.04])


def test_a_block_that_is_pushed_up_flies_as_its_mass_says():
    toss = effect("push_body", "block", impulse=0.4, direction=[0, 0, 1])
    for factor in (1, 2):
        height = block_path(effect("scale_mass", "block", factor=factor), toss)[2, 2]
        assert height == pytest.approx(0.4 / (MASS * factor) * 0.2 - G * 0.2**2 / 2, abs=0.006)


def test_scaling_a_mass_scales_the_inertia_once():
    scene = tabletop()
    inertia = scene.world.bodies["block"].inertia
    scene.part(Bodies).scale_mass("block", 3)
    assert scene.world.bodies["block"].inertia == pytest.approx(3 * inertia)


def test_an_impulse_on_a_link_is_a_brief_force():
    def limp():
        scene = tabletop()
        scene.part(Arms).set_opening("left", 0.5)
        for joint in scene.world.joints.values():
            joint.set_drive_property(0, 0)
        for link in scene.world.robots[0].links:
            link.disable_gravity = True
        return scene

    impulse = np.array([0.01, -0.02, 0.005])
    pushed, forced = limp(), limp()
    pushed.part(Bodies).push("left_hand", impulse)
    velocity = pushed.part(Bodies).velocity("left_hand")
    forced.part(Bodies).set_wrench(
        "left_hand", np.r_[impulse / forced.world.scene.timestep, 0, 0, 0]
    )
    forced.world.step()
    assert np.linalg.norm(velocity) > 0.01
    assert velocity == pytest.approx(forced.part(Bodies).velocity("left_hand"), abs=5e-4)


@pytest.mark.parametrize("target", ["block", "table"])
@pytest.mark.parametrize("factor", [1, 0.6, 0.25, 0.125])
def test_a_slide_is_as_long_as_the_scaled_friction_says(target, factor):
    distance = slide(effect("scale_friction", target, factor=factor))
    assert distance == pytest.approx(0.8**2 / (2 * G * FRICTION * factor), rel=0.05)


def test_friction_windows_compose():
    ended = effect("scale_friction", "block", until_step=1, factor=0.3)
    kept = effect("scale_friction", "block", factor=0.5)
    assert slide(ended, kept) == pytest.approx(slide(kept), rel=1e-3)


def test_two_bodies_with_scaled_friction_may_not_touch():
    both = effect("scale_friction", ["block", "table"], factor=0.5)
    assert "Scale only one" in play(tabletop(), Expert(), [both], expect_error=True).reason
    apart = effect("scale_friction", ["left_finger1", "left_finger2", "table"], factor=0.5)
    assert play(tabletop(), Expert(), [apart]).success


def test_a_slippery_block_slips_from_the_fingers():
    assert not play(tabletop(), Expert(), [effect("scale_friction", "block", factor=0.01)]).success


def test_a_wrench_keeps_acting():
    heights = block_path(effect("apply_force", "block", wrench=[0, 0, MASS * (G + 1), 0, 0, 0]))
    assert heights[[5, 10], 2] == pytest.approx([0.5**2 / 2, 1 / 2], rel=0.02)


def test_a_body_is_displaced_and_put_back():
    path = block_path(effect("displace_body", "block", 2, 5, delta=[0.05, 0, 0]))
    assert path[:7, 0] == pytest.approx([0, 0, 0.05, 0.05, 0.05, 0, 0], abs=1e-4)


def test_a_nudge_stays_on_the_table():
    moved = block_path(effect("nudge_body", "block", distance=0.03))[-1]
    assert (np.hypot(*moved[:2]), moved[2]) == pytest.approx((0.03, 0), abs=2e-4)


@pytest.mark.parametrize(("newtons", "success"), [(1.5, True), (0.4, False)])
def test_a_grip_holds_only_if_friction_bears_the_weight(newtons, success):
    # Two fingers need MASS × G / (2 × FRICTION) = 0.61 N each, and more to accelerate.
    record = play(tabletop(), Expert(), [effect("scale_actuator", FINGERS, factor=newtons / 20)])
    assert record.success == success
    assert json.loads(record.receipts[0].before)[FINGERS[0]] == [-20, 20]
    assert json.loads(record.receipts[0].after)[FINGERS[0]] == pytest.approx([-newtons, newtons])


def test_a_weak_shoulder_sags():
    scene = tabletop()
    height = scene.part(Bodies).position("left_hand")[2]
    scene.part(Actuators).scale_force_range("left_shoulder", 0.02)
    wait(scene, 10)
    assert scene.part(Bodies).position("left_hand")[2] < height - 0.1


def test_actuator_limits_set_the_limit():
    scene = tabletop(actuator_limits={"left_elbow": 3})
    assert list(scene.part(Actuators).force_range("left_elbow")) == [-3, 3]


def turn_waist(*effects):
    scene = tabletop(max_steps=16)
    action = scene.idle_action()
    action[0] = 1
    policy = Recorder(action, "states")
    play(scene, policy, effects)
    return np.array([seen["states"][0] for seen in policy.seen])


def test_a_control_range_stops_the_joint_until_it_ends():
    angles = turn_waist(effect("scale_control", "left_waist", until_step=8, factor=0.1))
    assert angles[[7, 15]] == pytest.approx([0.26, 1], abs=0.01)


@pytest.mark.parametrize("target", ["left_waist", "left_turret"])
def test_a_damped_joint_closes_on_its_target_at_the_rate_of_stiffness_over_damping(target):
    gaps = 1 - turn_waist(effect("scale_damping", target, factor=20))
    assert gaps[12] / gaps[8] == pytest.approx(np.exp(-0.4 * 80 / (1.6 * 20)), rel=0.03)


def test_a_damped_body_stops_spinning():
    scene = tabletop(params=CLEAR)
    scene.part(Bodies).move("block", np.array([0, 0, 2]))
    scene.part(Bodies).scale_damping("block", 100)
    block = scene.world.bodies["block"]
    block.angular_velocity = [0, 0, 1]
    wait(scene, 2)
    assert block.angular_velocity[2] == pytest.approx(np.exp(-5 * 0.2), rel=0.03)


def test_what_each_body_offers():
    offered = tabletop().part(Bodies).offers()["body"]
    abilities = {name: (bool(each["axes"]), each["dynamic"]) for name, each in offered.items()}
    assert abilities["block"] == (True, True)
    assert abilities["mat"] == (True, False)
    assert abilities["left_hand"] == (False, True)
    assert abilities["table"] == abilities["left_base"] == (False, False)


def test_a_drawn_push_on_a_link_is_along_the_horizontal_line_that_it_can_move_in():
    scene = tabletop(max_steps=1)
    traits = scene.part(Bodies).offers()["body"]
    assert [traits[name]["on_a_line"] for name in ("left_upper_arm", "left_hand")] == [True, False]
    assert not traits["left_turret"]["travels"]  # Its centre of mass is on its axis.
    push, sizes = effect("push_body", "left_upper_arm", impulse=1), []
    for seed in range(4):
        (receipt,) = play(scene, Recorder(scene.idle_action()), [push], seed).receipts
        sizes.append(np.linalg.norm(json.loads(receipt.after)["left_upper_arm"]))
    assert sizes == pytest.approx([sizes[0]] * 4, rel=1e-4)
    assert sizes[0] > 1e-3


def test_a_control_range_wider_than_the_joints_has_no_effect():
    scene = tabletop(max_steps=1)
    wider = effect("scale_control", FINGERS[0], factor=2)
    assert play(scene, Recorder(scene.idle_action()), [wider]).status == "no_effect"


@pytest.mark.parametrize("lag", [effect("delay_action", [], steps=5), effect("drop_action", [])])
def test_the_robot_stays_still_until_an_action_arrives(lag):
    scene = tabletop(max_steps=5)
    policy = Recorder(np.zeros(14), "states")
    play(scene, policy, [lag])
    assert policy.seen[-1]["states"] == pytest.approx(policy.seen[0]["states"], abs=5e-3)
