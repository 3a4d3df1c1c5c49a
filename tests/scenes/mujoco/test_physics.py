"""Each physical effect, against what mechanics says it must do."""

import json

import mujoco
import numpy as np
import pytest

from jostle.effects.registry import find_effect
from jostle.scenes import Bodies, Start
from support.episodes import Recorder, play
from support.gymnasium_envs import YARD, gymnasium_scene

STILL = [0, 0]
SECONDS = 1.0  # 50 steps of 10 substeps


@pytest.fixture(scope="module")
def yard():
    return gymnasium_scene()


def effect(type, target, at_step=0, until_step=None, **args):
    return {
        "type": type,
        "target": target,
        "at_step": at_step,
        "until_step": until_step,
        "args": args,
    }


def change(receipt, target):
    return np.array(json.loads(receipt.before)[target]), np.array(json.loads(receipt.after)[target])


def cart_speed(scene):
    return scene.simulation.data.joint("rail").qvel[0]


def test_an_impulse_changes_momentum_by_that_amount(yard):
    push = effect("push_body", "balloon", at_step=5, impulse=0.3, direction=[0, 3, 4])
    record = play(yard, Recorder(STILL), [push])
    before, after = change(record.receipts[0], "balloon")
    assert after - before == pytest.approx([0, 0.18, 0.24], abs=1e-12)
    # The centre of mass is off the body's origin: a push there must not set it spinning.
    assert yard.simulation.data.qvel[6:12] == pytest.approx([0, 0.36, 0.48, 0, 0, 0], abs=1e-9)


def test_a_joint_takes_up_the_part_of_an_impulse_that_is_across_it(yard):
    record = play(
        yard, Recorder(STILL), [effect("push_body", "cart", impulse=5, direction=[3, 4, 0])]
    )
    assert change(record.receipts[0], "cart")[1] == pytest.approx([0, 4, 0], abs=1e-12)


@pytest.mark.parametrize("factor", [1, 4])
def test_a_force_accelerates_a_mass_by_newtons_law(yard, factor):
    yard.reset(Start(0, 0, {}))
    yard.part(Bodies).remember()
    yard.part(Bodies).scale_mass("balloon", factor)
    yard.part(Bodies).set_wrench("balloon", np.array([1.0, 0, 0, 0, 0, 0]))
    for _ in range(50):
        yard.step(np.zeros(2))
    speed = yard.part(Bodies).velocity("balloon")
    yard.part(Bodies).restore()
    assert speed == pytest.approx([SECONDS / (0.5 * factor), 0, 0], abs=1e-9)


def test_a_scaled_mass_is_the_model_that_mujoco_would_compile():
    scene = gymnasium_scene()
    scene.reset(Start(0, 0, {}))
    model, extent = scene.simulation.model, scene.simulation.model.stat.extent
    scene.part(Bodies).scale_mass("crate", 3)
    text = YARD.format(friction=0.5, cone="elliptic", integrator="Euler")
    heavy = mujoco.MjModel.from_xml_string(text.replace('mass="2" friction', 'mass="6" friction'))
    for name in ("body_inertia", "body_subtreemass", "body_invweight0", "dof_invweight0", "dof_M0"):
        assert getattr(model, name) == pytest.approx(getattr(heavy, name))
    assert model.stat.extent == extent


@pytest.mark.parametrize("factor", [1, 0.4, 2])
def test_a_crate_slides_as_far_as_its_scaled_friction_lets_it(yard, factor):
    """The floor keeps its own coefficient, and MuJoCo takes the larger of the two."""
    shove = effect("push_body", "crate", at_step=5, impulse=2, direction=[1, 0, 0])
    scaling = effect("scale_friction", "crate", factor=factor)
    record = play(yard, Recorder(STILL), [scaling, shove], params={"crate_x": 0})
    assert change(record.receipts[0], "crate")[1] == pytest.approx([0.5 * factor])
    assert yard.simulation.data.qpos[0] == pytest.approx(1 / (2 * 0.5 * factor * 9.81), rel=0.1)


@pytest.mark.parametrize("integrator", ["Euler", "RK4", "implicitfast"])
@pytest.mark.parametrize("cone", ["elliptic", "pyramidal"])
def test_scaled_friction_is_exactly_that_of_two_smoother_surfaces(cone, integrator):
    options = {"cone": cone, "integrator": integrator}
    shove = effect("push_body", "crate", at_step=5, impulse=2, direction=[1, 1, 0])
    smooth = gymnasium_scene(options={**options, "friction": "0.125 0.00125 0.000025"})
    smooth_digest = play(smooth, Recorder(STILL), [shove]).trajectory_digest
    scaling = effect("scale_friction", "crate", factor=0.25)
    record = play(gymnasium_scene(options=options), Recorder(STILL), [shove, scaling])
    assert record.trajectory_digest == smooth_digest
    assert mujoco.get_mjcb_control() is None


@pytest.mark.parametrize(("target", "factor"), [("rail", 0.5), ("cart", 0.25), ("rail", 0)])
def test_damping_sets_how_fast_a_cart_slows(yard, target, factor):
    shove = effect("push_body", "cart", impulse=2, direction=[0, 1, 0])
    play(yard, Recorder(STILL), [effect("scale_damping", target, factor=factor), shove])
    assert cart_speed(yard) == pytest.approx(np.exp(-4 * factor / 2 * SECONDS), rel=0.01)


