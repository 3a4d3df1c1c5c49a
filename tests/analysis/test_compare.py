import numpy as np
import pyarrow as pa
import pytest

from jostle.api import JostleError, compare
from support.results import compared, outcome, own_table, played, row_of, sweep, table

CRASH, EARLY_WIN, EARLY_LOSS = ("error", None), ("never_fired", True), ("never_fired", False)


@pytest.mark.parametrize("sequential", [False, True])
def test_all_against_none_on_ten_scenarios(sequential):
    rows = played("old", [1] * 10), played("new", [0] * 10)
    assert outcome(compared(*rows, sequential=sequential)) == ("regression", 1)
    assert outcome(compared(*rows, baseline="new", sequential=sequential)) == ("improvement", 0)


def test_many_small_tasks_regress_together():
    random = np.random.default_rng(0)
    document = compared(
        *(
            played(policy, random.random(2) < rate, task=f"t{task}")
            for policy, rate in (("old", 0.9), ("new", 0.1))
            for task in range(130)
        )
    )
    assert outcome(document) == ("regression", 1)
    assert row_of(document, task="t7")["too_few"]
    assert "t0, t1, t2 and 127 more" in document["notes"][0]


@pytest.mark.parametrize("seed", range(5))
def test_one_task_of_ten_collapsing(seed):
    random = np.random.default_rng(seed)
    document = compared(
        *(played("old", random.random(12) < 0.9, task=f"t{task}") for task in range(10)),
        *(
            played("new", random.random(12) < 0.9 * (task != 3), task=f"t{task}")
            for task in range(10)
        ),
    )
    assert outcome(document) == ("regression", 1)
    assert row_of(document, task="t3")["verdict"] == "regression"


def test_undecided_says_what_is_still_possible():
    document = compared(played("old", [1] * 18 + [0] * 2), played("new", [0] * 3 + [1] * 17))
    assert outcome(document) == ("undecided", 0)
    assert (
        "85.0% against 90.0% over 20 pairs, so anything from -28.6 to +19.5" in document["summary"]
    )
    assert row_of(document)["to_settle"]["more_episodes"] > 500


def test_undecided_explains_an_interval_that_misses_zero():
    summary = compared(played("old", [1] * 7), played("new", [0] * 5 + [1] * 2))["summary"]
    assert "is likely, but equality is still possible at adjusted p = 0.06" in summary


def test_seeds_of_a_scenario_count_as_one_unit():
    rows = played("old", [1] * 8, seeds=20), played("new", [0] + [1] * 7, seeds=20)
    by_scenario, by_seed = compared(*rows, unit="scenario"), compared(*rows, unit="seed")
    assert (row_of(by_scenario)["units"], *outcome(by_scenario)) == (8, "undecided", 0)
    assert (row_of(by_seed)["units"], *outcome(by_seed)) == (160, "regression", 1)
    assert "these scenarios only" in by_seed["summary"]


def test_a_single_base_has_a_unit_for_each_seed_with_all_its_conditions():
    document = compared(
        *(
            played(policy, [success], seeds=10, condition=condition)
            for policy, success in (("old", 1), ("new", 0))
            for condition in ("clean", "fog")
        )
    )
    assert (row_of(document)["pairs"], row_of(document)["units"]) == (20, 10)
    assert "that scenario only" in document["notes"][0]


def test_units_of_unequal_size_give_the_rates_that_anyone_would_count():
    big = {"task": "big", "seeds": 30}
    document = compared(
        played("old", [1, 1], **big), played("new", [0, 0], **big),
        played("old", [0] * 20), played("new", [1] * 20),
    )  # fmt: skip
    row = row_of(document)
    assert (row["baseline_rate"], row["rate"], row["verdict"]) == (0.75, 0.25, "undecided")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        # The faster policy finishes the easy scenarios before the trigger.
        ([1] * 10 + [0] * 30, [0] * 10 + [EARLY_WIN] * 10 + [EARLY_LOSS] * 20),
        # The worse policy never gets far enough to meet the trigger.
        ([1] * 40, [1] * 20 + [EARLY_LOSS] * 20),
        ([1] * 40, [1] * 20 + [CRASH] * 20),
    ],
)
def test_leaving_episodes_out_neither_invents_a_regression_nor_hides_one(old, new):
    document = compared(played("old", old, condition="late"), played("new", new, condition="late"))
    assert outcome(document) == ("undecided", 2)
    assert "but not" in document["refusals"][0]
    assert row_of(document)["nothing_left_out"]["pairs"] == 40


