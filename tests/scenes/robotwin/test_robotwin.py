import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from jostle.episode.probe import probe
from jostle.errors import JostleError
from jostle.scenes import Bodies, SceneSettings, Start
from jostle.scenes.arms import Arms
from jostle.scenes.backends import open_scene
from jostle.scenes.layout import Layout
from jostle.scenes.robotwin import seeds
from support.episodes import Recorder, play
from support.robotwin_checkout import TASK, BrickTaker, RaiseBrick, brick_spot, write_checkout
from support.watching import effect, watched

CAMERAS = {name: {"width": 160, "height": 120} for name in ("head_camera", "left_camera")}


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(RaiseBrick, "rehearsals", [])
    write_checkout(tmp_path / "Robo Twin")
    yield tmp_path / "Robo Twin"
    for name in ("envs", f"envs.{TASK}", "generate_episode_instructions"):
        sys.modules.pop(name, None)


def robotwin(task=TASK, options=None, number=None, **settings):
    options = {"root": "Robo Twin", **(options or {})}
    scene = open_scene("robotwin", task, SceneSettings(options=options, **settings))
    if number is not None:
        scene.reset(Start(0, number, {}))
    return scene


def take(scene, *effects, seed=0):
    return play(scene, BrickTaker(scene._env), effects, seed)


def test_seed_n_is_the_nth_that_the_expert_solves():
    scene = robotwin()
    for number, seed in [(2, 100_005), (0, 100_000), (1, 100_003)]:
        scene.reset(Start(77, number, {}))
        assert scene.part(Bodies).position("brick")[:2] == pytest.approx(brick_spot(seed)[:2])


def test_another_job_takes_the_same_seeds_without_searching():
    first = take(robotwin(), seed=2)
    RaiseBrick.rehearsals.clear()
    second = take(robotwin(), seed=2)
    assert RaiseBrick.rehearsals == [100_005]
    assert first.success
    assert second.trajectory_digest == first.trajectory_digest


def test_seeds_are_searched_again_when_the_task_config_changes(checkout):
    robotwin(number=1)
    RaiseBrick.rehearsals.clear()
    (checkout / "task_config/demo_clean.yml").write_text("{embodiment: [boxes], other: 1}")
    robotwin(number=1)
    assert RaiseBrick.rehearsals == [100_000, 100_002, 100_003]


def test_what_a_probe_finds():
    found = probe(robotwin(), {}, {})
    assert (found.action_size, found.max_steps, found.params) == (14, 40, [])
    assert found.repeatable
    assert found.seeded
    assert list(found.offers["object"]) == ["brick"]
    assert list(found.offers["wording"]) == ["reword"]
    assert not found.offers["actuator"]["left_elbow"]["force_limit"]


def test_max_steps_may_exceed_robotwins_limit():
    scene = robotwin(max_steps=45, number=0)
    assert play(scene, Recorder(scene.idle_action())).steps == scene._env.take_action_cnt == 45


def test_with_success_at_end_a_dropped_brick_is_a_failure():
    assert not take(robotwin(max_steps=45, success_at="end")).success


def test_the_instruction_is_the_checkouts_and_the_same_for_a_seed():
    instructions = [robotwin(number=n).observe()["instruction"] for n in (0, 1, 0)]
    assert instructions[0] == instructions[2]
    assert all(text.endswith(("the left arm", "the right arm")) for text in instructions)
    plus = robotwin(options={"task_config": "language.yml"}, number=0)
    assert plus.observe()["instruction"] == "Hoist what walls are made of."


@pytest.mark.parametrize(
    ("options", "is_unseen"),
    [
        ({"task_config": "unseen"}, True),
        ({"task_config": "unseen", "instruction_type": "seen"}, False),
        ({"instruction_type": "Unseen"}, True),
    ],
)
def test_the_instruction_is_of_the_type_that_is_asked_for(options, is_unseen):
    instruction = robotwin(options=options, number=0).observe()["instruction"]
    assert (instruction == "Up with the brick") == is_unseen


