import random

import gymnasium
import numpy as np
import pytest

from jostle.episode.loop import run_episode
from jostle.episode.meter import Measuring
from jostle.episode.readings import MeterSettings
from jostle.episode.replay import measure
from jostle.policies.policy import PolicySettings
from jostle.policies.python import PythonPolicy
from jostle.scenes import Outcome, SceneSettings, Start
from jostle.scenes.backends import open_scene
from jostle.scenes.watch import Watch
from support.dial import Dial
from support.episodes import Recorder, perturbation, play

START = Start(3, 3, {})


class Paid(Dial):
    """Step k pays k, and its `info` has the height (k - 2)² and whether k is 2."""

    def reward(self):
        return np.float32(self.now)

    def info(self):
        return {"height": (self.now - 2) ** 2, "second": float(self.now == 2), "never": False}


class Squares:
    def reset(self, seed):
        self.step = 0

    def act(self, observation):
        self.step += 1
        return [self.step**2]


class Noisy:
    def act(self, observation):
        return [np.random.random() + random.random()]


def measuring(function=None, milestones=(), **keys):
    definition = {"name": "mine", "info": None, "python": None, "take": "last", **keys}
    own = {"mine": definition} if function or keys else {}
    made = Measuring(MeterSettings(own, list(milestones)))
    made.functions["mine"] = function
    return made


def measured(scene, settings, policy=None, perturbations=(), **keys):
    policy = PythonPolicy(PolicySettings(**keys), policy or Squares())
    return run_episode(scene, policy, START, perturbations, measuring=settings)


@pytest.mark.parametrize("task", ["Pendulum-v1", "Hopper-v5", "CartPole-v1"])
def test_the_return_and_the_ending_are_those_of_a_plain_loop(task):
    env = gymnasium.make(task)
    action = np.ones(env.action_space.shape, env.action_space.dtype)
    env.reset(seed=5)
    total, steps, terminated, truncated = 0.0, 0, False, False
    while not (terminated or truncated):
        _, reward, terminated, truncated, _ = env.step(action if action.shape else 1)
        total, steps = total + reward, steps + 1
    scene = open_scene("gymnasium", task, SceneSettings(success_at="end", has_success=False))
    record = play(scene, Recorder(action), seed=5)
    assert (record.status, record.success, record.steps) == ("ok", None, steps)
    assert record.readings["return"] == total
    assert record.readings["ending"] == ("terminated" if terminated else "timed out")


def test_roughness_is_of_the_policys_own_actions():
    noise = {"type": "action_noise", "args": {"std": 5}}
    assert play(Dial(), Squares(), [noise]).readings["roughness"] == 4  # k² bends by 2.
    assert play(Dial(max_steps=2), Squares()).readings["roughness"] is None


def test_a_scene_without_rewards_has_no_return():
    assert play(Dial(), Squares()).readings["return"] is None
    assert play(Paid(max_steps=4), Squares()).readings["return"] == 10


@pytest.mark.parametrize(
    ("take", "value"), [("last", 9), ("max", 9), ("min", 0), ("mean", 3), ("sum", 15)]
)
def test_each_take(take, value):
    for keys in ({"info": "height"}, {"function": lambda scene: np.array([(scene.now - 2) ** 2])}):
        record = measured(Paid(max_steps=5), measuring(take=take, **keys))
        assert record.readings["mine"] == value


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ({"function": lambda scene: 1 / (scene.now - 3)}, "ZeroDivisionError"),
        ({"function": lambda scene: np.nan if scene.now == 2 else 1, "take": "max"}, "NaN"),
        ({"function": lambda scene: 1e308, "take": "sum"}, "infinite"),
        ({"function": lambda scene: [1, 2]}, "one number"),
        ({"function": lambda scene: "3"}, "one number"),
        ({"function": lambda scene: None}, "None on every step"),
        ({"function": lambda scene: exit()}, "SystemExit"),
        ({"info": "hieght"}, "Did you mean 'height'"),
    ],
)
def test_a_failing_measure_costs_only_its_own_value(keys, fault):
    record, plain = (
        measured(Paid(solved_at=6), measuring(**keys)),
        play(Paid(solved_at=6), Squares()),
    )
    assert fault in record.readings.pop("mine")["fault"]
    assert (record.status, record.success) == ("ok", True)
    assert (record.readings, record.step_digests) == (plain.readings, plain.step_digests)


def test_a_measure_cannot_change_the_episode():
    drawing = measuring(lambda scene: np.random.random() + random.random())
    assert measured(Dial(), drawing, Noisy()).actions == measured(Dial(), None, Noisy()).actions
    writing = measured(Dial(), measuring(lambda scene: scene.actions.append(1)))
    assert writing.status == "error"
    assert "'mine' changed the simulator's state" in writing.reason


def test_milestones_are_events_or_keys_of_info():
    names = ["turned", "second", "never", "height", "secnd"]
    readings = measured(Paid(), measuring(milestones=names)).readings
    assert [readings[f"reached {name}"] for name in names[:3]] == [True, True, False]
    assert readings["reached height"] is True  # It is 1 on the first step.
    assert "Did you mean 'second'" in readings["reached secnd"]["fault"]


def test_a_backends_watch_gives_its_own_milestones_and_may_fail():
    class Counting(Watch):
        steps = 0

        def after_step(self):
            self.steps += 1

        def reached(self):
            return {"turned": self.steps > 99}

        def collision_force(self):
            return 12 / (self.steps - 4)

    class Watched(Dial):
        milestones = ("turned",)

        def watch(self):
            return Counting()

    readings = play(Watched(), Squares()).readings
    assert (readings["collision_force"], readings["reached turned"]) == (2, False)
    readings = play(Watched(max_steps=4), Squares()).readings
    assert "ZeroDivisionError" in readings["collision_force"]["fault"]


def test_a_backend_that_uses_the_new_names_for_other_things_still_runs():
    scene = Dial(solved_at=5)
    scene.reward, scene.info, scene.watch, scene.timed_out = 0.5, {}, None, False
    scene.milestones = [np.zeros(2)]
    assert play(scene, Squares()).success


@pytest.mark.parametrize(("ends_at", "ending"), [(4, "terminated"), (10, "timed out")])
def test_an_end_at_the_step_limit_is_a_time_out(ends_at, ending):
    class Ending(Dial):
        def step(self, action):
            return Outcome(super().step(action).success, self.now == ends_at)

    assert play(Ending(), Squares()).readings["ending"] == ending


@pytest.mark.parametrize("fails_at", [None, 1, 5])
def test_a_replay_gives_the_readings_of_the_episode_itself(fails_at):
    class Failing(Squares):
        def act(self, observation):
            action = super().act(observation)
            return [np.nan] if self.step == fails_at else action

    settings = measuring(lambda scene: scene.actions[-1], ["turned"], take="sum")
    noise = [perturbation({"type": "action_noise", "args": {"std": 5}})]
    played = measured(Paid(), settings, Failing(), noise, on_error="fail")
    again = measure(Paid(), START, noise, played.actions, settings)
    assert played.readings["ending"] == ("policy error" if fails_at else "timed out")
    assert (again.readings, again.step_digests) == (played.readings, played.step_digests)
