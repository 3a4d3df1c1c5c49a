import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from jostle.analysis.inference.boundaries import SPENDING_EXPONENT, Look, spend
from jostle.analysis.inference.estimate import Estimate
from jostle.analysis.inference.multiplicity import judge


def estimate(p, reachable_p=0.0):
    return Estimate(difference=-0.1, p=p, best_p=1e-9, reachable_p=reachable_p)


def adjusted(pooled=(), part=(), sweep=()):
    kinds = ["pooled"] * len(pooled) + ["part"] * len(part) + ["sweep"] * len(sweep)
    return [finding.p_adjusted for finding in judge([*pooled, *part, *sweep], kinds)]


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(st.lists(st.floats(1e-6, 1), min_size=1, max_size=8, unique=True))
def test_rows_of_one_kind_get_holms_adjustment(ps):
    ranked = sorted(ps)
    holm = np.minimum(np.maximum.accumulate(ranked * np.arange(len(ps), 0, -1)), 1)
    assert adjusted(part=[estimate(p) for p in ps]) == pytest.approx(
        [holm[ranked.index(p)] for p in ps]
    )


def test_the_pooled_row_keeps_most_of_the_error_rate_however_many_rows_there_are():
    parts = [estimate(0.5)] * 130
    assert adjusted([estimate(0.03)], parts)[0] == pytest.approx(0.03 * 6 / 5)
    assert adjusted([estimate(0.03)], parts, parts)[0] == pytest.approx(0.03 * 7 / 5)


def test_a_decided_row_hands_its_share_on():
    parts = [estimate(0.02), estimate(0.5)]
    assert adjusted([estimate(0.9)], parts)[1] == pytest.approx(0.02 * 2 * 6)
    assert adjusted([estimate(0.001)], parts)[1] == pytest.approx(0.04)


def test_rows_that_cannot_reach_a_p_do_not_compete_for_it():
    hopeless = [estimate(0.5, reachable_p=0.25)] * 9
    assert adjusted([estimate(0.5)], [estimate(0.01), *hopeless])[1] == pytest.approx(0.06)
    assert adjusted([estimate(0.04)], hopeless)[0] == pytest.approx(0.04)


def test_true_nulls_are_rejected_in_at_most_5_percent_of_runs_beside_false_ones():
    random, false = np.random.default_rng(0), 0
    for ps in random.random((3000, 6)).tolist():
        nulls = [estimate(p) for p in ps]
        _, *others = adjusted([estimate(1e-9), nulls[0]], nulls[1:4], nulls[4:])
        false += min(others) <= 0.05
    assert 0.035 < false / 3000 < 0.06


def test_boundaries_spend_what_they_should_by_scipys_multivariate_normal():
    z, times = stats.norm.isf(np.array(spend(0.05, 4)) / 2), np.arange(1, 5)
    correlation = np.sqrt(np.minimum.outer(times, times) / np.maximum.outer(times, times))
    for k in times:
        walk = stats.multivariate_normal(cov=correlation[:k, :k], seed=0)
        crossed = 1 - walk.cdf(z[:k], lower_limit=-z[:k])
        assert crossed == pytest.approx(0.05 * (k / 4) ** SPENDING_EXPONENT, rel=0.01)


@pytest.mark.parametrize("look", [Look(1, 10), Look(10, 10), Look(2, 2)])
def test_a_repeated_p_is_5_percent_on_the_boundary_and_grows_with_p(look):
    assert look.repeated_p(look.nominal_alpha) == pytest.approx(0.05)
    ps = np.logspace(-100, 0, 300)
    repeated = np.array([look.repeated_p(p) for p in ps])
    assert np.all(np.diff(repeated) >= 0)
    assert np.all(repeated >= ps)
