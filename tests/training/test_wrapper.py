import copy
import json
import os
import pickle
import random
import subprocess
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env, data_equivalence

from jostle.effects import WorldEffect
from jostle.gymnasium import JostleError, Perturb
from support.episodes import play
from support.gymnasium_envs import Corridor, Yard, gymnasium_scene


def effect(type, target=(), timing=None, **args):
    return {"type": type, "target": target, "args": args, **(timing or {})}


DELAY = effect("delay_action", steps={"uniform": [0, 2]})
NOISE = effect("observation_noise", "states", {"probability": 0.5}, std={"uniform": [0.1, 1]})
HEAVY = effect("scale_mass", "crate", factor={"uniform": [2, 3]})
EVERY_KIND = [
    DELAY,
    NOISE,
    HEAVY,
    effect("action_noise", timing={"probability": 0.7}, std=0.5),
    effect("delay_observation", "states", {"at_step": 9, "for_steps": 20}, steps=2),
    effect("push_body", "crate", {"at_step": {"uniform": [1, 9]}}, impulse=3),
    effect("nudge_body", "crate", distance=0.1),
    effect("scale_friction", "crate", {"until_step": 30}, factor=0.2),
    effect("apply_force", "cart", {"at_step": 5}, wrench=[0, 1, 0, 0, 0, 0]),
]


class Counter(gymnasium.Env):
    """Observes its step, and has no step limit."""

    observation_space = spaces.Box(1, 10_000, (1,), np.float32)
    action_space = spaces.Box(-1, 1, (1,), np.float32)
    gain = 1

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.actions, self.options = [], options
        return np.ones(1, np.float32), {"own": 1}

    def step(self, action):
        self.actions.append(self.gain * float(action[0]))
        return np.float32([len(self.actions) + 1]), 0.5, False, False, {"own": 2}


class Steer:
    def reset(self, seed):
        self.seen = []

    def act(self, observation):
        self.seen.append(observation["states"])
        return np.tanh(observation["states"][:2] + observation["states"][-2:])


def episode(env, **reset):
    """Every observation that was acted on, and the last `info["jostle"]`."""
    policy, (observation, _), ended = Steer(), env.reset(**reset), False
    policy.reset(0)
    while not ended:
        observation, _, terminated, truncated, info = env.step(policy.act({"states": observation}))
        ended = terminated or truncated
    return np.array(policy.seen), info["jostle"]


@pytest.mark.parametrize("task", ["Yard-v0", "DoubledYard-v0"])
def test_it_gives_the_episodes_of_the_step_loop(task):
    env, scene = Perturb(gymnasium.make(task), EVERY_KIND), gymnasium_scene(task)
    declared = [item | {"target": item["target"] or []} for item in EVERY_KIND]
    for seed, params in [(5, {}), (6, {"crate_x": 0.3})]:
        record = play(scene, policy := Steer(), declared, seed, params)
        seen, report = episode(env, seed=seed, options=params)
        assert seen.tobytes() == np.array(policy.seen).tobytes()
        assert report["receipts"] == [vars(receipt) for receipt in record.receipts]
        assert report["status"] == record.status == "ok"
        assert report["draws"]["scale_mass.factor"] == record.draws[2]["factor"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("task", "perturbations"),
    [
        ("CartPole-v1", [DELAY, NOISE]),
        ("Pendulum-v1", [NOISE, effect("drop_observation", "states", fill="last")]),
        ("Hopper-v5", [DELAY, effect("push_body", "torso", impulse=1, direction=[1, 0, 0])]),
        ("Blackjack-v1", [effect("delay_observation", "states", steps=1)]),
        ("FrozenLake-v1", [effect("drop_observation", "states", {"probability": 0.5})]),
    ],
)
def test_it_passes_gymnasiums_checker(task, perturbations):
    check_env(Perturb(gymnasium.make(task), perturbations), skip_render_check=True)


def test_with_no_perturbation_it_changes_nothing():
    bare, env = gymnasium.make("Blackjack-v1"), Perturb(gymnasium.make("Blackjack-v1"), [])
    assert env.observation_space == bare.observation_space
    assert data_equivalence(env.reset(seed=1)[0], bare.reset(seed=1)[0], exact=True)
    assert data_equivalence(env.step(0)[:4], bare.step(0)[:4], exact=True)


