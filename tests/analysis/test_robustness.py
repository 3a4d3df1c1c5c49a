import json

import numpy as np
import pytest
from scipy.stats import binomtest

from jostle.analysis.inference.paired import paired_difference
from jostle.analysis.robustness import robustness
from support.robustness import EVERY_COLUMN, episodes, table


def cells(*lists):
    document = robustness(table(*lists), ["plus"])
    json.dumps(document, allow_nan=False)
    return document["tables"][0]["rows"][0]["cells"]


@pytest.mark.parametrize("successes", [0, 1, 20, 49, 50])
def test_one_task_s_cell_has_wilson_s_interval_and_the_comparison_s_drop(successes):
    clean, lit = np.arange(50) % 5 > 0, np.arange(50) < successes
    light = cells(episodes("Original", clean), episodes("Light", lit))["Light"]
    assert light["rate"] == pytest.approx(successes / 50)
    assert light["interval"] == pytest.approx(
        binomtest(successes, 50).proportion_ci(0.95, "wilson")
    )
    paired = paired_difference(clean, lit)
    assert light["drop"]["difference"] == pytest.approx(paired.difference)
    assert light["drop"]["interval"] == pytest.approx(paired.interval)


def test_tasks_weigh_equally_whatever_their_episodes():
    found = cells(
        episodes("Original", [1] * 90),
        episodes("Original", [1] * 10, task="door"),
        episodes("Noise", [1] * 90),
        episodes("Noise", [0] * 10, task="door"),
    )
    assert found["Noise"]["rate"] == pytest.approx(0.5)
    assert found["Noise"]["drop"]["difference"] == pytest.approx(-0.5)
    assert found["Camera"] is found["Total"] is found["Original"]["drop"] is None


def test_total_is_the_mean_of_the_eight():
    found = cells(*(episodes(c, np.arange(8) >= place) for place, c in enumerate(EVERY_COLUMN)))
    assert list(found) == [
        *("Original", "Camera", "Robot", "Language", "Light", "Background", "Noise", "Layout"),
        "Total",
    ]
    assert found["Total"]["rate"] == pytest.approx(36 / 64)
    assert found["Total"]["drop"]["difference"] == pytest.approx(36 / 64 - 1)


def test_episodes_that_aren_t_valid_are_counted_and_never_scored():
    found = cells(
        episodes("Original", [1, "error", 1, 1, 1, 1]),
        episodes("Robot", [1, 0, "error", "no_effect", "never_fired", 0]),
        episodes("Robot", ["error"], task="door"),
        episodes("Light", ["error"]),
    )
    robot = found["Robot"]
    counts = [robot[key] for key in ("episodes", "errors", "no_effect", "never_fired")]
    assert (counts, robot["missing_tasks"]) == ([3, 2, 1, 1], ["door"])
    assert robot["rate"] == pytest.approx(1 / 3)
    assert (robot["drop"]["difference"], robot["drop"]["pairs"]) == (-0.5, 2)
    assert [found["Light"][key] for key in ("rate", "interval", "drop")] == [None] * 3


def test_a_run_in_which_everything_crashed_still_gives_a_table():
    total = cells(*(episodes(column, ["error"]) for column in EVERY_COLUMN))["Total"]
    assert (total["rate"], total["errors"]) == (None, 8)


def test_sets_and_policies_stay_apart():
    lists = [
        episodes("Original", [outcome], policy=policy, name=name)
        for name, policy, outcome in [("plus", "a", 1), ("plus", "b", 0), ("other", "a", 0)]
    ]
    (only,) = robustness(table(*lists), ["plus", "absent"])["tables"]
    rates = {row["policy"]: row["cells"]["Original"]["rate"] for row in only["rows"]}
    assert rates == {"a": 1, "b": 0}


def pooled(*lists, sets=("one", "two"), severities=None):
    return robustness(table(*lists), sets, severities)["pooled"]


def test_a_pool_is_the_table_of_one_set_with_all_the_tasks():
    rng = np.random.default_rng(0)
    played = [
        (column, rng.random(seeds) < 0.6, task, name)
        for task, name, seeds in [("lift", "one", 9), ("door", "one", 9), ("wipe", "two", 30)]
        for column in EVERY_COLUMN
    ]
    (pool,) = pooled(*(episodes(c, won, task, name=name) for c, won, task, name in played))
    assert (pool["set"], pool["sets"]) == ("all", ["one", "two"])
    assert pool["rows"][0]["cells"] == cells(*(episodes(*each[:3]) for each in played))


def test_a_task_in_two_scenes_weighs_twice_and_its_seeds_count_once():
    won = np.arange(40) < 20
    lists = [episodes("Original", won, base=name, name=name) for name in ("one", "two")]
    (pool,) = pooled(*lists, episodes("Original", [1] * 40, "door", name="two"))
    assert pool["rows"][0]["cells"]["Original"]["rate"] == pytest.approx(2 / 3)
    assert pooled(*lists)[0]["rows"][0]["cells"]["Original"]["interval"] == pytest.approx(
        tuple(binomtest(20, 40).proportion_ci(0.95, "wilson")), abs=0.005
    )


def test_a_pool_has_no_number_that_lacks_one_of_its_sets():
    (pool,) = pooled(
        *(episodes(c, [1], name="one") for c in ("Original", "Light", "Noise")),
        episodes("Original", [0], "door", name="two"),
        episodes("Noise", ["error"], "door", name="two"),
        episodes("Original", [1], policy="only in one", name="one"),
    )
    (row,) = pool["rows"]
    assert row["cells"]["Original"]["rate"] == 0.5
    assert row["cells"]["Light"] is row["cells"]["Noise"]["rate"] is None
    assert row["cells"]["Noise"]["drop"] is None


def test_only_sets_of_one_severity_that_share_no_task_are_pooled():
    tasks = {"one": "lift", "two": "door", "harsh": "lift"}
    lists = [episodes("Original", [1], task, name=name) for name, task in tasks.items()]
    assert pooled(*lists, sets=list(tasks)) == []
    (pool,) = pooled(*lists, sets=list(tasks), severities={"harsh": 1})
    assert pool["set"] == "one + two"


@pytest.mark.parametrize(("bases", "seeds"), [(1, 20), (8, 5)])
def test_intervals_cover_when_a_unit_s_episodes_go_together(bases, seeds):
    """Each unit is easy or hard, for all its seeds and conditions."""
    rng, covered = np.random.default_rng(0), []
    for _ in range(150):
        lists = []
        for task, share in [("lift", 0.8), ("door", 0.4)]:
            for base in range(bases):
                ease = 0.1 + 0.8 * (rng.random(1 if bases > 1 else seeds) < share)
                for column in EVERY_COLUMN:
                    outcomes = rng.random(seeds) < ease * (1 if column == "Original" else 0.7)
                    lists.append(episodes(column, outcomes, task, str(base)))
        found, clean = cells(*lists), 0.1 + 0.8 * 0.6
        truths = [
            (found["Light"], 0.7 * clean),
            (found["Light"]["drop"], -0.3 * clean),
            (found["Total"], clean * (1 + 7 * 0.7) / 8),
        ]
        covered.append(
            [each["interval"][0] <= true <= each["interval"][1] for each, true in truths]
        )
    assert np.mean(covered, axis=0).min() >= 0.92
