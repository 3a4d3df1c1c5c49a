"""Leaks, broken renderers and unearned successes, through a worker's own requests."""

import sys
from dataclasses import asdict, fields

import gymnasium
import mujoco
import numpy as np
import pytest

from jostle.effects import WorldEffect
from jostle.episode.pictures import flaw
from jostle.episode.record import Record
from jostle.episode.worker import Worker
from jostle.errors import JostleError
from jostle.scenes import Outcome, Scene, SceneSettings
from support.gymnasium_envs import Yard

BUILT = []
CAMERA = {"front": {"width": 32, "height": 32}}


class Tidy(Yard):
    """The task is to bring the cart 0.3 along its rail."""

    def __init__(self):
        super().__init__()
        BUILT.append(self)

    def reset(self, *, seed=None, options=None):
        mujoco.mj_resetData(self.model, self.data)
        return super().reset(seed=seed, options=options)

    def step(self, action):
        return *super().step(action)[:4], {"is_success": self.data.joint("rail").qpos[0] > 0.3}


class RedrawsItsMass(Tidy):
    def reset(self, **keys):
        found = super().reset(**keys)
        self.model.body("cart").mass = self.np_random.uniform(1, 3)
        return found


class CompoundsItsMass(Tidy):
    def reset(self, **keys):
        self.model.body("cart").mass *= 1.5
        return super().reset(**keys)


class WearsLate(Tidy):
    def step(self, action):
        self.model.actuator_gear[0, 0] *= 0.9 if self.data.time > 0.1 else 1
        return super().step(action)


class TiresUnseen(Tidy):
    """Neither its start nor its model shows the leak, nor do the first steps."""

    def __init__(self):
        super().__init__()
        self.memory = {"steps": 0}

    def step(self, action):
        self.memory["steps"] += 1
        is_tired = self.data.time > 0.1 and self.memory["steps"] > 25
        return super().step(action * (0.5 if is_tired else 1))


class RemembersWins(Tidy):
    wins = 0

    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed, options={"crate_x": self.wins})

    def step(self, action):
        found = super().step(action)
        self.wins += int(found[4]["is_success"])
        return found


class KeepsItsFirstGoal(Tidy):
    goal = None

    def reset(self, *, seed=None, options=None):
        self.goal = self.goal or seed / 10
        return super().reset(seed=seed, options={"crate_x": self.goal})


class OwnNoise(Tidy):
    def __init__(self):
        super().__init__()
        self.rng = np.random.default_rng(0)

    def step(self, action):
        return super().step(action + self.rng.normal(size=2) * (self.data.time > 0.1))


LEAKY = [CompoundsItsMass, WearsLate, TiresUnseen, RemembersWins, KeepsItsFirstGoal, OwnNoise]
for kind in [Tidy, RedrawsItsMass, *LEAKY]:
    gymnasium.register(f"{kind.__name__}-v0", kind, max_episode_steps=40)


class Drive:
    def __init__(self, action):
        self.action = action

    def reset(self, seed):
        pass

    def act(self, observation):
        dict(observation)
        return self.action


@pytest.fixture(autouse=True)
def _importable(monkeypatch):
    monkeypatch.setitem(sys.modules, "doubtful", sys.modules[__name__])


def worker(task="Tidy-v0", action=(8, 0), backend="gymnasium", **settings):
    opened = Worker()
    opened.open_scene(backend, task, asdict(SceneSettings(**settings)), {}, [])
    opened.open_policy({"python": "doubtful:Drive", "args": {"action": list(action)}})
    return opened


def play(opened, *perturbations, seed=1):
    answer = opened.play([seed, seed, {}], list(perturbations))
    return {field.name: answer[field.name] for field in fields(Record)}


@pytest.mark.parametrize("kind", [RedrawsItsMass, *LEAKY])
def test_an_episode_is_the_same_after_others_as_alone(kind):
    task, seeds = f"{kind.__name__}-v0", (3, 4, 5)
    shared = worker(task)
    together = [play(shared, seed=seed) for seed in seeds]
    assert together == [play(worker(task), seed=seed) for seed in seeds]
    assert all(row["status"] == "ok" for row in together)


@pytest.mark.parametrize(("kind", "builds"), [(Tidy, 2), (RedrawsItsMass, 2), (WearsLate, 7)])
def test_only_a_scene_that_leaks_is_built_for_each_episode(kind, builds):
    BUILT.clear()
    shared = worker(f"{kind.__name__}-v0")
    for seed in range(6):
        play(shared, seed=seed)
    assert len(BUILT) == builds


def test_the_probe_says_whether_a_scene_leaks():
    found = {task: worker(task).probe({}, {}) for task in ("Tidy-v0", "CompoundsItsMass-v0")}
    assert [(each["repeatable"], each["leaks"]) for each in found.values()] == [
        (True, False),
        (True, True),
    ]


class Screen(Scene):
    """Its picture is a ramp, until the step that the option `broken_from` names."""

    action_size, step_limit, light = 1, 6, 1

    def reset(self, start):
        self.now = 0

    def observe(self):
        return {"states": self.state()}

    def step(self, action):
        self.now += 1
        return Outcome(False)

    def state(self):
        return np.array([self.now], float)

    def render(self, camera):
        fault = self.settings.options
        if fault.get("broken_from", 99) <= self.now < fault.get("broken_until", 99):
            return np.random.default_rng().integers(0, fault["below"], (32, 32, 3), np.uint8)
        return np.tile(np.arange(32, dtype=np.uint8)[:, None, None] * self.light, (1, 32, 3))


