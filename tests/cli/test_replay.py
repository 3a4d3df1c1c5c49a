import shutil
import sys

import numpy as np
import pytest
from PIL import Image

from support.pictures import STALL, drawn_study, episode_of, jostle_in, read_video
from support.reports import simulated_run
from support.studies import REACH, Study, dropping

ORANGE = np.array([0xD5, 0x5E, 0x00])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = drawn_study(tmp_path_factory.mktemp("a study's földer"))
    simulated_run(study)
    (study.folder / "toy_policy.py").unlink()
    return study


def is_orange(pixels):
    return np.abs(pixels - ORANGE).max(axis=-1) < 40


def test_the_video_shows_what_the_policy_was_given_and_when(study, capsys):
    episode = episode_of(study, "blackout", seed=1)
    printed = jostle_in(study, capsys, "replay", episode["episode"][:8].upper())
    assert f"matches, step for step: succeeded in {episode['steps']} steps" in printed
    video = read_video(study.folder / "results" / "replays" / f"{episode['episode'][:12]}.mp4")
    frames = video[: episode["steps"] + 1]
    assert np.flatnonzero(frames[:, 50, 50].max(axis=-1) < 20).tolist() == [3, 4, 5]
    assert np.flatnonzero(is_orange(frames[:, 100, 1])).tolist() == [3, 4, 5]
    timeline = is_orange(video[-1, 320 + 12])
    assert timeline.mean() == pytest.approx(3 / episode["steps"], abs=0.03)
    dots = [np.argwhere(frame[10:310, 10:310].min(axis=-1) > 240) + 10 for frame in frames[[0, -1]]]
    assert dots[0].mean() > 210
    assert dots[1].mean() == pytest.approx(165, abs=12)


def test_a_gif(study, capsys, tmp_path):
    output = tmp_path / "-a b" / "stall.gif"
    id = episode_of(study, "stall")["episode"]
    assert "failed after 20 steps" in jostle_in(study, capsys, "replay", id, "--output", output)
    with Image.open(output) as gif:
        assert gif.n_frames == 21


def test_a_mismatch_names_its_step(study, capsys, monkeypatch):
    monkeypatch.setenv("TOY_GUST", "4")
    printed = jostle_in(study, capsys, "replay", episode_of(study, "stall")["episode"], code=1)
    assert "parts from the stored episode at step 4" in printed


def test_a_renderer_that_crashes_leaves_the_check(study, capsys, monkeypatch):
    monkeypatch.setenv("TOY_BLIND", "1")
    printed = jostle_in(study, capsys, "replay", episode_of(study, "stall")["episode"])
    assert "The trajectory matches" in printed
    assert "There is no video: the worker crashed with SIGABRT" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["xyz"], "No episode of a kept run begins with 'xyz'"),
        ([""], "9 episodes begin with ''"),
        (["{id}", "--output", "video.avi"], "Choose from: .gif, .mp4"),
        (["{id}", "--interpreter", "no/python"], "can't run"),
    ],
)
def test_refusals(study, capsys, arguments, message):
    id = episode_of(study, "clean")["episode"]
    given = [argument.format(id=id) for argument in arguments]
    assert message in jostle_in(study, capsys, "replay", *given, code=2)


def test_an_older_runs_episode_is_seen_through_a_camera_that_it_never_had(tmp_path, capsys):
    study = drawn_study(tmp_path, seeds=1)
    del study.config["scenes"]["reach"]["cameras"]
    study.sets = [{"id": "stall", "scene": "reach", "perturbations": [STALL]}]
    simulated_run(study)
    id = episode_of(study, "stall")["episode"]
    study.config["scenes"]["reach"]["max_steps"] = 5
    simulated_run(study)
    assert id not in {row["episode"] for row in study.rows()}
    assert "after 20 steps" in jostle_in(study, capsys, "replay", id, "--output", "a.mp4")
    assert read_video(tmp_path / "a.mp4")[0, 20, 20] == pytest.approx([128] * 3, abs=4)

    shutil.rmtree(study.results.episodes)
    assert "The store lacks 1 episode" in jostle_in(study, capsys, "replay", id, code=2)


def test_a_scene_that_cannot_render_and_an_episode_without_actions(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("TOY_FAULT", "a")
    study = Study(tmp_path, [dropping(0.5)], seeds=2)
    simulated_run(study)
    valid, error = (episode_of(study, "drop", seed)["episode"] for seed in (0, 1))
    printed = jostle_in(study, capsys, "replay", valid, "--output", "a.mp4", code=2)
    assert "The trajectory matches" in printed
    assert "has no render mode" in printed
    assert "the weights are on fire" in jostle_in(study, capsys, "replay", error, code=2)


def test_the_conda_environment_that_snakemake_built_is_found(tmp_path, capsys):
    study = Study(tmp_path, scenes={"reach": REACH | {"conda": "env.yaml"}}, seeds=1)
    (tmp_path / "env.yaml").write_text("dependencies: [gymnasium]")
    simulated_run(study)
    for name, content in (("a_", "dependencies: [older]"), ("b_", "dependencies: [gymnasium]")):
        python = tmp_path / ".snakemake" / "conda" / name / "bin" / "python"
        python.parent.mkdir(parents=True)
        python.parents[1].with_suffix(".yaml").write_text(content)
        python.parents[1].with_suffix(".env_setup_done").touch()
        python.write_text(f'#!/bin/sh\ntouch used-{name}\nexec "{sys.executable}" "$@"\n')
        python.chmod(0o755)
    assert "matches" in jostle_in(study, capsys, "replay", episode_of(study, "clean")["episode"])
    assert [path.name for path in tmp_path.glob("used-*")] == ["used-b_"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scene", "policy", "perturbation"),
    [
        (
            {"backend": "robosuite", "tasks": ["Lift"]},
            "jostle.policies.lift:StatePolicy",
            {"type": "nudge_body", "target": "cube_main", "args": {"distance": 0.03}, "at_step": 2},
        ),
        (
            {"backend": "sapien", "tasks": ["pick_object"]},
            "jostle.policies.tabletop:Expert",
            {"type": "action_noise", "args": {"std": 0.01}, "probability": 0.5},
        ),
    ],
    ids=["robosuite", "sapien"],
)
def test_a_real_simulator_without_cameras(tmp_path, capsys, scene, policy, perturbation):
    study = Study(
        tmp_path,
        [{"id": "set", "scene": "scene", "perturbations": [perturbation], "clean": False}],
        scenes={"scene": scene | {"max_steps": 12}},
        policies={"policy": {"python": policy}},
        seeds=1,
    )
    simulated_run(study)
    id = episode_of(study, "set")["episode"]
    assert "matches" in jostle_in(study, capsys, "replay", id, "--output", "a.mp4")
    pictures = read_video(tmp_path / "a.mp4")[:, 8:232, 8:312].astype(int)
    assert pictures[0].std() > 20
    assert np.abs(pictures[12] - pictures[0]).max() > 80
