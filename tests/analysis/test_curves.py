import json

import numpy as np
import pytest
from scipy import optimize, special

from jostle.analysis.inference.breaking_point import _gap_likelihoods, find_breaking_point
from jostle.analysis.inference.shared_starts import UnitCounts
from jostle.analysis.search import next_rung
from jostle.api import curves
from jostle.study.ladder import ladder
from support.results import by_seed, compared, own_table, played, sweep, table


def curves_of(*groups, make=own_table):
    return json.loads(json.dumps(curves(make(*groups)).to_json(), allow_nan=False))["curves"]


@pytest.mark.parametrize("make", [table, own_table])
@pytest.mark.parametrize(
    ("successes", "harm", "level", "interval"),
    [
        ({1: 20, 2: 18, 3: 2, 4: 0}, "rises", 2.5, [2, 3]),
        ({1: 0, 2: 0, 3: 20, 4: 20}, "falls", 2.5, [2, 3]),
        ({1: 20, 2: 12, 3: 4, 4: 4}, "rises", 2.25, [1, 3]),
        ({1: 20, 2: 10, 3: 14, 4: 0}, "rises", 3 + 1 / 6, [1, 4]),
    ],
)
def test_the_breaking_point_interpolates_the_monotone_fit(make, successes, harm, level, interval):
    (curve,) = curves_of(sweep("p", successes), make=make)
    assert (curve["axis"], curve["harm"], curve["reason"]) == ("factor", harm, None)
    assert curve["breaking_point"] == {"level": pytest.approx(level), "interval": interval}
    assert [point["level"] for point in curve["points"]] == [None, 1, 2, 3, 4]


def test_half_is_half_of_the_clean_rate():
    (curve,) = curves_of(sweep("p", {1: 100, 2: 75, 3: 0}, of=200, clean=100))
    assert curve["breaking_point"]["level"] == pytest.approx(2 + 1 / 3)


@pytest.mark.parametrize(
    ("successes", "clean", "reason", "bound"),
    [
        ({1: 20, 2: 19, 3: 16}, 20, "doesn't fall to half", [3, None]),
        ({1: 16, 2: 19, 3: 20}, 20, "doesn't fall to half", [None, 1]),
        ({1: 20, 2: 20, 3: 20}, 20, "doesn't fall to half", None),
        ({1: 20, 2: 20, 3: 9}, 20, "between 2 and 3 in these episodes, too uncertainly", [2, None]),
        ({1: 5, 2: 0, 3: 0}, 20, "at every level", [None, 1]),
        ({0.1: 0, 1: 20, 10: 0}, 20, "both falls and rises", None),
        ({1: 0, 2: 0}, 0, "never succeeds", None),
        ({1: 20, 2: 0}, None, "no valid clean episode", None),
        ({1: 3}, 20, "Fewer than two levels", None),
    ],
)
def test_nothing_is_extrapolated(successes, clean, reason, bound):
    (curve,) = curves_of(sweep("p", successes, clean=clean))
    assert (curve["breaking_point"], curve["bound"]) == (None, bound)
    assert reason in curve["reason"]


def test_the_likelihood_of_each_gap_matches_a_general_optimiser():
    won, tried = np.array([7, 9, 4, 5, 1]), np.full(5, 10)
    all_won, all_tried = np.append(won, 17), np.append(tried, 20)
    for gap, found in enumerate(_gap_likelihoods(won, tried, 17, 20)):
        sides = np.where(np.arange(5) < gap, 1, -1)
        best = optimize.minimize(
            lambda p: -(all_won * np.log(p) + (all_tried - all_won) * np.log1p(-p)).sum(),
            np.array([0.4] * 5 + [0.8]),
            bounds=[(1e-4, 1 - 1e-4)] * 6,
            constraints={
                "type": "ineq",
                "fun": lambda p, s=sides: np.append(-np.diff(p[:5]), s * (p[:5] - p[5] / 2)),
            },
        )
        assert found == pytest.approx(-best.fun, abs=0.01)


@pytest.mark.parametrize(("width", "floor"), [(1e-6, 0), (0.08, 0), (-0.08, 0), (0.05, 0.2)])
def test_intervals_cover_planted_breaking_points(width, floor):
    random, levels, covered = np.random.default_rng(0), np.linspace(0, 1, 7), []
    for middle in random.uniform(0.3, 0.7, 60):
        won = random.binomial(20, floor + (0.9 - floor) * special.expit((middle - levels) / width))
        truth = middle - width * special.logit((0.45 - floor) / (0.9 - floor))
        found = find_breaking_point(levels, won, np.full(7, 20), random.binomial(20, 0.9), 20)
        covered.append(found.level is not None and found.interval[0] <= truth <= found.interval[1])
    assert np.mean(covered) >= 0.85


