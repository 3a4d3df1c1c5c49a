import dataclasses
import functools
import json

import numpy as np
import pytest
from gymnasium.wrappers import TransformObservation

from jostle.effects.registry import bundled_effects
from jostle.episode.probe import probe
from jostle.episode.record import plain
from jostle.errors import JostleError
from jostle.loading import importing_from
from jostle.plan.axes import declared_axes
from jostle.plan.default_axes import default_axes
from jostle.scenes import SceneSettings
from jostle.scenes.backends import open_scene
from jostle.scenes.capabilities import Capabilities
from jostle.study.perturbations import check, scene_faults
from jostle.study.scenarios import Declaration
from support.docs import write_files
from support.episodes import play
from support.gymnasium_envs import gymnasium_scene
from support.lift import FINGERS
from support.suite import lasting, scene_on


@functools.cache
def scene_of(name):
    if name in ("robosuite", "sapien"):
        return scene_on(name)
    if name == "Yard-v0":
        return gymnasium_scene(max_steps=200)
    return open_scene("gymnasium", name, SceneSettings(has_success=False))


@functools.cache
def offered_by(name):
    return dataclasses.replace(probe(scene_of(name), {}, {}), max_steps=200)


def axes_of(name, **keys):
    return {axis.name: axis for axis in default_axes(offered_by(name), name, **keys).axes}


def reasons_of(name, **keys):
    return {
        each.name: each.reason for each in default_axes(offered_by(name), name, **keys).left_out
    }


def harsh(name, axis):
    return axes_of(name)[axis].ladder[-1]


class Fidget:
    def __init__(self, scene):
        self.scene, self.rng = scene, np.random.default_rng(0)

    def act(self, observation):
        return self.scene.idle_action() + self.rng.normal(0, 0.01, self.scene.action_size)


def declared(*perturbations):
    return declared_axes([check(Declaration(**each)) for each in perturbations]).axes


def test_ranges_are_scaled_by_the_scene():
    model, step = scene_of("Walker2d-v5").env.unwrapped.model, 0.008
    total, torso = model.body_mass.sum(), model.body("torso").mass[0]
    axes = {name: axis.ladder[-1] for name, axis in axes_of("Walker2d-v5").items()}
    assert axes["delay_action"].args["steps"] == round(0.15 / step)
    delays = [rung.args["steps"] for rung in axes_of("Walker2d-v5")["delay_action"].ladder]
    assert delays == [1, 2, 3, 5, 6, 8, 10, 13, 16, 19]
    assert axes["push_body on torso"].args["impulse"] == pytest.approx(4 * total, rel=0.05)
    assert axes["push_body on torso"].at_step == 200 / 4
    factor = axes["scale_mass on torso up"].args["factor"]
    assert (factor - 1) * torso == pytest.approx(total, rel=0.05)
    assert harsh("robosuite", "delay_action").args == {"steps": 3}
    assert harsh("Pendulum-v1", "action_noise").args == {"std": 0.2 * 2}


def test_noise_follows_a_fields_unit():
    scene = open_scene("gymnasium", "Pendulum-v1", SceneSettings(has_success=False))
    scene.env = TransformObservation(scene.env, lambda value: 1000 * value, None)
    (axis,) = default_axes(probe(scene, {}, {}), "", only=["observation_noise"]).axes
    usual = harsh("Pendulum-v1", "observation_noise on states").args["std"]
    assert axis.ladder[-1].args["std"] == pytest.approx(1000 * usual)


def test_a_group_splits_into_parts_with_the_same_levels():
    axes = axes_of("robosuite")
    group = axes["scale_actuator on gripper0_right_gripper_finger_joint* down"]
    assert [axes[part].ladder[0].target for part in group.parts] == [[name] for name in FINGERS]
    factors = [rung.args["factor"] for rung in group.ladder]
    assert factors == pytest.approx(np.linspace(0.915, 0.15, 10))
    for part in group.parts:
        assert [rung.args["factor"] for rung in axes[part].ladder] == factors
    assert {*group.parts, group.name.replace("down", "up")} <= set(group.rivals)
    assert group.parts[1] not in axes[group.parts[0]].rivals


@pytest.mark.parametrize("name", ["robosuite", "sapien", "Walker2d-v5", "Yard-v0"])
def test_every_axis_can_be_declared_and_has_words(name):
    axes = axes_of(name)
    assert len({axis.ladder[0].stream for axis in axes.values()}) == len(axes) > 20
    for axis in axes.values():
        assert all(axis.name in axes[rival].rivals for rival in axis.rivals)
        assert len({rung.in_words() for rung in axis.ladder}) == len(axis.ladder)
        for rung in axis.ladder[0], axis.ladder[-1]:
            checked = check(Declaration(**rung.stored))
            assert not [*checked.faults, *scene_faults(checked, name, offered_by(name))]
            assert checked.resolve() == rung
            assert "(" not in rung.in_words()


