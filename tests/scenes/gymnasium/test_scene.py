import gymnasium
import numpy as np
import pytest

from jostle.episode.probe import probe
from jostle.errors import JostleError
from jostle.scenes import Bodies, Outcome, SceneSettings, Start
from jostle.scenes.backends import open_scene
from support.dial import Dial
from support.episodes import Recorder, play
from support.gymnasium_envs import gymnasium_scene, mjcf

SIZE = {"width": 48, "height": 32}
LIFT_CRATE = {
    "type": "displace_body",
    "target": "crate",
    "args": {"delta": [0, 0, 1]},
    "at_step": 3,
}


def corridor(**settings):
    defaults = {"max_steps": 9, "success": "arrived", "seed_option": "layout"}
    return gymnasium_scene("Corridor-v0", **defaults | settings)


@pytest.mark.parametrize("task", ["Reacher-v5", "Hopper-v5", "Pusher-v5"])
def test_an_episode_is_gymnasiums_own(task):
    scene = open_scene("gymnasium", task, SceneSettings(12))
    scene.env = Verdicts(scene.env, [False] * 12)
    policy = Recorder([0.3] * scene.action_size, "states")
    play(scene, policy, seed=7)
    env = gymnasium.make(task)
    expected = [env.reset(seed=7)[0]]
    expected += [env.step(np.float32(policy.action))[0] for _ in policy.seen[1:]]
    assert np.array_equal([seen["states"] for seen in policy.seen], expected)
    assert any(traits["axes"] for traits in scene.part(Bodies).offers()["body"].values())


def test_a_dicts_keys_are_fields_and_a_discrete_action_is_one_number():
    policy = Recorder([0.9], "place", "goal.place", "instruction")
    record = play(corridor(), policy)
    assert (record.success, record.steps) == (True, 3)
    assert [seen["goal.place"][0] - seen["place"] for seen in policy.seen] == [3, 2, 1]


def test_an_action_outside_a_discrete_space_is_an_error():
    assert "outside the space" in play(corridor(), Recorder([2]), expect_error=True).reason


def test_seed_option_makes_an_environment_repeatable():
    assert not probe(corridor(seed_option=None, options={"layout": 0}), {}, {}).repeatable
    capabilities = probe(corridor(), {}, {})
    assert capabilities.repeatable
    assert capabilities.seeded


def test_a_missing_success_key_is_an_error_that_lists_the_keys():
    with pytest.raises(JostleError, match=r"'is_success' or 'success'.*arrived"):
        probe(corridor(success=None), {}, {})


def test_the_time_limit_bounds_max_steps():
    assert [gymnasium_scene(max_steps=n).max_steps for n in (None, 20, 99)] == [50, 20, 50]


def test_params_are_the_options_of_reset():
    policy = Recorder([0, 0], "states")
    play(gymnasium_scene(max_steps=1), policy, params={"crate_x": 0.7})
    assert policy.seen[0]["states"][0] == 0.7


@pytest.mark.parametrize(("task", "scale"), [("Yard-v0", 1), ("DoubledYard-v0", 2)])
def test_the_observation_of_a_moves_step_shows_it(task, scale):
    policy = Recorder([0, 0], "states")
    play(gymnasium_scene(task, max_steps=4), policy, [LIFT_CRATE])
    heights = [seen["states"][2] / scale for seen in policy.seen]
    assert heights == pytest.approx([0.05, 0.05, 0.05, 1.05], abs=1e-3)


@pytest.mark.parametrize("task", ["StackedYard-v0", "DelayedYard-v0"])
def test_bodies_are_pinned_where_a_move_could_not_be_shown(task):
    crate = probe(gymnasium_scene(task), {}, {}).offers["body"]["crate"]
    assert crate["axes"] == []
    assert "wouldn't see the move" in crate["pinned_by"]


def test_pictures_are_upright_and_change_nothing():
    scene = gymnasium_scene(max_steps=4, cameras={"front": SIZE, "free": SIZE})
    policy = Recorder([1, 1], "images.front", "images.free")
    assert play(scene, policy).trajectory_digest == play(scene, Recorder([1, 1])).trajectory_digest
    picture = policy.seen[0]["images.front"].astype(int)
    assert picture.shape == (32, 48, 3)
    balloon_rows = np.nonzero(picture[..., 0] > picture[..., 1] + 30)[0]
    assert 0 < balloon_rows.max() < 16
    assert scene.alternatives("images.front") == {"camera": ["free"]}
    scene.close()


