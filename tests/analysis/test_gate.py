"""The default unit, sweeps, repeats, starts, missing data under a margin, and waves."""

import numpy as np
import pytest
from scipy import stats

from support.results import by_seed, compared, outcome, own_table, played, row_of, sweep

CRASH = ("error", None)


def grid(policy, successes, seeds, **columns):
    """`successes` has, for each scenario, how many of its seeds succeed."""
    return [
        row
        for scenario, count in enumerate(successes)
        for row in by_seed(policy, np.arange(seeds) < count, scenario=f"s{scenario}", **columns)
    ]


def test_a_collapse_on_two_scenarios_is_a_regression_on_these_scenarios():
    rows = grid("old", [7, 7], 8), grid("new", [1, 0], 8)
    auto, by_scenario, on_seeds = (compared(*rows, unit=u) for u in ("auto", "scenario", "seed"))
    assert (auto, outcome(auto), outcome(by_scenario)) == (
        compared(*rows), ("regression", 1), ("undecided", 2),
    )  # fmt: skip
    row = row_of(auto)
    assert (row["units"], row["p"]) == (16, pytest.approx(stats.binomtest(0, 13).pvalue))
    assert row["interval"] == row_of(by_scenario)["interval"]
    assert row["interval_on_these_scenarios"] == row_of(on_seeds)["interval"]
    assert "on these scenarios" in auto["summary"]


@pytest.mark.parametrize(("scenarios", "units"), [(9, 45), (10, 10)])
def test_auto_takes_scenarios_as_units_from_ten_on(scenarios, units):
    row = row_of(compared(grid("old", [4] * scenarios, 5), grid("new", [3] * scenarios, 5)))
    assert (row["units"], row["these_scenarios_only"]) == (units, scenarios < 10)


def test_a_small_drop_in_every_scenario_is_found_and_its_wide_interval_explained():
    document = compared(grid("old", [40] * 10, 50), grid("new", range(28, 38), 50))
    assert (*outcome(document), row_of(document)["p"]) == ("regression", 1, 2 / 2**10)
    assert row_of(document)["interval"][1] > 0
    assert "the interval reaches 0 because" in document["summary"]


def test_a_margin_that_fails_for_want_of_scenarios_says_so():
    rows = grid("old", [200] * 3, 200), grid("new", [200] * 3, 200)
    document = compared(*rows, margin=0.05)
    assert (document["exit_code"], "--unit seed" in document["summary"]) == (1, True)
    assert compared(*rows, margin=0.05, unit="seed")["exit_code"] == 0
    worse = compared(rows[0], grid("new", [191] * 3, 200), margin=0.05)
    assert (worse["exit_code"], "--unit seed" in worse["summary"]) == (1, False)


@pytest.mark.parametrize(("scenarios", "exit_code"), [(56, 1), (60, 0)])
def test_a_margin_allows_for_failures_that_so_many_scenarios_could_have_missed(
    scenarios, exit_code
):
    assert (0.95**scenarios > 0.05) == bool(exit_code)
    rows = [played(name, [1] * scenarios, seeds=2) for name in ("old", "new")]
    assert compared(*rows, margin=0.05)["exit_code"] == exit_code


def test_auto_never_passes_a_margin_that_scenario_would_not():
    random, passed = np.random.default_rng(0), 0
    for scenarios in random.integers(2, 10, 40):
        rows = [grid(name, random.binomial(6, 0.8, scenarios), 6) for name in ("old", "new")]
        margin = random.uniform(0.2, 0.9)
        if compared(*rows, margin=margin)["exit_code"] == 0:
            passed += 1
            assert compared(*rows, margin=margin, unit="scenario")["exit_code"] == 0
    assert passed > 5


