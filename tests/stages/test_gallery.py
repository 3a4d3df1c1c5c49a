"""The gallery in the real workflow."""

import shutil

import pytest

from jostle.files import read_json
from support.pictures import drawn_study, read_video

pytestmark = pytest.mark.slow


def entries(study):
    (index,) = (study.results.latest / "gallery").glob("*.json")
    return read_json(index)["pairs"]


def report(study):
    return (study.results.latest / "report.html").read_text()


def test_a_video_is_made_once(tmp_path):
    study = drawn_study(tmp_path / "study")
    study.jostle("run", "--cores", 1)
    (entry,) = entries(study)
    last = read_video(study.results.latest / "gallery" / entry["video"])[-1].astype(int)
    left, right = last[:320, :320], last[:320, -320:]
    assert left[165, 165].min() > 240  # Only the clean episode's dot has come to the middle.
    assert right[165, 165].max() < 140
    assert report(study).count("data:video/mp4") == 1

    study.sets[0]["id"] = "renamed"
    study.jostle("run", "--cores", 1)
    assert study.simulated() == []
    assert entries(study) == [entry]
    assert "renamed" in report(study)


def test_a_renderer_that_crashes_costs_only_the_video_and_is_not_tried_again(tmp_path):
    study = drawn_study(tmp_path / "study")
    del study.sets[1:]
    study.jostle("run", "--cores", 1, TOY_BLIND="1")
    assert "No video: the worker crashed with SIGABRT" in report(study)

    study.sets[0]["id"] = "renamed"
    study.jostle("run", "--cores", 1)
    assert study.simulated() == []
    assert "No video" in report(study)

    shutil.rmtree(study.results.cache / "videos")
    shutil.rmtree(study.results.latest / "gallery")
    study.jostle("run", "--cores", 1)
    assert set(study.simulated()) == {"picture"}
    assert "data:video/mp4" in report(study)