def test_an_environment_that_renders_for_itself_keeps_its_context():
    options = {"render_mode": "rgb_array", **SIZE}
    scene = open_scene("gymnasium", "Reacher-v5", SceneSettings(None, {"free": SIZE}, options))
    scene.reset(Start(0, 0, {}))
    theirs = scene.env.render().copy()
    assert scene.render("free").any()
    assert np.array_equal(scene.env.render(), theirs)
    scene.close()


def test_without_mujoco_the_one_camera_is_the_environments_own_picture():
    policy = Recorder([1], "place", "images.top")
    play(corridor(cameras={"top": SIZE}), policy)
    for seen in policy.seen:
        assert np.array_equal(seen["images.top"], np.full((32, 48, 3), seen["place"]))


@pytest.mark.parametrize(
    ("task", "settings", "message"),
    [
        ("Yrad-v0", {}, "Did you mean.*Yard"),
        ("Yard-v0", {"options": {"colour": 1}}, "colour"),
        ("Yard-v0", {"cameras": {"frnt": SIZE}}, "Did you mean 'front'"),
        ("Yard-v0", {"actuator_limits": {"break": 1}}, "Did you mean 'brake'"),
        ("Corridor-v0", {"actuator_limits": {"0": 1}}, "no MuJoCo model"),
        ("Corridor-v0", {"cameras": {"a": SIZE, "b": SIZE}}, "one camera"),
    ],
)
def test_bad_settings_are_refused(task, settings, message):
    with pytest.raises(JostleError, match=message):
        gymnasium_scene(task, **settings)


class Verdicts(gymnasium.Wrapper):
    def __init__(self, env, values):
        super().__init__(env)
        self.values = iter(values)

    def step(self, action):
        return *self.env.step(action)[:4], {"is_success": next(self.values)}


def judged(*values):
    scene = gymnasium_scene(max_steps=len(values))
    scene.env = Verdicts(scene.env, values)
    return scene


@pytest.mark.parametrize("value", [0.3, 2, -1, float("nan"), None, "False", [True, False], {}])
def test_a_success_that_is_no_verdict_is_refused_by_the_probe_and_an_error_later(value):
    with pytest.raises(JostleError, match=r"'is_success' in the `info`.*true, false, 0 or 1"):
        probe(judged(value), {}, {})
    record = play(judged(0.0, value), Recorder([0, 0]), expect_error=True)
    assert "'is_success'" in record.reason


@pytest.mark.parametrize("spell", [bool, int, float, np.float32, np.bool_, np.atleast_1d])
def test_a_verdict_may_be_any_kind_of_boolean_zero_or_one(spell):
    record = play(judged(spell(0), spell(1), spell(0)), Recorder([0, 0]))
    assert (record.success, record.steps) == (True, 2)


def test_a_backends_own_success_is_held_to_the_same_rule():
    scene = Dial()
    scene.step = lambda action: Outcome(0.3)
    with pytest.raises(JostleError, match=r"backend's `step` returned is 0\.3"):
        probe(scene, {}, {})
    play(scene, Recorder([0]), expect_error=True)


@pytest.mark.parametrize(
    ("low", "key", "sent"),
    [(-1, None, 0), (0, None, 0.7), (-1, "first", 0.7), (0.2, "zeros", 0.2), (-1, [0.4], 0.4)],
)
@pytest.mark.parametrize(
    "lag", [{"type": "delay_action", "args": {"steps": 2}}, {"type": "drop_action"}]
)
def test_what_the_robot_gets_before_any_action_arrives(low, key, sent, lag):
    xml = mjcf(
        '<body><joint name="x"/><geom size="1"/></body>', '<actuator><motor joint="x"/></actuator>'
    )
    scene = gymnasium_scene(
        "Rig-v0", max_steps=2, options={"xml": xml, "low": low}, idle_action=key
    )
    play(scene, Recorder([0.7]), [lag])
    assert scene.simulation.data.ctrl[0] == sent


def test_an_idle_action_of_the_wrong_length_is_refused():
    with pytest.raises(JostleError, match=r"`idle_action` has 1 values.* has 2"):
        probe(gymnasium_scene(idle_action=[0]), {}, {})