def test_a_regression_both_ways_stands_despite_exclusions():
    new = [0] * 15 + [CRASH, CRASH, EARLY_WIN, ("no_effect", True)]
    document = compared(played("old", [1] * 20), played("new", new))
    assert outcome(document) == ("regression", 1)
    lost = {"error": 2, "never_fired": 1, "no_effect": 1}
    assert row_of(document)["excluded"] == lost | {"unpaired": 1}
    assert document["policies"][1]["excluded"] == lost


OLD, NEW = played("old", [1] * 10), played("new", [1] * 10)


@pytest.mark.parametrize(
    ("groups", "options", "cause"),
    [
        ([OLD, played("new", [CRASH] * 10, reason="OOM")], {}, "of new ended in an error (OOM)"),
        ([OLD, NEW], {"baseline": "odl"}, "Did you mean 'old'?"),
        ([OLD, NEW], {"baseline": None}, "No baseline is named"),
        ([OLD, NEW], {"task": "lyft"}, "no task 'lyft'"),
        ([OLD, NEW], {"condition": "fog"}, "no condition 'fog'"),
        ([OLD], {}, "only policy"),
        ([played("old", [1, 1], 9), played("new", [0, 0], 9)], {"unit": "scenario"}, "2 units"),
        ([played("old", [1] * 5), played("new", [0] * 5)], {"margin": 0.1}, "only 5 units"),
        ([OLD, played("new", [1] * 10, task="stack")], {}, "share no task"),
        ([OLD, NEW, played("new", [EARLY_WIN], condition="late")], {}, "No episode of late"),
        ([OLD, played("new", [1] * 10, simulator="mujoco 3.3")], {}, "mujoco 3.3"),
        ([OLD, played("new", [0] * 10, scene_files="f" * 64)], {}, "different scene files"),
    ],
)
def test_no_answer_names_its_cause(groups, options, cause):
    document = compared(*groups, make=own_table, **options)
    assert outcome(document) == ("undecided", 2)
    assert cause in document["summary"]


def test_drift_is_judged_within_a_base_and_can_be_allowed():
    other = [played(name, [1] * 10, task="pour", simulator="sapien") for name in ("old", "new")]
    assert compared(OLD, NEW, *other, make=own_table)["exit_code"] == 0
    drifted = played("new", [0] * 10, simulator="mujoco 3.3")
    assert compared(OLD, drifted, make=own_table, allow_drift=True)["exit_code"] == 1


@pytest.mark.parametrize(
    ("new", "exit_code"),
    [
        ([1] * 400, 0),
        ([0] * 8 + [1] * 392, 0),  # a regression, but shown to be within the margin
        ([1] * 20, 1),  # too little data to show it
        ([0] * 60 + [1] * 340, 1),
        ([CRASH] * 16 + [1] * 384, 1),  # passes only while the errors are left out
        ([CRASH] * 60 + [1] * 340, 2),
    ],
)
def test_a_margin_turns_the_gate_around(new, exit_code):
    document = compared(played("old", [1] * len(new)), played("new", new), margin=0.05)
    assert document["exit_code"] == exit_code
    assert ("new is no more than 5 points worse" in document["summary"]) == (exit_code == 0)


def test_a_margin_bounds_clean_and_catches_one_collapsed_task():
    fog = [played(name, [1] * 600, condition="fog") for name in ("old", "new")]
    document = compared(OLD, NEW, *fog, margin=0.05)
    assert (document["exit_code"], "'clean'" in document["summary"]) == (1, True)
    many = [played(name, [1] * 900, task="easy") for name in ("old", "new")]
    document = compared(OLD, played("new", [0] * 10), *many, margin=0.05)
    assert row_of(document)["interval"][0] > -0.05
    assert (document["exit_code"], "'lift'" in document["summary"]) == (1, True)


