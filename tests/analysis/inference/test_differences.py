import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from jostle.analysis.inference.estimate import SMALLEST_P, rate_interval
from jostle.analysis.inference.exact import sign_flip_p, stratified_p
from jostle.analysis.inference.multiplicity import judge
from jostle.analysis.inference.paired import difference_of_units, margin_bound, paired_difference
from jostle.analysis.inference.unpaired import unpaired_difference

quick = settings(derandomize=True, deadline=None, max_examples=80, database=None)
unit = st.integers(1, 9).flatmap(
    lambda size: st.tuples(st.just(size), st.integers(0, size), st.integers(0, size))
)


@quick
@given(st.lists(st.integers(-6, 6), min_size=1, max_size=9))
def test_sign_flips_match_enumeration(sums):
    totals = np.array(list(itertools.product((-1, 1), repeat=len(sums)))) @ sums
    assert sign_flip_p(np.array(sums)) == pytest.approx(np.mean(abs(totals) >= abs(sum(sums))))
    mid = 2 * np.mean(totals > abs(sum(sums))) + np.mean(totals == abs(sum(sums)))
    assert sign_flip_p(np.array(sums), mid=True) == pytest.approx(mid)


def test_p_is_the_sign_flip_test_whatever_the_interval_says():
    sums = np.array([-900, -12, -7, -7, -9, -4, -11, 1, -6, -8])
    found = difference_of_units(np.full(10, 5000), np.full(10, 4000), 4000 + sums)
    expected = stats.permutation_test((sums,), np.sum, permutation_type="samples").pvalue
    assert found.p == pytest.approx(expected)
    assert found.p < 0.01 < found.interval[1]


@pytest.mark.parametrize(("won", "lost"), [(7, 9), (0, 12), (40, 200), (50_000, 51_000)])
def test_one_pair_to_a_unit_is_mcnemars_exact_test(won, lost):
    found = paired_difference([0] * won + [1] * lost + [1] * 5, [1] * won + [0] * lost + [1] * 5)
    assert found.p == pytest.approx(stats.binomtest(won, won + lost).pvalue, rel=1e-6, abs=0)


def test_overwhelming_evidence_has_a_positive_p():
    assert sign_flip_p(np.full(100_000, -3)) == SMALLEST_P


def test_one_pair_to_a_unit_gives_the_mean_with_two_pseudo_units():
    values = np.array([-1] * 6 + [1] * 2 + [0] * 22 + [1, -1])
    found = paired_difference(values[:-2] < 0, values[:-2] > 0)
    assert found.interval == pytest.approx(
        stats.norm.interval(0.95, values.mean(), stats.sem(values))
    )


@pytest.mark.parametrize(("successes", "episodes"), [(0, 5), (19, 20), (7, 7), (300, 1000)])
def test_a_rates_interval_is_wilsons(successes, episodes):
    expected = stats.binomtest(successes, episodes).proportion_ci(method="wilson")
    assert rate_interval(successes, episodes) == pytest.approx(tuple(expected))


@quick
@given(st.lists(unit, min_size=1, max_size=25), st.booleans())
def test_swapping_the_policies_mirrors_the_estimate(units, sequential):
    sizes, theirs, ours = np.array(units).T
    one = difference_of_units(sizes, theirs, ours, sequential=sequential)
    other = difference_of_units(sizes, ours, theirs, sequential=sequential)
    low, high = one.interval
    assert -1 <= low <= one.difference <= high <= 1
    assert one.difference == pytest.approx(one.rate - one.baseline_rate)
    assert (one.p, low, high) == pytest.approx((other.p, -other.interval[1], -other.interval[0]))
    assert one.p >= max(one.best_p, one.reachable_p) * (1 - 1e-9)


def test_the_sequential_p_is_one_over_the_wealth():
    differences = np.array([-1] * 14 + [1] * 2 + [0] * 10)
    wealth = sum(np.prod(1 - bet * differences) for bet in (0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9))
    found = paired_difference(differences < 0, differences > 0, sequential=True)
    assert found.p == pytest.approx(14 / wealth)


def test_the_interval_allows_for_a_bad_scenario_that_was_not_drawn():
    random, sizes, missed = np.random.default_rng(0), np.full(20, 40), 0
    for _ in range(200):
        theirs, ours = random.binomial(sizes, 0.9), sizes * (random.random(20) < 0.9)
        low, high = difference_of_units(sizes, theirs, ours).interval
        missed += not low <= 0 <= high
    assert missed <= 10


@pytest.mark.parametrize(("failures", "units"), [(0, 8), (0, 200), (1, 20), (3, 50), (40, 90)])
def test_a_margins_bound_on_total_failures_alone_is_close_to_the_exact_one(failures, units):
    exact = stats.binomtest(failures, units, alternative="less").proportion_ci().high
    means = np.repeat([-1.0, 0.0], [failures, units - failures])
    assert exact <= -margin_bound(means) <= 1.06 * exact


@pytest.mark.parametrize(
    ("loss", "gain", "units", "margin"), [(10, 0, 13, 0.3), (9, 0, 99, 0.1), (9, 1, 52, 0.03)]
)
def test_rare_total_failures_pass_a_margin_wrongly_at_most_once_in_20(loss, gain, units, margin):
    share, sizes = (10 * margin + gain) / (loss + gain), np.full(units, 10)

    def chance(**options):
        passes = [
            difference_of_units(sizes, 0 * sizes + loss, sums + loss, **options).interval[0]
            > -margin
            for sums in (np.repeat([-loss, gain], [bad, units - bad]) for bad in range(units + 1))
        ]
        return stats.binom.pmf(np.arange(units + 1), units, share) @ passes

    assert chance(for_margin=True) <= 0.05 < chance()


@quick
@given(st.tuples(*[st.integers(1, 30)] * 4))
def test_one_stratum_is_fishers_exact_test(counts):
    a, b, c, d = counts
    p, _ = stratified_p(np.array([a + b]), np.array([c + d]), np.array([a + c]), c)
    assert p == pytest.approx(stats.fisher_exact([[a, b], [c, d]]).pvalue)


def test_more_runs_of_an_easy_task_are_no_improvement():
    theirs, ours = np.repeat([0, 1], [10, 90]), np.repeat([0, 1], [90, 10])
    found = unpaired_difference(theirs == 0, theirs, ours == 0, ours)
    assert (found.difference, found.p) == (0, 1)


@pytest.mark.parametrize("sequential", [False, True])
@pytest.mark.parametrize(("lost", "won", "tied"), [(8, 3, 29), (5, 0, 2), (3, 0, 27)])
def test_the_advised_episodes_detect_the_difference_about_four_times_in_five(
    lost, won, tied, sequential
):
    random, seen = np.random.default_rng(1), np.repeat([-1, 1, 0], [lost, won, tied])
    (finding,) = judge([paired_difference(seen < 0, seen > 0)], ["pooled"])
    pairs = len(seen) + finding.more_episodes(seen.mean(), sequential=sequential)

    def power(pairs):
        draws = random.choice(seen, (100, pairs))
        return np.mean(
            [paired_difference(d < 0, d > 0, sequential=sequential).p <= 0.05 for d in draws]
        )

    assert power(pairs // 3) < 0.7 < power(pairs)
