"""Receipts and refusals against what MuJoCo itself then does, on small models drawn at random."""

import json
import runpy

import mujoco
import numpy as np
import pytest

from jostle.effects.registry import find_effect
from jostle.errors import JostleError
from jostle.scenes import Bodies, Start
from jostle.scenes.mobility import span
from jostle.scenes.mujoco import simulation
from support.episodes import Recorder, play
from support.gymnasium_envs import gymnasium_scene, mjcf

BALL = '<geom size="0.1" mass="1"/>'


def rig(world, rest=""):
    scene = gymnasium_scene("Rig-v0", options={"xml": mjcf(world, rest)})
    scene.reset(Start(0, 0, {}))
    return scene


def body(*joints, geom=BALL):
    return f'<body name="b">{"".join(f"<joint {each}/>" for each in joints)}{geom}</body>'


def slide(axis):
    return f'type="slide" axis="{axis}"'


def sides(record, target):
    receipt = record.receipts[0]
    return (np.array(json.loads(side)[target]) for side in (receipt.before, receipt.after))


def refusals(scene, type, target="b", kind="body", **args):
    offers = {key: names for part in scene.parts for key, names in part.offers().items()}
    return list(find_effect(type).check_target(target, offers[kind][target], args))


@pytest.mark.parametrize("seed", range(40))
def test_a_limit_has_an_effect_exactly_if_it_changes_the_force_at_full_command(seed):
    rng = np.random.default_rng(seed)
    force, control, through = (f'"{-a} {b}"' for a, b in rng.choice([1, 2, 5, 20], (3, 2)))
    limit, on_tendon = f"actuatorfrcrange={through}", seed % 3 == 0
    gear, gain = rng.choice([1, 4, -3]), rng.choice([1, 0.5, -2])
    scene = rig(
        body(f'name="x" {slide("1 0 0")} {"" if on_tendon else limit}'),
        f'<tendon><fixed name="t" {limit}><joint joint="x" coef="1"/></fixed></tendon>'
        f'<actuator><general name="a" {"tendon" if on_tendon else "joint"}="{"xt"[on_tendon]}" '
        f'gear="{gear}" gainprm="{gain}" forcerange={force} ctrlrange={control}/></actuator>',
    )
    type, factor = rng.choice(["scale_actuator", "scale_control"]), rng.choice([0.05, 0.3, 0.7, 3])
    scaling = {"type": str(type), "target": "a", "args": {"factor": factor}}

    def forces(perturbations):
        found = []
        for command in (-99, 99):
            record = play(scene, Recorder([command]), perturbations)
            found.append(scene.simulation.data.qfrc_actuator[0])
        return record, sorted(found)

    (_, clean), (record, scaled) = forces([]), forces([scaling])
    assert record.status == ("no_effect" if scaled == clean else "ok")
    before, after = sides(record, "a")
    assert np.ptp(after) / np.ptp(before) == pytest.approx(np.ptp(scaled) / np.ptp(clean))
    traits = scene.parts[0].offers()["actuator"]["a"]
    warnings = list(find_effect(type).warn_of_target("a", traits, {"factor": factor}))
    assert bool(warnings) == (scaled == clean)


@pytest.mark.parametrize(
    ("option", "attribute"),
    [
        ('<option actuatorgroupdisable="2"/>', 'group="2"'),
        ('<option><flag actuation="disable"/></option>', ""),
        ("", 'gear="0"'),
    ],
)
def test_the_limit_of_an_actuator_that_exerts_nothing_has_no_effect(option, attribute):
    servo = f'<position name="a" joint="x" forcerange="-1 1" ctrlrange="-1 1" {attribute}/>'
    scene = rig(body('name="x"'), f"{option}<actuator>{servo}</actuator>")
    for type in ("scale_actuator", "scale_control"):
        halved = {"type": type, "target": "a", "args": {"factor": 0.5}}
        assert play(scene, Recorder([1]), [halved]).status == "no_effect"


@pytest.mark.parametrize(("factor", "status"), [(0.1, "no_effect"), (0.005, "ok")])
def test_a_servo_cant_reach_a_limit_beyond_its_stiffness_times_its_travel(factor, status):
    servo = '<position name="a" joint="x" kp="10" ctrlrange="-1 1" forcerange="-1000 1000"/>'
    scene = rig(body(f'name="x" {slide("1 0 0")} range="-1 1"'), f"<actuator>{servo}</actuator>")
    weaker = {"type": "scale_actuator", "target": "a", "args": {"factor": factor}}
    clean, record = (play(scene, Recorder([1]), each) for each in ([], [weaker]))
    assert record.status == status
    assert (record.trajectory_digest == clean.trajectory_digest) == (status == "no_effect")


def test_a_force_that_the_environment_overwrites_is_an_error():
    scene = rig(body('type="free"'))
    inner, step = scene.env.unwrapped, scene.env.unwrapped.step
    inner.step = lambda action: inner.data.xfrc_applied.fill(0) or step(action)
    wind = {"type": "apply_force", "target": "b", "args": {"wrench": [1, 0, 0, 0, 0, 0]}}
    assert "overwrites" in play(scene, Recorder([0]), [wind], expect_error=True).reason
    assert play(scene, Recorder([0])).status == "ok"


