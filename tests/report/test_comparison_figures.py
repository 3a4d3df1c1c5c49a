import numpy as np
import pytest
from matplotlib.figure import Figure

from jostle.api import compare, curves
from jostle.report import fonts
from jostle.report.comparisons import comparisons
from jostle.report.curve_figure import draw_curves
from jostle.report.drawing.saving import save_drawing
from jostle.report.drawing.shapes import Area, Line, Text
from jostle.report.forest_figure import draw_forest
from jostle.report.labels import row_labels
from support.results import own_table, played, sweep

ODD = "_$a^$"
EPISODES = own_table(
    sweep("old", {0.01: 0, 0.1: 20, 1: 20}),
    sweep(ODD, {0.01: 0, 0.1: 0}),
    played(ODD, [("error", None)] * 20, condition="grip/factor=1", level=1.0),
)


def shapes(drawing, kind):
    return [shape for _, _, shape in drawing.flat() if isinstance(shape, kind)]


def test_a_curve_marks_its_breaking_point_and_names_every_policy(tmp_path):
    figure = draw_curves(curves(EPISODES).to_json())
    ticks = {text.text: text for text in shapes(figure, Text)}
    star = [area for area in shapes(figure, Area) if len(area.points) == 10][-1]
    x, y = np.mean(star.points, axis=0)
    level = np.interp(x, [ticks["0.01"].x, ticks["1"].x], [-2, 0])
    assert (10**level, y) == pytest.approx((0.055, ticks["50%"].y - 3))
    assert {"old: 0.055 (0.01 to 0.1)", f"{ODD}: not found"} <= ticks.keys()
    assert "lost 20 of 20 episodes at 1" in " ".join(figure.texts)
    save_drawing(figure, tmp_path / "curves.svg")
    assert f"<!-- {ODD}: not found -->" in (tmp_path / "curves.svg").read_text()


def test_many_policies_with_long_names_can_be_told_apart():
    names = [f"{'runs/diffusion_policy_' * 3}{n}_{'augmented_' * 5}" for n in range(12)]
    figure = draw_curves(curves(own_table(*(sweep(n, {1: 20, 2: 0}) for n in names))).to_json())
    assert all(name in "".join(figure.texts) for name in names)
    assert len({line.color for line in shapes(figure, Line) if line.width == 1.3}) == 12


def test_a_forest_draws_each_interval_in_points():
    document = compare(EPISODES, baseline="old").to_json()
    forest = comparisons(document)
    figure = draw_forest(forest, "old")
    ticks = {text.text: text.x for text in shapes(figure, Text)}
    places = [ticks[forest.tick_text(tick)] for tick in forest.ticks]
    bar = next(line for line in shapes(figure, Line) if line.width == 1.3)
    drawn = np.interp([x for x, _ in bar.points], places, forest.ticks)
    assert drawn == pytest.approx(document["comparisons"][0]["interval"], abs=1e-3)
    assert {"no valid pair", "set, all levels"} <= ticks.keys()


def test_a_letter_that_no_font_has_is_spelled_as_its_code(monkeypatch):
    monkeypatch.setattr(fonts, "_family_with", lambda letter: None)
    figure = Figure()
    text = figure.text(0, 0, "Жα 抓")
    fonts.borrow_letters(figure)
    assert text.get_text() == "Жα U+6293"


def test_long_tasks_keep_the_words_that_tell_them_apart():
    places = ("on the stove", "in the top drawer")
    rows = [{"task": f"pick up the bowl {place} and place it on the plate"} for place in places]
    assert row_labels(rows, 32) == ["…on the stove…", "…in the top drawer…"]
