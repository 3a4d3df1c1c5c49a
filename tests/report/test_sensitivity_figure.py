from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from jostle.report.sensitivity_figure import sensitivity_figure
from jostle.report.style import figure_style
from support.sweeps import analysed, gate, make_rows

LONG = "scene.table_top.pick_up_object.physics_material.static_friction_multiplier"


def awkward_document(count):
    rng = np.random.default_rng(0)
    draws = {
        r"cost $\notacommand$": rng.random(300),
        "hdr": rng.choice([f"$home_office_with_a_long_name_{i}_4k$" for i in range(14)], 300),
        **{f"{LONG}[{i}]": rng.random(300) for i in range(18)},
    }
    draws = dict(list(draws.items())[:count])
    return analysed(make_rows(draws, gate(next(iter(draws.values())))))


@pytest.mark.parametrize("count", [1, 20])
def test_no_panel_or_text_overlaps_another_or_leaves_the_page(count):
    document = awkward_document(count)
    with figure_style():
        figure = sensitivity_figure(document, "a $policy$ " * 12)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
    parts = [*figure.axes, *figure.texts, *figure.legends]
    boxes = [part.get_tightbbox(canvas.get_renderer()) for part in parts]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    page = figure.bbox.padded(1)
    assert all(page.contains(*box.min) and page.contains(*box.max) for box in boxes)
    titles = [axes.get_title("left").replace("\n", "") for axes in figure.axes]
    assert titles == [factor["name"] for factor in document["factors"]]
