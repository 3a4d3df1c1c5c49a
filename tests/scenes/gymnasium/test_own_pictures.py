"""Pictures that an environment puts in its own observation."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import TransformObservation

from jostle.episode.probe import probe
from jostle.files import read_json
from jostle.gymnasium import Perturb
from jostle.plan.corrections import Case, corrections
from jostle.plan.sources import Interpreter
from jostle.study.config import SceneConfig
from jostle.study.perturbations import check, scene_faults, scene_warnings
from jostle.study.scenarios import Declaration
from support.episodes import perturbation, play
from support.gymnasium_envs import FollowsASharpStripe, Yard, gymnasium_scene
from support.pictures import episode_of, jostle_in, read_video
from support.studies import Study

BLUR = {"type": "gaussian_blur", "args": {"sigma": 3}}
CAMERAS = {"view": {"width": 16, "height": 16}}


def striped_study(folder):
    scene = {"backend": "gymnasium", "tasks": ["support.gymnasium_envs:Striped-v0"]}
    policy = {"python": "support.gymnasium_envs:FollowsASharpStripe"}
    sets = [{"id": "blur", "scene": "s", "perturbations": [BLUR | {"target": "pixels.top"}]}]
    return Study(folder, sets, scenes={"s": scene}, policies={"sharp": policy})


@pytest.mark.parametrize(
    ("target", "cameras", "changed", "succeeds"),
    [
        ("pixels.top", {}, "pixels.top", False),
        ([], {}, "pixels.top", False),
        ([], CAMERAS, "images.view, pixels.top", False),
        ("view", CAMERAS, "images.view", True),
    ],
)
def test_a_picture_effect_reaches_them(target, cameras, changed, succeeds):
    scene = gymnasium_scene("Striped-v0", cameras=cameras)
    checked = check(Declaration(**BLUR, target=target))
    assert not list(scene_faults(checked, "task", probe(scene, {}, {})))
    assert play(scene, FollowsASharpStripe()).success
    record = play(scene, FollowsASharpStripe(), [checked.resolve().stored])
    assert (record.status, record.success) == ("ok", succeeds)
    assert (record.receipts[0].target, record.receipts[0].read) == (changed, not succeeds)


@pytest.mark.parametrize(
    ("target", "message"), [("mask", "'mask' isn't a picture"), ("pixels", "mean 'pixels.top'")]
)
def test_a_target_that_is_no_picture_is_refused(target, message):
    offered = probe(gymnasium_scene("Striped-v0"), {}, {})
    ((_, fault),) = scene_faults(check(Declaration(**BLUR, target=target)), "task", offered)
    assert message in fault


def test_a_training_loop_gets_them_perturbed():
    env = Perturb(gymnasium.make("Striped-v0"), [BLUR])
    observation, _ = env.reset(seed=0)
    assert observation["pixels"]["top"].max() < 99
    assert observation["mask"].max() == 255


@pytest.mark.parametrize(
    ("task", "target", "rules"),
    [
        ("Striped-v0", [], ["own pictures"]),
        ("Striped-v0", "images.view", []),
        ("Corridor-v0", [], []),
    ],
)
def test_only_an_effect_that_used_to_miss_them_gets_a_new_id(task, target, rules):
    keys = SceneConfig(backend="gymnasium", cameras=CAMERAS)
    scene = gymnasium_scene(task, cameras=CAMERAS, max_steps=4, has_success=False)
    case = Case.of(keys, task, False, [perturbation(BLUR | {"target": target})])
    assert corrections(case, probe(scene, {}, {})).names == rules


def test_a_scene_without_opencv_is_refused_with_the_command(tmp_path, monkeypatch):
    study = striped_study(tmp_path / "study")
    assert not study.draft().faults
    assert not Interpreter(None, tmp_path).has("cv22")
    monkeypatch.setattr(Interpreter, "has", lambda self, module: module != "cv2")
    (fault,) = study.draft().faults
    assert "gaussian_blur needs cv2" in fault
    assert "pip install opencv-python-headless" in fault


@pytest.mark.slow
def test_the_gallery_and_a_replay_show_them(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    study = striped_study(tmp_path / "study")
    study.jostle("run", "--cores", 1)
    (index,) = (study.results.latest / "gallery").glob("*.json")
    (entry,) = read_json(index)["pairs"]
    middle = read_video(index.with_name(entry["video"]))[0][160].astype(int)
    assert entry["camera"] == "pixels.top"
    assert middle[10:310].max() > 240
    assert 20 < middle[-310:-10].max() < 99
    jostle_in(study, capsys, "replay", episode_of(study, "blur")["episode"], "--output", "a.mp4")
    replayed = read_video(study.folder / "a.mp4")[0][160].astype(int)
    assert np.abs(replayed[10:310] - middle[-310:-10]).max() < 12


def test_a_visual_effect_that_misses_them_is_warned_of():
    def filmed_yard():
        camera = gymnasium.spaces.Box(0, 255, (4, 4, 3), np.uint8)
        return TransformObservation(Yard(), lambda _: np.ones((4, 4, 3), np.uint8), camera)

    gymnasium.register("FilmedYard-v0", filmed_yard, max_episode_steps=4)
    scene = gymnasium_scene("FilmedYard-v0", cameras={"front": CAMERAS["view"]})
    (warning,) = scene_warnings(check(Declaration(type="light_color")), probe(scene, {}, {}))
    assert "not in the environment's own states" in warning