def test_a_policy_that_is_a_little_worse_at_every_level_is_decided_by_the_sweep():
    old, new = by_seed("old", [0] * 20 + [1] * 30), by_seed("new", [1] * 2 + [0] * 20 + [1] * 28)
    for level in range(5):
        named = {"condition": f"fog/level={level}", "level": float(level)}
        old += by_seed("old", [1] * 50, **named)
        new += by_seed("new", np.arange(50) // 3 != 5 + level, **named)
    # Another condition, in which it is better, hides that from the pooled row.
    old += by_seed("old", [1] * 45 + [0] * 5, condition="glare")
    new += by_seed("new", [1] * 50, condition="glare")
    document = compared(old, new)
    (row,) = document["sweeps"]
    assert {each["verdict"] for each in document["comparisons"]} == {"undecided"}
    assert (row["sweep"], row["levels"], row["pairs"]) == ("fog", [0, 1, 2, 3, 4], 250)
    assert (row["p"], *outcome(document)) == (pytest.approx(2 / 2**15), "regression", 1)
    assert document["summary"].startswith("new is worse than old over the sweep 'fog'")


def test_the_summary_names_an_improvement_beside_a_regression():
    rows = sweep("old", {1: 20, 2: 0}), sweep("new", {1: 0, 2: 20})
    summary = compared(*rows)["summary"]
    assert "worse than old in the condition 'grip/factor=1'" in summary
    assert "but it is better in the condition 'grip/factor=2' (+100.0 points)" in summary


@pytest.mark.parametrize("unit", ["auto", "scenario", "seed"])
@pytest.mark.parametrize(("distinct", "exit_code"), [(1, 2), (3, 2), (10, 1)])
def test_repeats_of_one_trajectory_count_once(distinct, exit_code, unit):
    rows = [
        by_seed(
            name, [name == "old"] * 30, condition=condition,
            trajectory_digest=lambda seed, prefix=name + condition: f"{prefix}{seed % distinct}",
        )
        for name in ("old", "new")
        for condition in ("clean", "fog")
    ]  # fmt: skip
    document = compared(*rows, make=own_table, unit=unit)
    row = row_of(document)
    assert (row["units"], row["pairs"], row["repeated"]) == (distinct, 60, 60 - 2 * distinct)
    assert document["exit_code"] == exit_code
    assert "changes nothing" in document["notes"][0]


def test_scenarios_whose_params_change_nothing_count_once():
    rows = [played(name, [name == "old"] * 20, trajectory_digest=name) for name in ("old", "new")]
    assert "only 1 unit" in compared(*rows, make=own_table)["summary"]


def test_a_digest_that_does_not_tell_outcomes_apart_merges_nothing():
    rows = by_seed("old", [1] * 20), by_seed("new", [0] * 15 + [1] * 5)
    blind = [[row | {"trajectory_digest": "same"} for row in group] for group in rows]
    assert row_of(compared(*blind, make=own_table))["units"] == 20


def test_episodes_that_began_in_different_states_are_not_paired_in_silence():
    old = by_seed("old", [1] * 30, start_digest=str)
    new = by_seed("new", [1] * 30, start_digest=lambda seed: str(seed if seed < 20 else "moved"))
    document = compared(old, new, make=own_table)
    row = row_of(document)
    assert (row["pairs"], row["different_starts"], row["excluded"]["unpaired"]) == (20, 10, 10)
    assert "10 pairs, episodes of one seed began in different states" in document["notes"][0]
    allowed = compared(old, new, make=own_table, allow_drift=True)
    assert (row_of(allowed)["pairs"], "paired anyway" in allowed["notes"][0]) == (30, True)
    hidden = [row | {"success": row["seed"] < 20} for row in new]
    assert "depend on the seed alone" in compared(old, hidden, make=own_table)["summary"]
    moved = by_seed("new", [1] * 30, start_digest="moved")
    assert "began in different states" in compared(old, moved, make=own_table)["refusals"][0]


def test_two_scenes_with_one_task_name_have_a_row_each():
    rows = [
        by_seed(name, [scene == "near"] * 8, scene=scene, scenario=scene)
        for name in ("old", "new")
        for scene in ("near", "far")
    ]
    tasks = [row for row in compared(*rows, make=own_table)["comparisons"] if row["task"]]
    assert {row["task"]: row["rate"] for row in tasks} == {"near/lift": 1, "far/lift": 0}
    for task, pairs in (("lift", 16), ("far/lift", 8)):
        assert row_of(compared(*rows, make=own_table, task=task))["pairs"] == pairs


def test_runs_still_join_after_a_scene_was_renamed():
    rows = [played(name, [1] * 10, scene=f"{name} name") for name in ("old", "new")]
    assert row_of(compared(*rows, make=own_table), task="lift")["pairs"] == 10


BOTH = [by_seed(name, [1] * 200) for name in ("old", "new")]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (by_seed("old", [1], task="pour"), "new lacks 1 task: pour."),
        (by_seed("new", [1], task="pour"), "old lacks 1 task: pour."),
        (by_seed("old", [1], condition="fog"), "new lacks 1 condition: fog."),
        (
            by_seed("old", [CRASH], task="pour") + by_seed("new", [CRASH], task="pour"),
            "have no valid pair in 1 task: pour.",
        ),
        (by_seed("old", [1] * 230)[200:], "new lacks 30 episodes that old has"),
        (by_seed("old", [1] * 30, scenario="s1"), "new lacks 30 episodes that old has"),
        (by_seed("new", [0] * 230)[200:], "old lacks 30 episodes that new has"),
    ],
)
def test_a_margin_fails_closed_on_missing_data(more, cause):
    assert compared(*BOTH, margin=0.05)["exit_code"] == 0
    document = compared(*BOTH, more, margin=0.05)
    assert (document["exit_code"], cause in document["summary"]) == (2, True)
    assert compared(*BOTH, more)["exit_code"] == 0


