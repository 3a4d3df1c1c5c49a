import json

import numpy as np
import pytest
from scipy import stats

from jostle.analysis.inference.paired import difference_of_units
from jostle.analysis.power import Design, chance, smallest_drop
from jostle.cli.main import main


def mcnemars_power(pairs, rate, other):
    lost, won = rate * (1 - other), other * (1 - rate)
    differing = np.arange(pairs + 1)
    most_won = stats.binom.ppf(0.025, differing, 0.5) - 1
    found = stats.binom.cdf(most_won, differing, won / (lost + won))
    return stats.binom.pmf(differing, pairs, lost + won) @ found


@pytest.mark.parametrize(("rate", "drop"), [(0.9, 0.1), (0.5, 0.2), (0.98, 0.03), (0.9, 0.6)])
def test_the_advised_episodes_give_mcnemars_test_its_power(rate, drop, tmp_path, capsys):
    file = tmp_path / "power.json"
    assert main(["power", "--rate", str(rate), "--drop", str(drop), "--json", str(file)]) == 0
    episodes = json.loads(file.read_text())["episodes"]
    assert f"about {episodes:,} episodes of each policy" in capsys.readouterr().out
    low, high = (mcnemars_power(round(episodes * by), rate, rate - drop) for by in (0.88, 1.12))
    assert low < 0.8 < high


@pytest.mark.parametrize(("scenarios", "drop", "margin"), [(12, 0.1, None), (40, 0.0, 0.09)])
def test_the_chance_over_scenarios_is_that_of_the_real_test(scenarios, drop, margin):
    random, sizes = np.random.default_rng(0), np.full(scenarios, 15)
    found = [
        difference_of_units(sizes, *random.binomial(sizes, [[0.9], [0.9 - drop]]), for_margin=True)
        for _ in range(400)
    ]
    share = np.mean([each.interval[0] > -margin if margin else each.p <= 0.05 for each in found])
    assert 0.3 < share < 0.95
    assert chance(Design.grid(1, scenarios, 15), 0.9, drop, margin) == pytest.approx(
        share, abs=0.06
    )


def test_the_smallest_drop_is_found_four_times_in_five():
    drop = smallest_drop(Design.grid(1, 1, 100), 0.9)
    assert mcnemars_power(100, 0.9, 0.9 - drop) == pytest.approx(0.8, abs=0.03)
    assert smallest_drop(Design.grid(1, 1, 5), 0.9) is None


def test_a_margin_that_no_seeds_can_pass_names_what_would(capsys):
    assert main(["power", "--rate", "0.9", "--margin", "0.05", "--scenarios", "10"]) == 2
    printed = capsys.readouterr().out
    assert ("With more scenarios" in printed, "--unit seed" in printed) == (True, True)


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--drop 10",
        "--drop nan",
        "--drop 0.1 --margin 0.05",
        "--drop 0.1 --tasks 0",
        "--rate 90",
    ],
)
def test_bad_questions_are_refused(flags, capsys):
    assert main(["power", "--rate", "0.9", *flags.split()]) == 2
    assert capsys.readouterr().err.startswith("error: ")
