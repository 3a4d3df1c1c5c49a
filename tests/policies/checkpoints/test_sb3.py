"""Agents that the library trains here, with its own `evaluate_policy` as the oracle."""

import shutil
import sys
from collections import OrderedDict
from contextlib import closing

import gymnasium
import numpy as np
import pytest
import yaml

from jostle.episode.loop import run_episode
from jostle.policies.open import open_policy
from jostle.policies.policy import PolicySettings
from jostle.scenes import SceneSettings, Start
from jostle.scenes.backends import open_scene
from support.checkpoints import faults_of, libraries
from support.studies import Study

pytestmark = pytest.mark.slow
STEPS = 25
TIME_FEATURE = "sb3_contrib.common.wrappers.TimeFeatureWrapper"


class Seen(gymnasium.Env):
    """Random observations, of which a picture may be a part."""

    action_space = gymnasium.spaces.Box(-1, 1, (2,))

    def __init__(self, parts):
        picture = gymnasium.spaces.Box(0, 255, (36, 40, 3), np.uint8)
        spaces = {"pixels": picture, "observation": gymnasium.spaces.Box(-3, 5, (3,))}
        self.observation_space = gymnasium.spaces.Dict(spaces) if parts else picture

    def reset(self, seed=None, options=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), 0.0, False, False, {}


gymnasium.register("Picture-v0", Seen, kwargs={"parts": False})
gymnasium.register("Parts-v0", Seen, kwargs={"parts": True})


@pytest.fixture(scope="module", autouse=True)
def _with_the_library():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(libraries())
        yield


class Trained:
    """An agent, saved in `folder` as a user's script would, and the environment that it saw."""

    def __init__(self, folder, algorithm, task, wrappers=(), policy="MlpPolicy", **settings):
        import sb3_contrib
        import stable_baselines3
        from sb3_contrib.common.wrappers import TimeFeatureWrapper
        from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

        self.task, self.actions, self.path = task, [], folder / "agent.zip"
        inner = gymnasium.make(task, max_episode_steps=STEPS)
        inner = gymnasium.wrappers.TransformAction(inner, self._note, None)
        env = DummyVecEnv([lambda: TimeFeatureWrapper(inner) if "time" in wrappers else inner])
        for name in wrappers:
            if name == "normalize":
                keys = ["observation"] if task == "Parts-v0" else None
                env = VecNormalize(env, norm_obs_keys=keys)
            elif name == "stack":
                env = VecFrameStack(env, 3)
        kind = getattr(stable_baselines3, algorithm, None) or getattr(sb3_contrib, algorithm)
        if hasattr(kind, "_store_transition"):
            settings |= {"buffer_size": 50}
        elif algorithm != "ARS":
            settings |= {"n_steps": 32} | ({} if algorithm == "A2C" else {"batch_size": 32})
        self.model = kind(policy, env, seed=0, **settings).learn(30)
        self.model.save(self.path)
        if statistics := self.model.get_vec_normalize_env():
            statistics.save(folder / "vec_normalize.pkl")
            statistics.training = False

    def _note(self, action):
        self.actions.append(np.ravel(action).tolist())
        return action

    def own_actions(self, seed):
        from stable_baselines3.common.evaluation import evaluate_policy

        self.actions.clear()
        self.model.env.seed(seed)
        evaluate_policy(self.model, self.model.env, n_eval_episodes=1, warn=False)
        return np.ravel(self.actions).tolist()

    def our_actions(self, seeds, **args):
        policy = open_policy(PolicySettings(kind="sb3", checkpoint=str(self.path), args=args))
        settings = SceneSettings(max_steps=STEPS, has_success=False, success_at="end")
        with closing(open_scene("gymnasium", self.task, settings)) as scene:
            records = [run_episode(scene, policy, Start(seed, 0, {}), []) for seed in seeds]
        assert [record.reason for record in records] == [None] * len(seeds)
        return [np.frombuffer(record.actions).tolist() for record in records]


@pytest.mark.parametrize(
    ("algorithm", "task", "wrappers", "settings", "args"),
    [
        *((name, "Pendulum-v1", [], {}, {}) for name in ("A2C", "SAC", "TD3", "DDPG", "TQC")),
        *((name, "CartPole-v1", [], {}, {}) for name in ("PPO", "DQN", "QRDQN", "TRPO")),
        ("CrossQ", "Pendulum-v1", [], {}, {}),
        ("ARS", "Pendulum-v1", [], {"zero_policy": False}, {}),
        ("A2C", "FrozenLake-v1", [], {}, {}),
        ("PPO", "Hopper-v5", ["normalize"], {}, {}),
        ("SAC", "Pendulum-v1", ["normalize"], {"use_sde": True}, {"algorithm": "SAC"}),
        ("RecurrentPPO", "Pendulum-v1", ["normalize"], {"policy": "MlpLstmPolicy"}, {}),
        ("A2C", "Pendulum-v1", ["normalize", "stack"], {}, {"frame_stack": 3}),
        ("A2C", "Pendulum-v1", ["stack", "normalize"], {}, {"frame_stack": 3}),
        ("A2C", "Pendulum-v1", ["time", "normalize"], {}, {"time_feature": STEPS}),
        ("A2C", "Picture-v0", [], {"policy": "CnnPolicy"}, {}),
        ("A2C", "Picture-v0", ["stack"], {"policy": "CnnPolicy"}, {"frame_stack": 3}),
        ("A2C", "Parts-v0", ["normalize"], {"policy": "MultiInputPolicy"}, {}),
    ],
)
def test_it_acts_as_in_the_librarys_own_loop(tmp_path, algorithm, task, wrappers, settings, args):
    agent = Trained(tmp_path, algorithm, task, wrappers, **settings)
    assert agent.our_actions([5, 6], **args) == [agent.own_actions(5), agent.own_actions(6)]
    if "normalize" in wrappers:
        assert agent.our_actions([5], **args, normalize=False) != [agent.own_actions(5)]


