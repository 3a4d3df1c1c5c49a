import pytest

from jostle.analysis.sensitivity.factors import discover
from jostle.analysis.sensitivity.units import count, find_units
from support.sweeps import collected


@pytest.mark.parametrize(
    ("variations", "base", "expected"),
    [
        pytest.param(lambda i: {"a": i, "b": "xy"[i % 2]}, None, [120, 120], id="fresh draws"),
        pytest.param(lambda i: {"a": i % 2, "b": i % 3}, None, [120, 120], id="a grid"),
        pytest.param(lambda i: {"a": i % 20, "b": "xy"[i % 2]}, None, [20, 20], id="scenarios"),
        pytest.param(lambda i: {"a": i % 8, "b": -(i % 8)}, None, [8, 8], id="few scenarios"),
        pytest.param(lambda i: {"a": i % 20, "b": i}, None, [20, 120], id="drawn per rebuild"),
        pytest.param(lambda i: {"a": "xy"[i % 2], "b": i}, 30, [30, 120], id="start states"),
        pytest.param(lambda i: {"a": "xy"[i % 2], "b": i}, 2, [120, 120], id="a base per choice"),
    ],
)
def test_episodes_that_share_a_draw_are_one_unit(variations, base, expected):
    rows = [
        {"success": i < 60, "variations": variations(i), "base": base and i % base}
        for i in range(120)
    ]
    assert [count(units) for units in find_units(discover(collected(rows)))] == expected