def test_a_dict_keeps_its_shape_and_only_the_targets_bounds_widen():
    offset = effect("offset_observation", "goal.place", delta=[-500])
    env = Perturb(Corridor(layout=1), [offset])
    observation, _ = env.reset(seed=0)
    assert type(observation["place"]) is int
    assert observation["goal"]["place"] == observation["place"] + 3 - 500
    assert observation in env.observation_space
    assert env.observation_space["place"] == Corridor.observation_space["place"]
    late = effect("delay_observation", "states", steps=1)
    assert Perturb(Counter(), [late]).observation_space == Counter.observation_space
    zeroed = Perturb(Counter(), [effect("drop_observation", "states")]).observation_space
    assert (zeroed.low, zeroed.high) == (0, 10_000)


def test_the_last_observation_is_perturbed_too_and_isnt_in_the_receipt():
    late = effect("delay_observation", "states", steps=2)
    env = Perturb(gymnasium.wrappers.TimeLimit(Counter(), 5), [late])
    env.reset(seed=0)
    steps = [env.step([0]) for _ in range(7)]
    assert [step[0][0] for step in steps] == [1, 1, 2, 3, 4, 5, 6]
    assert ["status" in step[4]["jostle"] for step in steps[:5]] == [False] * 4 + [True]
    _, reward, _, truncated, info = steps[4]
    assert (reward, truncated, info["own"]) == (0.5, True, 2)
    assert info["jostle"]["receipts"][0]["checked"] == 5


def test_an_episode_with_no_step_limit_stays_perturbed():
    env = Perturb(Counter(), [effect("action_noise", timing={"probability": 0.5}, std=1)])
    env.reset(seed=0)
    for _ in range(3000):
        env.step([0])
    noise = np.array(env.unwrapped.actions[2000:])
    assert np.mean(noise != 0) == pytest.approx(0.5, abs=0.06)
    assert len(set(noise)) == np.count_nonzero(noise) + 1


def test_seedless_resets_follow_from_the_last_seed_and_report_their_own():
    def resets(env, seed):
        return [env.reset(seed=seed)[1]["jostle"]] + [env.reset()[1]["jostle"] for _ in range(3)]

    env = Perturb(Counter(), [NOISE])
    first, other = resets(env, 1), resets(env, 2)
    assert resets(env, 1) == first
    assert len({report["draws"]["std"] for report in first + other}) == 8
    assert env.reset(seed=first[2]["reset_seed"])[1]["jostle"] == first[2]
    assert resets(Perturb(Counter(), [NOISE]), None) != resets(Perturb(Counter(), [NOISE]), None)


def test_it_leaves_the_global_generators_and_the_environment_variables(monkeypatch):
    class Drawing(Yard):
        def reset(self, **keys):
            self.resets = getattr(self, "resets", 0) + 1
            return super().reset(**keys)

    def states():
        return pickle.dumps((random.getstate(), np.random.get_state(), dict(os.environ)))

    monkeypatch.delenv("MUJOCO_GL", raising=False)
    before = states()
    env = Perturb(gymnasium.wrappers.TimeLimit(Drawing(), 20), EVERY_KIND)
    for reset in ({"seed": 1, "options": {"crate_x": 0}}, {}):
        episode(env, **reset)
    assert states() == before
    assert env.unwrapped.resets == 2


def test_world_effects_end_with_their_episode():
    env = Perturb(gymnasium.make("Yard-v0"), [HEAVY, EVERY_KIND[-1]])
    inner = env.unwrapped
    for steps in (50, 7, 0):
        factor = env.reset()[1]["jostle"]["draws"]["scale_mass.factor"]
        assert inner.model.body("crate").mass == pytest.approx(2 * factor)
        assert not inner.data.xfrc_applied.any()
        for _ in range(steps):
            env.step([0, 0])
    env.close()
    assert inner.model.body("crate").mass == 2


class Gain(WorldEffect):
    def measure(self):
        return self.scene.env.unwrapped.gain

    def apply(self):
        self.scene.env.unwrapped.gain *= 2


class UndoneGain(Gain):
    def undo(self):
        self.scene.env.unwrapped.gain /= 2


def test_an_effect_that_goes_around_the_parts_needs_an_undo(monkeypatch):
    monkeypatch.setitem(sys.modules, "gains", sys.modules[__name__])
    with pytest.raises(JostleError, match="Give the effect an `undo`"):
        Perturb(Counter(), [effect("gains:Gain")])
    env = Perturb(Counter(), [effect("gains:UndoneGain")])
    for _ in range(3):
        env.reset()
        assert env.unwrapped.gain == 2