@pytest.mark.parametrize(
    "name", [pytest.param("robosuite", marks=pytest.mark.slow), "sapien", "Walker2d-v5"]
)
def test_axes_that_are_no_rivals_take_effect_together(name):
    offered = dataclasses.replace(offered_by(name), max_steps=8)
    axes = default_axes(offered, name).axes
    parts = {part for axis in axes for part in axis.parts}
    waiting = [axis for axis in axes if axis.name not in parts]
    while waiting:
        chosen = {}
        for axis in waiting:
            if chosen.keys().isdisjoint(axis.rivals):
                chosen[axis.name] = axis.ladder[-1].stored
        waiting = [axis for axis in waiting if axis.name not in chosen]
        with lasting(scene_of(name), 4) as scene:
            record = play(scene, Fidget(scene), chosen.values())
        # So short an episode may drop only what a delay has held still already.
        receipts = [each for each in record.receipts if not each.type.startswith("drop_")]
        assert [each.type for each in receipts if not each.changed] == []


def test_leaving_out_an_axis_changes_no_other():
    everything, fewer = axes_of("Walker2d-v5"), axes_of("Walker2d-v5", skip=["action", "torso"])
    gone = everything.keys() - fewer.keys()
    assert {"delay_action", "push_body on torso"} <= gone
    assert all("action" in name or "torso" in name for name in gone)
    assert [axis.ladder for axis in fewer.values()] == [everything[name].ladder for name in fewer]


def test_only_takes_effects_groups_and_targets():
    assert list(axes_of("robosuite", only=["layout", "fog"], skip=["agentview"])) == [
        "target_pose",
        "distractors",
        "fog on images.robot0_eye_in_hand",
    ]
    on_cube = axes_of("robosuite", only=["cube_main"]).values()
    assert {tuple(axis.ladder[0].target) for axis in on_cube} == {("cube_main",)}
    with pytest.raises(JostleError, match=r"`skip` names 'trso'.*Did you mean 'torso'"):
        axes_of("Walker2d-v5", skip=["trso"])


def test_what_cannot_be_tried_is_left_out_with_its_reason():
    reasons = reasons_of("CartPole-v1")
    assert "whole numbers" in reasons["action_noise"]
    assert "give the scene `cameras`" in reasons["light_color"]
    tried = {axis.ladder[0].type for axis in axes_of("CartPole-v1").values()}
    assert tried | set(reasons) == {name for name, own in bundled_effects().items() if own.ranges}
    assert "off already" in reasons_of("robosuite", only=["shadows"])["shadows off"]
    assert "no range" in reasons_of("Yard-v0", only=["displace_body"])["displace_body"]
    drifting = dataclasses.replace(offered_by("robosuite"), idle_drift=0.1)
    (left_out,) = default_axes(drifting, "Lift", only=["delay_action"]).left_out
    assert "`idle_action`" in left_out.reason


def test_a_cached_probe_gives_the_same_axes():
    stored = json.dumps(plain(dataclasses.asdict(offered_by("Yard-v0"))), sort_keys=True)
    cached = Capabilities(**json.loads(stored))
    assert default_axes(cached, "") == default_axes(offered_by("Yard-v0"), "")


def test_the_manuals_effects_declare_ranges(tmp_path):
    write_files("docs/writing-an-effect.md", tmp_path)
    own = ["my_effects:Deadband", "my_world_effects:AddPayload"]
    with importing_from(tmp_path):
        axes = axes_of("Yard-v0", only=["bundled", *own])
    added = {name: axes[name].ladder[-1].args for name in axes.keys() - axes_of("Yard-v0").keys()}
    assert added == {
        own[0]: {"width": 1},
        f"{own[1]} on balloon": {"kg": 0.25},
        f"{own[1]} on cart": {"kg": 1},
        f"{own[1]} on crate": {"kg": 1},
    }


def test_declared_axes():
    heavy = {"type": "scale_mass", "target": "a", "args": {"factor": {"search": [1, 3]}}}
    delay, up, down, stale, noise = declared(
        {"type": "delay_action", "args": {"steps": {"search": [0, 3]}}},
        heavy,
        heavy | {"args": {"factor": {"search": [0.9, 0.4]}}},
        {"type": "drop_observation", "target": "states", "stream": 7},
        {"type": "observation_noise", "target": "states", "args": {"std": 1}},
    )
    assert [rung.args["steps"] for rung in delay.ladder] == [1, 2, 3]
    assert [rung.args["factor"] for rung in up.ladder] == pytest.approx(np.linspace(1.2, 3, 10))
    assert [down.ladder[end].args["factor"] for end in (0, -1)] == [0.9, 0.4]
    assert (delay.rivals, up.rivals, noise.rivals) == ((), (down.name,), (stale.name,))
    assert [rung.stream for rung in stale.ladder] == [7]
    assert declared(heavy)[0].ladder == up.ladder
    with pytest.raises(JostleError, match="no `sweep`"):
        declared(heavy | {"args": {"factor": {"sweep": [2, 3]}}})
