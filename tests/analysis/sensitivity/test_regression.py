"""The regression and its score test, against scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy.stats import chi2_contingency
from sklearn.linear_model import LogisticRegression, PoissonRegressor

from jostle.analysis.sensitivity.factors import discover
from jostle.analysis.sensitivity.regression import LOG, LOGIT, fit_design
from jostle.analysis.sensitivity.significance import p_value
from jostle.analysis.sensitivity.terms import Design, single_terms
from support.sweeps import collected, gate, make_rows


@pytest.mark.parametrize("link", [LOGIT, LOG])
def test_the_mode_is_that_of_ridge_regression(link):
    rng = np.random.default_rng(0)
    draws = {"a": rng.random(300), "b": rng.choice(["x", "y", "z"], 300)}
    sweep = discover(collected(make_rows(draws, gate(draws["a"], width=0.2))))
    design = Design(single_terms(sweep.factors), sweep.points)
    fit = fit_design(design, sweep.matches, np.full(design.width, 0.5), link=link)

    oracle = PoissonRegressor(alpha=4 / 300, fit_intercept=False, tol=1e-8)
    if link is LOGIT:
        oracle = LogisticRegression(C=0.25, fit_intercept=False, tol=1e-8)
    oracle.fit(design.matrix, sweep.matches)
    assert fit.coefficients == pytest.approx(oracle.coef_.ravel(), abs=5e-3)


@pytest.mark.parametrize("table", [[[40, 60], [50, 50], [55, 45]], [[1, 3], [5, 1991]]])
def test_one_categorical_factor_gets_the_more_careful_of_pearsons_test_and_the_g_test(table):
    rows = [
        {"success": outcome == 0, "variations": {"a": "xyz"[choice]}}
        for (choice, outcome), number in np.ndenumerate(table)
        for _ in range(number)
    ]
    sweep = discover(collected(rows))
    intercept, term = single_terms(sweep.factors)
    fit = fit_design(Design([intercept], sweep.points), sweep.matches, np.array([1e3]))
    p = p_value(fit, term, term.columns(sweep.points), np.arange(len(rows)), fit.slope)
    oracles = (chi2_contingency(table, False, power).pvalue for power in (1, 0))
    assert 0.99 < p / max(oracles) < 1.15  # The likelihood is maximised coarsely.