def speed_under(force):
    return pytest.approx(force / 4 * (1 - np.exp(-4 / 2 * SECONDS)), rel=0.01, abs=1e-12)


@pytest.mark.parametrize("factor", [0.5, 0])
def test_a_force_limit_caps_the_force(yard, factor):
    play(yard, Recorder([0, 10]), [effect("scale_actuator", "brake", factor=factor)])
    assert cart_speed(yard) == speed_under(4 * factor)


def test_a_control_range_caps_the_control_of_an_actuator_without_a_name(yard):
    play(yard, Recorder([10, 0]), [effect("scale_control", "0", factor=0.25)])
    assert cart_speed(yard) == speed_under(2)


def test_actuator_limits_give_an_unlimited_actuator_a_limit(yard):
    traits = yard.parts[0].offers()["actuator"]["0"]
    assert (traits["force_limit"], traits["control_limit"]) == (False, True)
    limited = gymnasium_scene(actuator_limits={"0": 6})
    assert limited.parts[0].offers()["actuator"]["0"]["force_limit"]
    for _ in range(2):
        play(limited, Recorder([10, 0]), [effect("scale_actuator", "0", factor=0.5)])
        assert cart_speed(limited) == speed_under(3)


@pytest.mark.parametrize(
    ("body", "delta"), [("balloon", [0.1, 0.2, 0.3]), ("marker", [1, 0, -1]), ("cart", [0, 0.5, 0])]
)
def test_a_free_a_mocap_and_a_sliding_body_move_there_and_back(yard, body, delta):
    record = play(yard, Recorder(STILL), [effect("displace_body", body, 3, 9, delta=delta)])
    start, end = (change(receipt, body) for receipt in record.receipts)
    assert start[1] - start[0] == pytest.approx(delta, abs=1e-12)
    assert end[1] == pytest.approx(start[0], abs=1e-9)


def test_a_nudge_is_as_long_as_declared_and_stays_in_the_plane(yard):
    nudge = effect("nudge_body", "crate", distance=0.2)
    changes = [
        change(play(yard, Recorder(STILL), [nudge], seed).receipts[0], "crate") for seed in (1, 2)
    ]
    moves = np.array([after - before for before, after in changes])
    assert np.linalg.norm(moves[:, :2], axis=1) == pytest.approx([0.2, 0.2])
    assert not moves[:, 2].any()
    assert not np.allclose(*moves)


@pytest.mark.parametrize(
    ("type", "body", "args", "refusal"),
    [
        ("displace_body", "cart", {"delta": [1, 0, 0]}, "only be moved along"),
        ("push_body", "cart", {"direction": [1, 0, 1]}, "only move along [0.0, 1.0, 0.0]"),
        ("apply_force", "cart", {"wrench": [1, 0, 0, 1, 1, 1]}, "turn about nothing"),
        ("displace_body", "world", {"delta": [1, 0, 0]}, "no free or sliding joint"),
        ("displace_body", "4", {"delta": [0, 1, 0]}, "a part of 'cart'"),
        ("push_body", "marker", {"direction": None}, "fixed in place"),
        ("scale_friction", "4", {}, "no surface"),
        ("scale_damping", "crate", {}, "no damping"),
        ("scale_mass", "world", {}, "not moved by forces"),
    ],
)
def test_what_could_change_nothing_is_refused(yard, type, body, args, refusal):
    yard.reset(Start(0, 0, {}))
    traits = yard.part(Bodies).offers()["body"][body]
    (message,) = find_effect(type).check_target(body, traits, args)
    assert refusal in message


def test_an_unstable_simulation_is_an_error_and_leaves_no_trace(yard, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clean = play(yard, Recorder([1, 1]))
    blast = effect("apply_force", "balloon", wrench=[1e14, 0, 0, 0, 0, 0])
    for _ in range(2):
        record = play(yard, Recorder(STILL), [blast], expect_error=True)
        assert "unstable" in record.reason
        assert "BADQACC" in record.reason
    assert play(yard, Recorder([1, 1])).trajectory_digest == clean.trajectory_digest
    assert not list(tmp_path.iterdir())


def test_nothing_reaches_the_next_episode(yard):
    shove = effect("push_body", "crate", impulse=2, direction=[1, 0, 0])
    before = play(yard, Recorder([10, 10]), [shove])
    everything = [
        effect("apply_force", "crate", wrench=[1, 2, 3, 4, 5, 6]),
        effect("scale_actuator", "brake", factor=0.1),
        effect("scale_control", "0", factor=0.1),
        effect("scale_damping", "rail", factor=3),
        effect("scale_friction", "crate", factor=0.1),
        effect("scale_mass", "crate", factor=3),
    ]
    assert play(yard, Recorder([10, 10]), everything).status == "ok"
    assert play(yard, Recorder([10, 10]), [shove]).trajectory_digest == before.trajectory_digest


def test_what_a_users_effect_does_to_gravity_or_a_joints_force_is_undone_too(yard):
    yard.reset(Start(0, 0, {}))
    model, data = yard.simulation.model, yard.simulation.data
    yard.part(Bodies).remember()
    model.opt.gravity[2], model.opt.viscosity, data.qfrc_applied[0] = -1.6, 3, 5
    yard.part(Bodies).restore()
    assert (model.opt.gravity[2], model.opt.viscosity, data.qfrc_applied[0]) == (-9.81, 0, 0)
