import numpy as np
import pytest
from scipy import stats

from jostle.analysis.inference.exact import sign_flip_p, sign_flip_p_of_reals
from jostle.analysis.inference.paired import mean_interval, paired_difference
from jostle.analysis.inference.permutation import permutation_p
from jostle.analysis.inference.unpaired import unpaired_difference


@pytest.mark.parametrize("units", [2, 7, 12])
def test_few_units_give_scipys_exact_p(units):
    sums = np.random.default_rng(units).normal(0.5, 1, units).round(1)  # With ties.
    exact = stats.permutation_test((sums,), np.sum, permutation_type="samples", n_resamples=np.inf)
    assert sign_flip_p_of_reals(sums) == pytest.approx(exact.pvalue)


@pytest.mark.parametrize("mid", [False, True])
@pytest.mark.parametrize("units", [0, 5, 24, 25, 300])
def test_whole_numbers_give_the_p_of_counts(units, mid):
    sums = np.random.default_rng(units).integers(-3, 5, units)
    assert sign_flip_p_of_reals(sums * 1.0, mid=mid) == pytest.approx(sign_flip_p(sums, mid=mid))


@pytest.mark.parametrize("units", [30, 400])
def test_rounding_keeps_the_p_of_small_gains_and_rare_falls(units):
    random = np.random.default_rng(1)
    sums = random.normal(1, 3, units)
    sums[:4] = -1000, -800, -900, 300
    totals = random.choice([-1.0, 1.0], (20_000, units)) @ sums
    sampled = np.mean(np.abs(totals) >= abs(sums.sum()))
    assert sign_flip_p_of_reals(sums) == pytest.approx(sampled, abs=0.012)


def test_a_measure_of_two_values_has_the_interval_of_success():
    theirs, ours = np.random.default_rng(0).random((2, 40)) < [[0.8], [0.5]]
    strata, means = np.arange(40) % 3, (theirs * 500.0 - 600, ours * 500.0 - 600)
    for rate, mean in (
        (paired_difference(theirs, ours), paired_difference(*means, width=500)),
        (
            unpaired_difference(theirs, strata, ours, strata),
            unpaired_difference(means[0], strata, means[1], strata, (-600, -100)),
        ),
    ):
        assert mean.interval == pytest.approx(
            500 * np.array(rate.interval), abs=1e-6 if rate.pairs else 6
        )
        assert mean.rate == pytest.approx(500 * rate.rate - 600)


@pytest.mark.parametrize("sizes", [(6, 9), (300, 250)])
def test_the_permutation_test_is_scipys(sizes):
    random = np.random.default_rng(3)
    theirs, ours = random.normal(0, 1, sizes[0]), random.normal(2 / sizes[1] ** 0.5, 1, sizes[1])
    expected = stats.permutation_test(
        (theirs, ours), lambda a, b, axis: a.mean(axis) - b.mean(axis), n_resamples=6000, rng=0
    )
    assert permutation_p([(theirs, ours)])[0] == pytest.approx(expected.pvalue, rel=0.3)


def test_strata_keep_a_rich_task_from_flattering_a_policy():
    poor, rich = np.arange(10.0), 1000 + np.arange(10.0)
    assert permutation_p([(np.tile(poor, 5), poor), (rich, np.tile(rich, 5))])[0] > 0.8


def test_an_interval_allows_for_a_fall_that_was_not_drawn():
    steady = np.full(20, 1000.0)
    assert paired_difference(steady, steady, width=1000).interval[0] < -100
    assert mean_interval(steady, 0, 1000)[0] < 900