def test_an_unstable_episode_is_truncated_as_an_error_and_the_next_is_valid():
    blast = effect("apply_force", "crate", wrench={"choice": [[1e15] * 6, [1] * 6]})
    env, statuses = Perturb(gymnasium.make("Yard-v0"), [blast]), set()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for seed in range(6):
            seen, report = episode(env, seed=seed)
            statuses.add((max(report["draws"].values()), report["status"], len(seen)))
    assert statuses == {(1e15, "error", 1), (1, "ok", 50)}
    assert any("unstable" in str(warning.message) for warning in caught)


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_each_member_of_a_vector_environment_is_a_single_one(mode):
    def wrap(env):
        return Perturb(env, [DELAY, NOISE, HEAVY])

    envs = gymnasium.make_vec("Yard-v0", 2, mode, wrappers=[wrap], max_episode_steps=3)
    single = wrap(gymnasium.make("Yard-v0", max_episode_steps=3))
    envs.reset(seed=10)
    for seed in (11, None):
        factor = single.reset(seed=seed)[1]["jostle"]["draws"]["scale_mass.factor"]
        for _ in range(3):
            observations, *_, infos = envs.step(np.ones((2, 2)))
            observation, *_, info = single.step(np.ones(2))
            assert np.array_equal(observations[1], observation)
        assert infos["jostle"]["draws"]["scale_mass.factor"][1] == factor
        assert infos["jostle"]["receipts"][1] == info["jostle"]["receipts"]
        envs.step(np.ones((2, 2)))  # The autoreset.
    envs.close()


def test_a_copy_perturbs_and_restores_its_own_model():
    env = Perturb(gymnasium.make("Yard-v0"), [HEAVY])
    twin = copy.deepcopy(env)
    for seed in (1, 2):
        assert np.array_equal(episode(twin, seed=seed)[0], episode(env, seed=seed)[0])
    twin.close()
    assert twin.unwrapped.model.body("crate").mass == 2
    with pytest.raises(JostleError, match="Copy before `reset`"):
        copy.deepcopy(env)


def test_an_environment_that_cant_be_copied_can_still_be_moved(tmp_path):
    inner = gymnasium.make("Yard-v0")
    with (tmp_path / "log").open("w") as inner.log:
        env = Perturb(inner, [effect("displace_body", "crate", delta=[1, 0, 0])])
        assert env.reset(options={"crate_x": 0.5})[0][0] == 1.5


def test_actuator_limits_give_an_actuator_a_limit_to_scale():
    weak = [effect("scale_actuator", "0", factor=0.5)]
    with pytest.raises(JostleError, match="actuator_limits"):
        Perturb(gymnasium.make("Yard-v0"), weak)
    env = Perturb(gymnasium.make("Yard-v0"), weak, actuator_limits={"0": 6})
    assert json.loads(episode(env)[1]["receipts"][0]["after"]) == {"0": [-3, 3]}


@pytest.mark.parametrize(
    ("task", "perturbations", "message"),
    [
        ("Yard-v0", [{"type": "delay_acton"}], "Did you mean 'delay_action'"),
        ("Yard-v0", [{"type": "delay_action", "arg": {}}], "unknown key 'arg'.*'args'"),
        ("Yard-v0", [effect("delay_action", steps=-1)], r"perturbations\[0\]: `steps` must be"),
        ("Yard-v0", [DELAY, HEAVY | {"target": "crat"}], r"\[1\].*Did you mean 'crate'"),
        ("Yard-v0", [HEAVY | {"probability": 0.5}], "takes no `probability`"),
        ("Yard-v0", [DELAY | {"at_step": 50}], "stops after step 49"),
        ("Yard-v0", [DELAY | {"when": "grasped"}], "has no event 'grasped'"),
        ("Yard-v0", [NOISE | {"target": "instruction"}], "has no field 'instruction'"),
        ("Yard-v0", [effect("drop_observation", "states", fill="missing")], "fill: zeros"),
        ("Yard-v0", [{"type": "fig"}, {"type": "fog"}], "2 faults"),
        ("Yard-v0", DELAY, "must be a valid list"),
        ("StackedYard-v0", [effect("nudge_body", "crate", distance=1)], "wouldn't see the move"),
        ("CartPole-v1", [HEAVY], "acts on bodies"),
    ],
)
def test_it_refuses_what_a_study_does(task, perturbations, message):
    with pytest.raises(JostleError, match=message):
        Perturb(gymnasium.make(task), perturbations)