def test_a_seed_gives_the_same_clutter_on_every_reset():
    assert probe(robotwin(options={"task_config": "cluttered"}), {}, {}).repeatable


def test_of_two_jobs_that_search_at_once_the_first_to_finish_decides(monkeypatch):
    slow, quick = robotwin(), robotwin()
    monkeypatch.setattr("fcntl.flock", None)

    def overtaken(first, number):
        quick.reset(Start(0, number, {}))
        return seeds.Solved(100_005, {"{a}": "left"})

    monkeypatch.setattr(slow._seeds, "_search", overtaken)
    slow.reset(Start(0, 0, {}))
    assert slow.part(Bodies).position("brick")[:2] == pytest.approx(brick_spot(100_000)[:2])
    assert [path.name for path in slow._seeds._folder.iterdir()] == ["0"]


def test_the_seeds_that_release_1_listed_still_hold():
    listed = robotwin()._seeds._folder.with_suffix(".json")
    listed.parent.mkdir(parents=True)
    listed.write_text(json.dumps({"format": 1, "solved": [[100_003, {"{a}": "left"}]]}))
    assert [robotwin(number=number)._seed for number in (0, 1)] == [100_003, 100_005]


def test_task_configs_are_found_where_later_versions_keep_them(checkout):
    (checkout / "env_cfg").mkdir()
    (checkout / "task_config").rename(checkout / "env_cfg/task_config")
    assert robotwin().step_limit == 40


def test_the_robot_stays_still_while_its_actions_are_delayed():
    scene = robotwin(max_steps=4, number=0)
    policy = Recorder(scene.idle_action() + 0.3, "left_endpose")
    play(scene, policy, [{"type": "delay_action", "args": {"steps": 4}}])
    assert policy.seen[-1]["left_endpose"] == pytest.approx(
        policy.seen[0]["left_endpose"], abs=2e-3
    )


def test_the_policy_keeps_its_folder_and_its_random_numbers(tmp_path):
    np.random.seed(5)
    scene = robotwin(number=0)
    scene.step(scene.idle_action())
    assert np.random.rand() == np.random.RandomState(5).rand()
    assert Path.cwd() == tmp_path


def test_asking_about_the_goal_leaves_no_trace():
    scene = robotwin(number=0)
    assert not scene.at_goal()
    assert scene._env.asked == 0


def test_a_wrench_acts_in_robotwins_own_stepping():
    scene = robotwin(max_steps=8, number=0)
    up = {
        "type": "apply_force",
        "target": "brick",
        "args": {"wrench": [0, 0, 0.08 * 10.81, 0, 0, 0]},
    }
    record = play(scene, Recorder(scene.idle_action()), [up])
    assert (record.success, record.steps) == (True, 5)  # 8.4 cm at 1 m/s² takes 0.41 s.


def test_a_grip_that_weakens_once_the_brick_is_lifted_drops_it():
    fingers = [f"{side}_finger_joint{n}" for side in ("left", "right") for n in (1, 2)]
    weak = {"type": "scale_actuator", "target": fingers, "args": {"factor": 0.001}}
    scene = robotwin()
    records = [take(scene, weak | {"when": event}) for event in ("grasped", "lifted")]
    assert [(each.status, each.success) for each in records] == 2 * [("ok", False)]
    assert records[0].receipts[0].fired_step < records[1].receipts[0].fired_step


def test_milestones_are_offered_but_none_is_assumed_and_no_mishap_is_guessed():
    scene = robotwin(number=0)
    fingers = [f"{side}_finger_joint{n}" for side in ("left", "right") for n in (1, 2)]
    weak = effect("scale_actuator", fingers, {"when": "lifted"}, factor=0.001)
    watch = watched(scene, BrickTaker(scene._env), [weak])
    assert [name for name, was in watch.reached().items() if was] == [
        "reached",
        "grasped",
        "lifted",
    ]
    assert (scene.milestones, watch.mishap(), watch.collision_force()) == ((), None, 0)


def test_a_set_gripper_is_in_robotwins_state_and_stays():
    scene = robotwin(number=0)
    scene.part(Arms).set_opening("left", 0.05)
    scene.step(scene.idle_action())
    assert scene.observe()["states"][6] == 0.05
    assert scene.part(Arms).opening("left") == pytest.approx(0.05, abs=0.01)