class Wearing(Screen):
    worn = 0

    def step(self, action):
        self.worn += 1
        return super().step(action)

    def state(self):
        return np.array([self.now * (self.worn if self.now > 3 else 1)], float)


class LightsOff(WorldEffect):
    def measure(self):
        return self.scene.light

    def apply(self):
        self.scene.light = 0


def screen(**options):
    return worker("watch", [0], "doubtful:Screen", cameras=CAMERA, options=options)


def test_a_users_backend_that_leaks_is_built_anew_too():
    shared = worker("watch", [0], "doubtful:Wearing")
    assert play(shared) == play(shared) == play(shared)


@pytest.mark.parametrize(("below", "word"), [(1, "black"), (256, "noise")])
def test_a_broken_renderer_is_refused_at_first_and_an_error_later(below, word):
    with pytest.raises(JostleError, match=f"camera 'front' is {word}"):
        screen(broken_from=0, below=below).probe({}, {})
    row = play(screen(broken_from=4, below=below))
    assert (row["status"], row["success"], row["trajectory_digest"]) == ("error", None, None)
    assert f"was {word} on step 5" in row["reason"]


class Patterned(Screen):
    def render(self, camera):
        rng = np.random.default_rng(self.now * self.settings.options["follows_the_state"])
        return rng.integers(0, 256, (32, 32, 3), np.uint8)


def test_a_pattern_that_follows_the_state_is_no_noise_but_a_frozen_one_is():
    frozen, live = (
        worker("watch", [0], "doubtful:Patterned", cameras=CAMERA, options={"follows_the_state": n})
        for n in (0, 1)
    )
    assert live.probe({}, {})["repeatable"]
    assert play(live)["status"] == "ok"
    with pytest.raises(JostleError, match="is noise"):
        frozen.probe({}, {})


def test_a_scene_may_start_black():
    fading_in = screen(broken_from=0, broken_until=2, below=1)
    assert fading_in.probe({}, {})["repeatable"]
    assert play(fading_in)["status"] == "ok"
    assert play(screen(broken_from=0, below=1))["status"] == "error"


def test_a_picture_that_a_perturbation_made_dark_is_valid_while_the_renderer_works():
    dark = {"type": "doubtful:LightsOff", "at_step": 2}
    assert play(screen(), dark)["status"] == "ok"
    assert play(screen(), {"type": "occlude_image", "args": {"fraction": 1}})["status"] == "ok"
    assert play(screen(broken_from=0, below=1), dark)["status"] == "error"
    assert play(screen(broken_from=1, below=256), dark)["status"] == "error"


def test_a_simulated_camera_may_face_nothing_but_may_not_skip_a_frame(monkeypatch):
    opened = worker(cameras=CAMERA, max_steps=4)
    away = {"type": "camera_rotation", "args": {"yaw": 0, "pitch": -80, "roll": 0}, "at_step": 1}
    render, pictures = opened.scene.render, []

    def recording(camera):
        pictures.append(render(camera))
        return pictures[-1]

    monkeypatch.setattr(opened.scene, "render", recording)
    assert play(opened, away)["status"] == "ok"
    assert set(map(flaw, pictures)) == {None, "black"}
    pictures.clear()
    monkeypatch.setattr(opened.scene, "render", lambda name: recording(name) * (len(pictures) != 2))
    assert "was black on step 1" in play(opened)["reason"]
    opened.close()


def test_sharp_patterns_and_grain_are_not_noise():
    rng, (rows, columns) = np.random.default_rng(0), np.indices((64, 64))
    for side in (1, 2, 3, 8):
        board = 255 * ((rows // side + columns // side) % 2)
        assert flaw(board.astype(np.uint8)) is None
    assert flaw((100 + rng.normal(0, 10, (64, 64, 3))).astype(np.uint8)) is None
    for side in (16, 32, 224) * 30:
        assert flaw(rng.integers(0, 256, (side, side, 3), np.uint8)) == "noise"


def push(impulse, **timing):
    args = {"impulse": abs(impulse), "direction": [0, np.sign(impulse), 0]}
    return {"type": "push_body", "target": ["cart"], "args": args, **timing}


@pytest.mark.parametrize(
    "perturbation",
    [
        push(5),
        push(5, at_step=7),
        {"type": "apply_force", "target": ["cart"], "args": {"wrench": [0, 9, 0, 0, 0, 0]}},
        {"type": "displace_body", "target": ["cart"], "args": {"delta": [0, 0.5, 0]}},
    ],
)
@pytest.mark.parametrize("force", [0, 0.2])
def test_a_success_that_the_perturbation_brought_about_is_an_error(perturbation, force):
    noise = {"type": "action_noise", "args": {"std": 0.01}}
    row = play(worker(action=[force, 0]), noise, perturbation)
    assert (row["status"], row["success"]) == ("error", None)
    assert row["reason"].startswith(f"{perturbation['type']} solved the task by itself")


@pytest.mark.parametrize("perturbation", [push(-1), push(0.5), push(2, at_step=15)])
def test_a_success_that_the_policy_earned_stands_even_if_a_push_helped(perturbation):
    row = play(worker(), perturbation)
    assert (row["status"], row["success"]) == ("ok", True)