def test_three_policies_share_the_error_rate_and_any_regression_decides():
    document = compared(played("old", [1] * 10), NEW, played("bad", [0] * 10))
    assert outcome(document) == ("regression", 1)
    assert document["summary"].startswith("bad is worse than old")
    both = compared(OLD, played("new", [0] * 10), played("bad", [0] * 10))
    assert row_of(both)["p_adjusted"] == pytest.approx(2 * 2 / 2**10)
    crashed = compared(OLD, played("new", [CRASH] * 10), played("bad", [0] * 10))
    assert outcome(crashed) == ("regression", 2)
    assert crashed["notes"][0].startswith("bad is worse than old")


def test_one_policy_gets_its_drops():
    document = compared(sweep("new", {0.5: 19, 0.1: 4}), baseline=None)
    row = row_of(document, "drops", condition="grip/factor=0.1")
    assert (row["pairs"], row["difference"], row["verdict"]) == (20, -0.8, "regression")
    assert "largest drop from clean is in the condition 'grip/factor=0.1'" in document["summary"]


def test_drops_do_not_gate():
    assert outcome(compared(sweep("old", {0.1: 0}), sweep("new", {0.1: 0}))) == ("undecided", 0)


def test_shared_episodes_count_once_and_searched_ones_not_at_all():
    groups = []
    for policy in ("old", "new"):
        for name in ("a", "b"):
            shared = {"weights": "same", "set": name}
            groups.append(played(policy, [1] * 10, **shared))
            groups.append(played(policy, [0] * 10, condition=name, done="fog", **shared))
        groups.append(played(policy, [1] * 10, condition="c/factor=1", level=1.0, searched=True))
    document = compared(*groups, make=own_table)
    pairs = {row["condition"]: row["pairs"] for row in document["comparisons"]}
    assert pairs == {None: 20, "clean": 10, "a": 10, "b": 10}
    assert [row["pairs"] for row in document["drops"]] == [10] * 4


def test_a_condition_that_was_edited_between_runs_does_not_pair():
    old = played("old", [1] * 10, condition="fog", done="thin")
    new = played("new", [0] * 10, condition="fog", done="thick")
    assert "no valid pair" in compared(old, new, make=own_table)["summary"]


def test_a_retried_episode_counts_as_valid_but_two_different_ones_are_refused():
    document = compared(OLD, played("new", [CRASH] * 10), NEW, make=own_table)
    assert row_of(document)["pairs"] == 10
    with pytest.raises(JostleError, match="NAME=PATH"):
        compared(OLD, NEW, played("new", [1], weights="other"), make=own_table)
    with pytest.raises(JostleError, match="Two rows have policy 'new', task 'lift', scenario 's0'"):
        compared(OLD, NEW, NEW[:1])


def test_filters_keep_clean_episodes_for_drops():
    rows = sweep("old", {0.5: 20, 0.1: 20}), sweep("new", {0.5: 20, 0.1: 0})
    document = compared(*rows, condition="grip/factor=0.5", task="lift")
    assert (row_of(document)["pairs"], *outcome(document)) == (20, "undecided", 0)
    assert [row["pairs"] for row in document["drops"]] == [20, 20]


def test_the_order_of_rows_changes_nothing():
    random = np.random.default_rng(0)
    episodes = table(*(played(name, random.random(15) < 0.7, seeds=2) for name in ("old", "new")))
    shuffled = episodes.take(random.permutation(len(episodes)))
    assert compare(episodes, baseline="old").summary == compare(shuffled, baseline="old").summary


def test_a_table_without_ids_is_compared_unpaired():
    episodes = pa.table({"policy": ["old"] * 20 + ["new"] * 30, "success": [1] * 35 + [0] * 15})
    result = compare(episodes, baseline="old")
    assert (result.exit_code, "50 unpaired episodes" in result.summary) == (1, True)
    assert "needs pairs" in compare(episodes, baseline="old", sequential=True).summary


@pytest.mark.parametrize("options", [{"margin": 5}, {"margin": float("nan")}, {"unit": "task"}])
def test_bad_options_are_refused(options):
    with pytest.raises(JostleError, match=next(iter(options))):
        compared(OLD, NEW, **options)


def test_a_row_that_lost_nothing_keeps_its_verdict_whatever_other_rows_lost():
    clean = played("old", [1] * 7) + played("new", [0] * 7)
    late = played("old", [1] + [EARLY_WIN] * 6, condition="late")
    late += played("new", [0] + [EARLY_LOSS] * 6, condition="late")
    row = row_of(compared(clean, late), condition="clean")
    assert (row["verdict"], row["nothing_left_out"]) == ("regression", None)