def test_misuse_is_named():
    env = Perturb(Counter(), [effect("delay_action", steps=np.int64(1))])
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([0])
    env.reset()
    for action, message in [([0, 0], "shape"), ([np.nan], "NaN")]:
        with pytest.raises(JostleError, match=message):
            env.step(action)
    with pytest.raises(JostleError, match="has a Perturb already"):
        Perturb(env, [])
    with pytest.raises(JostleError, match="wrap each of its environments"):
        Perturb(gymnasium.vector.SyncVectorEnv([Counter]), [])
    with pytest.raises(JostleError, match="no argument 'limits'"):
        Perturb(Counter(), [], limits={})


SETS = """
scenario_sets:
  - id: late
    scene: count
    params: {x: {choices: [1, 2.5]}}
    perturbations: [{type: delay_action, args: {steps: {sweep: [1, 2]}}}]
  - id: noisy
    scene: count
    clean: false
    perturbations: [{type: action_noise, args: {std: {uniform: [0, 1]}}}]
"""


def from_file(tmp_path, text=SETS, env=None, **keys):
    (tmp_path / "scenarios.yaml").write_text(text)
    return Perturb.from_file(env or Counter(), tmp_path / "scenarios.yaml", **keys)


def test_a_file_gives_each_condition_an_equal_chance(tmp_path):
    env, drawn = from_file(tmp_path), []
    assert env.conditions == ["clean", "late/steps=1", "late/steps=2", "noisy"]
    for seed in range(400):
        report = env.reset(seed=seed)[1]["jostle"]
        name, params = report["condition"], json.loads(report["params"])
        assert params == (env.unwrapped.options or {})
        assert list(report["draws"]) == ["std"] * (name == "noisy")
        for _ in range(3):
            env.step([1])
        delay = int(name[-1]) if name.startswith("late") else 0
        assert env.unwrapped.actions.count(0) == delay
        drawn.append((name, params.get("x")))
    assert len(set(drawn)) == 7
    assert all(70 < [name for name, _ in drawn].count(each) < 130 for each in env.conditions)
    assert env.reset(seed=0, options={"x": 9})[1]["jostle"]["params"] == '{"x": 9}'


def test_a_files_sets_are_chosen_by_scene_task_and_name(tmp_path):
    other = SETS + "  - {id: plus, scene: lift, suite: robotwin-plus}\n"
    with pytest.raises(JostleError, match="several scenes, so pass `scene=`"):
        from_file(tmp_path, other)
    with pytest.raises(JostleError, match=r"scenarios.yaml:11: set 'plus'.*conditions="):
        from_file(tmp_path, other, scene="lift")
    with pytest.raises(JostleError, match="Did you mean 'late'"):
        from_file(tmp_path, conditions="lote")
    assert from_file(tmp_path, other, scene="lift", conditions="clean").conditions == ["clean"]
    chosen = from_file(tmp_path, other, scene="count", conditions=["noisy", "late/steps=2"])
    assert chosen.conditions == ["late/steps=2", "noisy"]
    by_task = SETS.replace("clean: false", "tasks: ['envs:Other-v0']")
    env = from_file(tmp_path, by_task, gymnasium.make("Pendulum-v1"))
    assert env.conditions == env.spec.make().conditions == ["clean", "late/steps=1", "late/steps=2"]


def test_a_files_faults_have_their_lines(tmp_path):
    with pytest.raises(JostleError, match=r"scenarios.yaml:10: set 'noisy': `std` must"):
        from_file(tmp_path, SETS.replace("[0, 1]", "[-1, 1]"))
    with pytest.raises(JostleError, match="same id"):
        from_file(tmp_path, SETS.replace("noisy", "late"))
    with pytest.raises(JostleError, match="1,000,000 sets of params are more"):
        from_file(tmp_path, SETS.replace("choices: [1, 2.5]", "range: [0, 1], steps: 1000000"))


def test_it_imports_nothing_heavy_and_chooses_no_renderer():
    script = """
import os, sys, gymnasium
from jostle.gymnasium import Perturb
Perturb(gymnasium.make("CartPole-v1"), [{"type": "drop_action"}]).reset()
heavy = {"mujoco", "torch", "robosuite", "pyarrow", "scipy", "snakemake", "matplotlib", "cv2"}
assert not heavy & set(sys.modules), heavy & set(sys.modules)
Perturb(gymnasium.make("Hopper-v5"), [{"type": "drop_action"}]).reset()
assert "MUJOCO_GL" not in os.environ
"""
    environment = {name: value for name, value in os.environ.items() if name != "MUJOCO_GL"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
