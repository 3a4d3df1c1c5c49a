import json
import subprocess
import sys

import numpy as np
import pytest

from jostle.stages import sensitivity
from jostle.stages.sensitivity import write_sensitivity


def episodes(count=60, variations=None, success=None, **fields):
    """By default, rows in which success needs a drawn x above 0.5."""
    rng = np.random.default_rng(0)
    rows = []
    for seed in range(count):
        x = rng.random()
        row = {"policy": "current", "set": "push", "task": "Lift", "condition": "push", "base": "b"}
        rows.append(
            row
            | {
                "seed": seed,
                "episode": str(seed),
                "success": x > 0.5 if success is None else success,
            }
            | {"variations": {"delta.x": x} if variations is None else variations(x)}
            | fields
        )
    return rows


@pytest.fixture
def write(tmp_path):
    def write(rows, folder="out", estimator="ratio", sets=None):
        source = tmp_path / "episode_results.jsonl"
        source.write_text("".join(json.dumps(row) + "\n" for row in rows))
        folder = tmp_path / folder
        write_sensitivity(source, folder, tmp_path / "cache", estimator=estimator, sets=sets)
        return json.loads((folder / "index.json").read_text())["fits"]

    return write


@pytest.fixture
def fitted(monkeypatch):
    """The titles of the fits that were made. Figures are left empty, since they take the time."""
    titles = []

    def draw(document, paths, title):
        titles.append(title)
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()

    monkeypatch.setattr("jostle.report.sensitivity_figure.draw_sensitivity", draw)
    return titles


def test_a_fit_is_written_and_then_reused_without_heavy_imports(write, tmp_path):
    clean = episodes(condition="clean", variations=lambda x: {}, success=True, policy="../a b")
    (fit,) = write(episodes(policy="../a b") + clean)
    folder = tmp_path / "out"
    document = json.loads((folder / fit["document"]).read_text())
    assert (fit["policy"], fit["note"], document["episodes"]) == ("../a b", None, 60)
    assert "depends on delta.x" in document["summary"]
    assert (folder / fit["figure"]).read_bytes().startswith(b"\x89PNG")
    assert (folder / fit["figure"]).with_suffix(".pdf").read_bytes().startswith(b"%PDF")

    script = """
import sys
from pathlib import Path
from jostle.stages.sensitivity import write_sensitivity
write_sensitivity(Path("episode_results.jsonl"), Path("again"), Path("cache"), estimator="ratio", sets=None)
assert not {"torch", "sklearn", "matplotlib", "scipy"} & set(sys.modules)
"""  # noqa: E501
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    for path in folder.iterdir():
        assert (tmp_path / "again" / path.name).read_bytes() == path.read_bytes()


def test_only_changed_input_or_code_is_fitted_again(write, fitted, monkeypatch):
    rows = episodes() + episodes(policy="candidate")
    write(rows)
    write(rows[::-1])
    assert len(fitted) == 2
    rows[-1]["success"] = not rows[-1]["success"]
    write(rows)
    assert fitted[2:] == ["candidate, push, Lift"]
    monkeypatch.setattr(sensitivity, "_code_digest", lambda: "edited")
    write(rows)
    assert len(fitted) == 5


def test_a_fit_that_was_deleted_from_the_cache_is_made_again(write, fitted, tmp_path):
    write(episodes())
    next(tmp_path.glob("cache/*.fit.pdf")).unlink()
    write(episodes())
    assert len(fitted) == 2


@pytest.mark.parametrize(
    ("rows", "estimator", "cause"),
    [
        (episodes(49), "ratio", "Only 49 valid episodes"),
        (episodes(success=True), "auto", "nothing to learn: all of the 60"),
        (episodes(success=False), "auto", "nothing to learn: none of the 60"),
        (episodes(), "mnpe", "Use the estimator npe"),
    ],
)
def test_no_fit_is_a_note(write, rows, estimator, cause):
    for _ in ("fresh", "cached"):
        (fit,) = write(rows, estimator=estimator)
        assert (fit["figure"], fit["document"]) == (None, None)
        assert cause in fit["note"]


def test_sets_without_factors_or_not_asked_for_are_left_out(write):
    swept = [
        row
        for level in (1, 2)
        for row in episodes(
            set="sweep", condition=f"{level}", variations=lambda _, f=level: {"f": f}
        )
    ]
    plain = episodes(set="plain", variations=lambda x: {})
    assert write(swept + plain + episodes(), sets=["sweep", "plain"]) == []
    assert write([]) == []


def test_a_set_with_only_clean_rows_is_fitted_on_them(write, fitted):
    (fit,) = write(episodes(condition="clean"))
    assert fit["note"] is None


def test_conditions_that_draw_different_things_get_a_fit_each(write, fitted):
    fits = write(episodes() + episodes(condition="dim", variations=lambda x: {"light": x}))
    assert [fit["condition"] for fit in fits] == ["dim", "push"]
    assert len({fit["figure"] for fit in fits}) == 2


def test_names_that_differ_only_in_case_or_punctuation_get_their_own_files(write, fitted):
    fits = write([row for name in ("a/b", "a.b", "A-b") for row in episodes(policy=name)])
    assert len({fit["figure"].lower() for fit in fits}) == 3
