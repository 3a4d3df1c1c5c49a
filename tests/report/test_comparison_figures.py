import pytest

from jostle.api import compare, curves
from jostle.report.curve_figure import draw_curves
from jostle.report.forest_figure import draw_forest
from jostle.report.labels import row_labels
from jostle.report.style import save_figure
from support.results import own_table, played, sweep

ODD = "_$a^$"
EPISODES = own_table(
    sweep("old", {0.01: 0, 0.1: 20, 1: 20}),
    sweep(ODD, {0.01: 0, 0.1: 0}),
    played(ODD, [("error", None)] * 20, condition="grip/factor=1", level=1.0),
)


def test_a_curve_marks_its_breaking_point_and_names_every_policy(tmp_path):
    figure = draw_curves(curves(EPISODES).to_json())
    (axes,) = figure.axes
    (star,) = [line for line in axes.lines if line.get_marker() == "*"]
    assert star.get_xydata().tolist() == [[pytest.approx(0.055), 0.5]]
    names = [text.get_text() for text in axes.get_legend().get_texts()]
    assert names == ["old: 0.055 (0.01 to 0.1)", f"{ODD}: not found"]
    save_figure(figure, tmp_path / "curves.svg")


def test_a_forest_draws_each_interval_in_points(tmp_path):
    document = compare(EPISODES, baseline="old").to_json()
    figure = draw_forest(document)
    (axes,) = figure.axes
    low, high = document["comparisons"][0]["interval"]
    assert list(axes.lines[0].get_xdata()) == [100 * low, 100 * high]
    assert axes.texts[-2].get_text() == "no valid pair"
    assert axes.get_yticklabels()[-1].get_text() == "set, all levels"
    save_figure(figure, tmp_path / "forest.svg")


def test_one_policy_gets_a_forest_of_drops_and_no_data_an_empty_figure():
    alone = compare(own_table(sweep("p", {1: 5})), baseline=None).to_json()
    assert draw_forest(alone).axes[0].get_title("left") == "p against its clean episodes"
    clean = own_table(played("p", [1]))
    assert not draw_forest(compare(clean, baseline=None).to_json()).axes
    assert not draw_curves(curves(clean).to_json()).axes


def test_long_tasks_keep_the_words_that_tell_them_apart():
    places = ("on the stove", "in the top drawer")
    rows = [{"task": f"pick up the bowl {place} and place it on the plate"} for place in places]
    assert row_labels(rows, 32) == ["…on the stove…", "…in the top drawer…"]
