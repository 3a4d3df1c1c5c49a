"""training.json and its figure."""

import numpy as np
import pytest
from scipy.stats import binomtest

from jostle.analysis.compare import compare
from jostle.analysis.training import training
from jostle.report.drawing.svg import as_svg
from jostle.report.training_figure import draw_training
from support.results import own_table, played, sweep


def run_of(groups):
    """`groups` has each checkpoint's rows."""
    table = own_table(*groups.values())
    policies = {checkpoint: f"run/{checkpoint}" for checkpoint in groups}
    comparison = compare(table, baseline=next(iter(policies.values()))).to_json()
    return training(table, {"run": policies}, comparison, {})


def successes(counts, of=40):
    return {name: played(f"run/{name}", np.arange(of) < count) for name, count in counts.items()}


def test_robustness_falls_while_clean_success_rises():
    document = run_of(
        {
            "10": sweep("run/10", {1: 14, 2: 14, 3: 12, 4: 0}, clean=14),
            "200": sweep("run/200", {1: 18, 2: 0, 3: 0, 4: 0}, clean=20),
        }
    )
    (run,) = document["runs"]
    early, late = run["checkpoints"]
    assert [early["step"], early["clean"]["mean"], early["perturbed"]["mean"]] == [10, 0.7, 0.5]
    assert [late["clean"]["mean"], late["perturbed"]["mean"]] == [1, 18 / 80]
    wilson = binomtest(14, 20).proportion_ci(method="wilson")
    assert early["clean"]["interval"] == pytest.approx([wilson.low, wilson.high])
    levels = [point["breaking_point"]["level"] for point in run["breaking_points"][0]["points"]]
    assert 1 < levels[1] < 2 < 3 < levels[0] < 4
    assert [point["difference"] for point in run["drops"][1]["points"]] == [0, -1]
    assert run["best"]["checkpoint"] == "10"


def test_the_best_is_named_with_those_that_an_exact_sign_test_cant_tell_from_it():
    counts = {"1": 10, "2": 33, "3": 40, "4": 34, "5": 39}
    tied = [name for name, n in counts.items() if n < 40 and binomtest(0, 40 - n).pvalue > 0.05 / 4]
    (run,) = run_of(successes(counts))["runs"]
    assert run["best"] == {"checkpoint": "3", "tied": tied}
    assert "can't tell it from 2, 4 and 5" in run["summary"]


def test_a_checkpoint_that_only_crashed_is_neither_best_nor_drawn_as_failing():
    groups = successes({"1": 30}) | {"2": played("run/2", [("error", None)] * 40)}
    (run,) = run_of(groups)["runs"]
    assert run["checkpoints"][1]["clean"] is None
    assert run["best"] == {"checkpoint": "1", "tied": ["2"]}


@pytest.mark.parametrize("names", [["5"], ["1000", "2000000"], ["<b>$x$", "final"]])
def test_any_checkpoints_can_be_drawn(names):
    document = run_of({name: sweep(f"run/{name}", {1: 20, 2: 10, 3: 0}) for name in names})
    sheet = draw_training(document["runs"][0])
    svg = as_svg(sheet, "run")
    assert "breaking point" in svg
    assert "<b>" not in svg