@pytest.mark.parametrize(("levels", "units", "seeds"), [(40, 10, 1), (21, 5, 10), (200, 10, 1)])
def test_intervals_cover_when_each_unit_has_its_own_breaking_point(levels, units, seeds):
    random, grid, covered, naive = np.random.default_rng(0), np.linspace(0, 1, levels), [], []
    _, unit, level = np.indices((seeds, units, levels + 1)).reshape(3, -1)
    for _ in range(20 if levels > 50 else 60):
        success = np.append(-1, grid)[level] < random.random(units)[unit]
        clean, *won = np.bincount(level, success).astype(int)
        counts = grid, np.array(won), np.full(levels, units * seeds), clean, units * seeds
        for results, shared in ((covered, UnitCounts(unit, level - 1, success)), (naive, None)):
            low, high = find_breaking_point(*counts, shared).interval
            results.append((low or 0) <= 0.5 <= (high or 1))
    assert np.mean(naive) < 0.85 < np.mean(covered)


def own_breaking_points(policy, thresholds, seeds=1):
    """A sweep of 1 to 20, in which each scenario succeeds up to its threshold."""
    rows = played(policy, [1] * len(thresholds), seeds)
    for level in range(1, 21):
        named = {"condition": f"grip/factor={level}", "level": float(level)}
        rows += played(policy, [level <= each for each in thresholds], seeds, **named)
    return rows


def test_five_scenarios_give_an_interval_that_spans_theirs_and_fewer_say_so():
    (five,) = curves_of(own_breaking_points("p", [4, 8, 10, 12, 16], seeds=10))
    assert (five["breaking_point"]["interval"], five["notes"]) == ([4, 17], [])
    (three,) = curves_of(own_breaking_points("p", [8, 10, 12], seeds=10))
    assert "about the 3 scenarios that ran" in three["notes"][0]


def test_no_estimate_where_the_starts_leave_room_for_one_beyond_the_sweep():
    (curve,) = curves_of(own_breaking_points("p", [2, 3, 3, 4, 5, 5, 6, 30, 30, 30], seeds=5))
    assert (curve["breaking_point"], curve["bound"][1]) == (None, None)
    assert "differ widely" in curve["reason"]