def test_a_margin_passes_if_the_missing_episodes_could_not_fail_it():
    assert compared(*BOTH, by_seed("old", [1] * 201)[200:], margin=0.05)["exit_code"] == 0


def test_without_a_margin_a_missing_task_is_noted():
    assert (
        compared(*BOTH, by_seed("old", [1], task="pour"))["notes"][0] == "new lacks 1 task: pour."
    )


def test_a_margin_fails_closed_on_what_an_unpaired_table_lacks():
    cells = [("a", "clean"), ("a", "fog"), ("b", "clean"), ("b", "fog")]
    rows = [
        {"policy": policy, "task": task, "condition": condition, "success": True}
        for policy, own in (("old", cells), ("new", cells[:3]))
        for task, condition in own * 200
    ]
    assert "new lacks 200 episodes" in compared(rows, margin=0.05)["refusals"][0]


def waved(policy, outcomes, size=20):
    return by_seed(policy, outcomes, wave=lambda seed: seed // size + 1, waves=10)


@pytest.mark.parametrize(("lost", "decided"), [(7, False), (10, True)])
def test_results_from_waves_are_held_to_the_boundary_of_their_look(lost, decided):
    outcomes = [1] * 20, [0] * lost + [1] * (20 - lost)
    assert compared(*map(by_seed, ("old", "new"), outcomes))["verdict"] == "regression"
    document = compared(*map(waved, ("old", "new"), outcomes), make=own_table)
    assert document["early_stopping"] == {"wave": 1, "waves": 10, "decided": decided}
    assert (document["exit_code"], document["unit"]) == (int(decided), "seed")


@pytest.mark.parametrize(
    ("lost", "pairs", "exit_code", "decided"),
    [(0, 20, 1, False), (0, 100, 0, True), (14, 100, 1, False), (40, 100, 1, True)],
)
def test_a_margin_is_decided_when_it_is_passed_or_shown_to_be_missed(
    lost, pairs, exit_code, decided
):
    rows = waved("old", [1] * pairs), waved("new", [0] * lost + [1] * (pairs - lost))
    document = compared(*rows, make=own_table, margin=0.1)
    assert (document["exit_code"], document["early_stopping"]["decided"]) == (exit_code, decided)


def test_every_candidate_must_be_decided():
    rows = waved("old", [1] * 20), waved("new", [0] * 20), waved("same", [1] * 20)
    document = compared(*rows, make=own_table)
    assert (document["exit_code"], document["early_stopping"]["decided"]) == (1, False)