def test_sampled_actions_follow_from_the_seed(tmp_path):
    agent = Trained(tmp_path, "PPO", "Pendulum-v1")
    first, _, again = agent.our_actions([5, 6, 5], deterministic=False)
    assert first == again != agent.own_actions(5)


def as_the_zoo_lays_it_out(folder, **settings):
    (folder / "Pendulum-v1").mkdir()
    (folder / "vec_normalize.pkl").rename(folder / "Pendulum-v1/vecnormalize.pkl")
    (folder / "Pendulum-v1/config.yml").write_text(yaml.dump(OrderedDict(sorted(settings.items()))))


def test_the_zoos_statistics_and_frame_stack_are_found(tmp_path):
    agent = Trained(tmp_path, "A2C", "Pendulum-v1", ["normalize", "stack"])
    as_the_zoo_lays_it_out(tmp_path, frame_stack=3, normalize=True, policy="MlpPolicy")
    assert agent.our_actions([5]) == [agent.own_actions(5)]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return Trained(
        tmp_path_factory.mktemp("saved"), "A2C", "Pendulum-v1", ["normalize"]
    ).path.parent


@pytest.fixture
def study(tmp_path, saved):
    scenes = {"reach": {"backend": "gymnasium", "tasks": ["Pendulum-v1"], "success": False}}
    study = Study(tmp_path / "study", scenes=scenes, policies={"a": {"sb3": "agent.zip"}})
    shutil.copytree(saved, study.folder, dirs_exist_ok=True)
    return study


def cut(name):
    return lambda folder: (folder / name).write_bytes((folder / name).read_bytes()[:-200])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "agent.zip").unlink(), "'agent.zip' is missing"),
        (cut("agent.zip"), "'agent.zip' is cut off"),
        (cut("vec_normalize.pkl"), "can't read VecNormalize's statistics"),
        (lambda folder: (folder / "vec_normalize.pkl").unlink(), "aren't beside it"),
        (
            lambda folder: (folder / "vec_normalize.pkl").rename(folder / "other_stats.pkl"),
            "unclear whether 'other_stats.pkl'",
        ),
        (
            lambda folder: as_the_zoo_lays_it_out(folder, normalize=True, env_wrapper="my.Wrapper"),
            "`env_wrapper` my.Wrapper",
        ),
        (
            lambda folder: as_the_zoo_lays_it_out(folder, normalize=True, env_wrapper=TIME_FEATURE),
            "time_feature: 200",
        ),
    ],
)
def test_damaged_or_missing_files_are_refused_in_a_line(study, damage, message):
    damage(study.folder)
    (line,) = faults_of(study).splitlines()
    assert "policy 'a'" in line
    assert message in line


@pytest.mark.parametrize(
    ("task", "keys", "message"),
    [
        ("Pendulum-v1", {}, ""),
        ("Hopper-v5", {}, "takes 'states' with the shape (3,), but gets (11,)"),
        ("Hopper-v5", {"inputs": {"states": {"from": "states", "indices": [0, 1, 2]}}}, "takes 3"),
        ("CartPole-v1", {"inputs": {"states": {"from": "states", "indices": [0, 1, 2]}}}, "discr"),
        ("Pendulum-v1", {"history": 2}, "but gets (2, 3)"),
        ("Pendulum-v1", {"inputs": {"angles": "states"}}, "the fields are: angles"),
        ("Pendulum-v1", {"args": {"algoritm": "a2c"}}, "Did you mean 'algorithm'?"),
        ("Pendulum-v1", {"args": {"frame_stack": 0}}, "`frame_stack` must be a whole number"),
        (
            "InvertedPendulum-v5",
            {"inputs": {"states": {"from": "states", "indices": [0, 1, 2]}}},
            "span 4",
        ),
    ],
)
def test_an_agent_must_fit_its_scene(study, task, keys, message):
    study.config["scenes"]["reach"]["tasks"] = [task]
    study.config["policies"]["a"] |= keys
    faults = faults_of(study)
    assert message in faults
    assert len(faults.splitlines()) == bool(message)


def test_a_missing_library_is_refused_with_its_command(study):
    assert f"{sys.executable} -m pip install stable-baselines3" in study.jostle("plan", code=2)


def test_the_statistics_are_part_of_the_identity_and_the_place_is_not(study, tmp_path):
    def identity():
        (setup,) = study.draft().plan.setups
        return setup.identity

    first = identity()
    (study.folder / "moved").mkdir()
    for name in ("agent.zip", "vec_normalize.pkl"):
        (study.folder / name).rename(study.folder / "moved" / name)
    study.config["policies"]["a"]["sb3"] = "moved/agent.zip"
    assert identity() == first
    Trained(tmp_path, "SAC", "Pendulum-v1", ["normalize"])
    shutil.copy(tmp_path / "vec_normalize.pkl", study.folder / "moved")
    assert identity() != first