def test_distractors_keep_out_of_prohibited_areas():
    scene = robotwin()
    assert take(scene, {"type": "distractors", "args": {"count": 8}}).status == "ok"
    layout = scene.part(Layout)
    assert [layout.pose(name)[0, 3] > 0 for name in layout.props()] == 8 * [True]


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        (TASK, {"root": None}, "needs `options: {root"),
        (TASK, {"root": "elsewhere"}, "isn't a RoboTwin checkout"),
        ("raise_brik", {}, f"Did you mean '{TASK}'"),
        (TASK, {"taskconfig": "x"}, "Did you mean 'task_config'"),
        (TASK, {"task_config": "demo_clen"}, "Did you mean 'demo_clean'"),
        (TASK, {"instruction_type": "unsen"}, "Did you mean 'unseen'"),
        (TASK, {"embodiment": "boxs"}, "Did you mean 'boxes'"),
        (TASK, {"embodiment": ["boxes", "boxes"]}, "metres between them"),
        (TASK, {"embodiment": ["boxes", "absent", 0.6]}, "Download RoboTwin's assets"),
    ],
)
def test_bad_options_are_refused(task, options, message):
    with pytest.raises(JostleError, match=message):
        robotwin(task, options)


def test_the_wrong_interpreter_is_named(checkout):
    (checkout / f"envs/{TASK}.py").write_text("import curobo")
    with pytest.raises(JostleError, match=r"curobo.*`interpreter`"):
        robotwin()


def test_a_task_that_never_sets_up_is_refused_with_its_error(checkout):
    scene = robotwin()
    shutil.rmtree(checkout / "assets")
    with pytest.raises(JostleError, match=r"couldn't set up.*FileNotFoundError"):
        scene.reset(Start(0, 0, {}))


def test_the_search_for_a_solved_seed_ends(monkeypatch):
    monkeypatch.setattr(seeds, "MOST_FAILURES", 2)
    with pytest.raises(JostleError, match=r"none of 2 seeds from 100001.*didn't succeed"):
        robotwin(number=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind", ["light_color", "light_direction", "specular", "camera_rotation", "scene_theme"]
)
def test_a_visual_effect_changes_the_pictures_for_one_episode(kind):
    scene = robotwin(options={"task_config": "pictures"}, cameras=CAMERAS, max_steps=1, number=0)
    policy, pictures = Recorder(scene.idle_action(), "images.head_camera"), []
    for effects in ([], [{"type": kind}], []):
        assert play(scene, policy, effects).status == "ok"
        pictures.append(policy.seen[0]["images.head_camera"])
    assert not np.array_equal(pictures[0], pictures[1])
    assert np.array_equal(pictures[0], pictures[2])


@pytest.mark.slow
def test_a_wrist_camera_follows_a_posture_that_was_just_set():
    scene = robotwin(options={"task_config": "pictures"}, cameras=CAMERAS, number=0)
    before, arms = scene.render("left_camera"), scene.part(Arms)
    arms.set_angles("left", arms.angles("left") + 0.2)
    assert not np.array_equal(scene.render("left_camera"), before)


@pytest.mark.slow
def test_the_checkouts_own_noise_shows_and_does_not_depend_on_earlier_looks():
    clean = robotwin(options={"task_config": "pictures"}, cameras=CAMERAS, number=0)
    noisy = robotwin(options={"task_config": "noise"}, cameras=CAMERAS, number=0)
    picture = noisy.render("head_camera")
    assert picture.mean() < 0.6 * clean.render("head_camera").mean()
    assert np.array_equal(noisy.render("head_camera"), picture)


@pytest.mark.slow
def test_a_camera_of_another_size_is_refused():
    cameras = {"head_camera": {"width": 224, "height": 224}}
    with pytest.raises(JostleError, match="makes 'head_camera' 160 × 120"):
        robotwin(options={"task_config": "pictures"}, cameras=cameras, number=0)