@pytest.mark.parametrize("seed", range(40))
def test_the_receipt_shows_the_friction_of_the_contact_that_mujoco_makes(seed):
    rng = np.random.default_rng(seed)

    def surface():
        condim, friction = rng.choice([1, 3, 4]), rng.choice([0, 0.3, 0.8])
        return f'condim="{condim}" friction="{friction}"'

    floor, own = (f'{surface()} priority="{rng.integers(2)}"' for _ in range(2))
    contact = rng.choice(
        [
            f'<pair geom1="f" geom2="g" condim="{rng.choice([1, 3])}" friction="0.6 0.6"/>',
            '<exclude body1="world" body2="b"/>',
            "",
        ],
        p=[0.25, 0.1, 0.65],
    )
    scene = rig(
        f'<geom name="f" type="plane" size="1 1 1" pos="0 0 -0.09" {floor}/>'
        + body('type="free"', geom=f'<geom name="g" size="0.1" {own}/>'),
        f"<contact>{contact}</contact>",
    )
    made = scene.simulation.data.contact
    acting = sum(made.friction[:, 0] * (made.dim > 1)).round(3) if len(made) else 0
    assert bool(refusals(scene, "scale_friction", factor=2)) == (acting == 0)
    doubled = {"type": "scale_friction", "target": "b", "args": {"factor": 2}}
    record = play(scene, Recorder([0]), [doubled])
    assert np.ravel(list(sides(record, "b"))) == pytest.approx([acting, 2 * acting])
    assert record.status == ("ok" if acting else "no_effect")


@pytest.mark.parametrize("seed", range(30))
def test_a_body_travels_and_turns_in_the_directions_that_some_posture_allows(seed):
    rng = np.random.default_rng(seed)
    axes = ["1 0 0", "0 1 0", "0 0 1"]
    joints = [
        f'type="{rng.choice(["slide", "hinge"])}" axis="{rng.choice(axes)}" armature="1" '
        f'pos="{rng.choice([*axes, "0 0 0"])}"'
        for _ in range(rng.integers(1, 4))
    ]
    scene = rig(body(*joints))
    bodies = scene.part(Bodies)
    traits, columns = bodies.offers()["body"]["b"], []
    for _ in range(10):
        scene.simulation.data.qpos[:] = rng.normal(size=len(joints))
        columns.extend(bodies.jacobian("b").T)
    for trait, vectors in zip(("travels", "turns"), np.hsplit(np.array(columns), 2), strict=True):
        claimed, seen = np.reshape(traits[trait], (-1, 3)), span(vectors)
        assert claimed.T @ claimed == pytest.approx(seen.T @ seen, abs=1e-9)


@pytest.mark.parametrize(
    ("joints", "line"),
    [
        ([slide("1 0 0"), slide("0 0 1")], [1, 0, 0]),
        ([slide("3 4 0")], [0.6, 0.8, 0]),
        ([slide("0 0 1")], [0, 0, 1]),
        ([slide("1 0 1"), slide("0 1 0")], [0, 1, 0]),
    ],
)
@pytest.mark.parametrize(("type", "size"), [("push_body", "impulse"), ("nudge_body", "distance")])
def test_a_drawn_push_or_nudge_has_its_full_size_either_way_along_a_line(joints, line, type, size):
    scene, signs = rig(body(*joints)), set()
    for seed in range(6):
        record = play(
            scene, Recorder([0]), [{"type": type, "target": "b", "args": {size: 2}}], seed
        )
        before, after = sides(record, "b")
        signs.add(sign := record.draws[0]["sign"])
        assert after - before == pytest.approx(2 * sign * np.array(line), abs=1e-9)
    assert signs == {-1, 1}


def test_what_a_wheel_a_weld_or_a_flag_keeps_from_acting_is_refused():
    wheel = rig(body('axis="0 1 0" damping="1"'), '<option><flag damper="disable"/></option>')
    assert "can only turn" in refusals(wheel, "push_body", direction=None)[0]
    assert not refusals(wheel, "apply_force", wrench=[0, 0, 0, 0, 1, 0])
    assert "no damping" in refusals(wheel, "scale_damping", factor=2)[0]
    welded = rig(body('type="free"'), '<equality><weld body1="b"/></equality>')
    assert "welded to the world" in refusals(welded, "nudge_body", distance=1)[0]
    assert refusals(welded, "scale_mass", factor=2)
    led = rig(
        '<body name="m" mocap="true"/>' + body('type="free"'),
        '<equality><weld body1="b" body2="m"/></equality>',
    )
    assert not refusals(led, "push_body", direction=None)


def test_moving_one_body_leaves_anothers_lagging_position_as_it_was():
    scene = rig(body(slide("0 0 1")) + f'<body name="c" pos="1 0 0"><freejoint/>{BALL}</body>')
    policy = Recorder([0], "states")
    play(scene, policy)
    clean = policy.seen[2]["states"]
    move = {"type": "displace_body", "target": "c", "at_step": 2, "args": {"delta": [0, 1, 0]}}
    play(scene, policy, [move])
    assert list(policy.seen[2]["states"] - clean) == [0, 0, 0, 0, 1, 0]
    assert scene.lagging() == ["later"]


def test_a_mujoco_that_is_too_old_is_named(monkeypatch):
    monkeypatch.setattr(mujoco, "mj_version", lambda: 316)
    with pytest.raises(JostleError, match=r"needs MuJoCo 3\.2\.1 or later"):
        runpy.run_path(simulation.__file__)