@pytest.mark.parametrize(("shift", "breaks"), [(-4, "sooner"), (0, "undecided"), (4, "later")])
def test_the_difference_between_two_breaking_points_uses_their_shared_starts(shift, breaks):
    thresholds = np.array([5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
    rows = own_breaking_points("old", thresholds), own_breaking_points("new", thresholds + shift)
    (found,) = compared(*rows)["breaking_points"]
    assert (found["sweep"], found["difference"]) == ("grip", pytest.approx(shift))
    assert (found["interval"], found["breaks"]) == (
        pytest.approx([shift - 2, shift + 2], abs=1),
        breaks,
    )


def test_no_difference_without_both_breaking_points():
    rows = sweep("old", {1: 20, 2: 20}), sweep("new", {1: 20, 2: 0})
    (found,) = compared(*rows)["breaking_points"]
    assert (found["level"], found["difference"], found["interval"]) == (1.5, None, None)
    assert found["reason"].startswith("old has no breaking point")


def test_a_curve_says_when_one_seed_began_in_different_states():
    rows = by_seed("p", [1] * 9, start_digest=str)
    for level in (1.0, 2.0):
        rows += by_seed("p", [level < 2] * 9, condition=f"g={level}", level=level, start_digest="x")
    assert "began in different states" in curves_of(rows)[0]["notes"][0]


def test_levels_join_across_sets_and_share_their_clean_episodes():
    (curve,) = curves_of(sweep("p", {1: 20, 2: 20}, set="a"), sweep("p", {2: 20, 3: 0}, set="b"))
    assert curve["sets"] == ["a", "b"]
    assert [point["episodes"] for point in curve["points"]] == [20] * 4


def test_other_fixed_arguments_and_other_bases_get_their_own_curves():
    late = [
        row | {"fixed": '{"at_step": 9}', "condition": f"late/{row['condition']}"}
        for row in sweep("p", {1: 20, 2: 20}, clean=None)
    ]
    found = curves_of(sweep("p", {1: 20, 2: 0}), late, sweep("p", {3: 20, 4: 20}, task="easy"))
    levels = [[point["level"] for point in curve["points"]] for curve in found]
    assert levels == [[None, 1, 2], [None, 3, 4], [None, 1, 2]]
    assert [curve["fixed"] for curve in found] == [{}, {}, {"at_step": 9}]


def test_several_tasks_get_a_curve_together_and_one_each():
    found = curves_of(sweep("p", {1: 20, 2: 0}), sweep("p", {1: 20, 2: 20}, task="easy"))
    located = {curve["task"]: bool(curve["breaking_point"]) for curve in found}
    assert located == {None: False, "lift": True, "easy": False}


def test_one_declared_level_is_no_curve():
    assert not curves_of(played("p", [1] * 5), played("p", [0] * 5, condition="dim", level=0.3))


def test_episodes_that_are_not_valid_do_not_count_at_their_level():
    late = played("p", [("never_fired", True)] * 20, condition="grip/factor=3", level=3.0)
    (curve,) = curves_of(sweep("p", {1: 20, 2: 0}), late)
    last = curve["points"][-1]
    assert (last["episodes"], last["excluded"], last["rate"]) == (0, 20, None)
    assert curve["breaking_point"]["level"] == 1.5


def test_a_tables_lost_row_takes_its_scenario_off_the_whole_curve():
    (curve,) = curves_of(sweep("p", {1: 20, 2: 0})[:-1], make=table)
    assert [point["episodes"] for point in curve["points"]] == [19] * 3
    assert "1 episode of scenarios that lack some levels" in curve["notes"][0]


@pytest.mark.parametrize("name", ["", "blur", "blur_{}", "blur-{}", "blur/sigma={}"])
def test_a_tables_levels_make_one_curve_however_the_conditions_are_named(name):
    rows = [
        row | {"condition": name.format(int(row["level"])) if row["level"] else ""}
        for row in sweep("p", {1: 20, 2: 0})
    ]
    (curve,) = curves_of(rows, make=table)
    assert curve["breaking_point"]["level"] == 1.5


@pytest.mark.parametrize("ends", [(1, 0.05), (0, 7), (1e-4, 1), (-3, 3), (1000, 1000.1)])
def test_a_ladder_runs_from_mild_to_severe(ends):
    levels = ladder(*ends)
    assert (len(levels), levels[0], levels[-1]) == (33, *ends)
    assert np.all(np.diff(levels) * (ends[1] - ends[0]) > 0)


def test_a_ladder_of_whole_numbers_has_each_once():
    assert ladder(6, 0, whole=True) == [6, 5, 4, 3, 2, 1, 0]
    assert next_rung(len(ladder(2, 2)), [(0, True)] * 12) == 0


@pytest.mark.parametrize("step", [0.07, 0.17, 0.5, 0.93, 0.01])
def test_a_search_finds_a_step_to_within_one_rung(step):
    levels, outcomes, rows = ladder(1, 0.05), [], played("p", [1] * 30)
    for turn in range(30):
        rung = next_rung(len(levels), outcomes)
        outcomes.append((rung, levels[rung] > step))
        named = {"condition": f"grip/factor={levels[rung]}", "level": levels[rung]}
        rows += played("p", [outcomes[-1][1]], scenario=f"s{turn}", searched=True, **named)
    (curve,) = curves_of(rows)
    if step < levels[-1]:
        assert curve["breaking_point"] is None
    else:
        low, high = curve["breaking_point"]["interval"]
        assert low <= step <= high <= low + 0.031


def test_a_search_over_scenarios_that_differ_has_an_estimate_and_spans_theirs():
    levels, outcomes, rows = ladder(0, 1), [], played("p", [1] * 5)
    thresholds = (0.35, 0.45, 0.5, 0.55, 0.65)
    for turn in range(60):
        rung = next_rung(len(levels), outcomes)
        outcomes.append((rung, levels[rung] < thresholds[turn % 5]))
        named = {"condition": f"fog/density={levels[rung]}", "level": levels[rung], "seed": turn}
        rows += played("p", [outcomes[-1][1]], scenario=f"s{turn % 5}", searched=True, **named)
    (curve,) = curves_of(rows)
    low, high = curve["breaking_point"]["interval"]
    assert low <= 0.35 < 0.65 <= high
