"""The score test of a term that a fit leaves out."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc

from jostle.analysis.sensitivity.factors import Floats, Integers
from jostle.analysis.sensitivity.regression import LOGIT, Fit
from jostle.analysis.sensitivity.terms import Term
from jostle.analysis.sensitivity.units import count

# A trend is found soonest with few columns, and a narrow peak only with many: try each number.
_ORDERS_TRIED = {1: (1, 3, 6), 2: (1, 2, 4)}
_UNITS_PER_ORDER = 10  # With fewer, the test couldn't succeed, and would only cost the others.


def p_value(fit: Fit, term: Term, columns: Floats, units: Integers, variance: Floats) -> float:
    """The chance of so much evidence for `term` if it adds nothing to `fit`.

    `variance` is that of each episode's residual. Three statistics share one null distribution,
    and each is too large in some designs, so the smallest counts: the score, the score with its
    variance measured by unit, and the likelihood ratio, which one lucky episode can't inflate.
    """
    first, *higher = _ORDERS_TRIED[len(term.factors)]
    tried = [first, *(order for order in higher if order * _UNITS_PER_ORDER <= count(units))]
    columns, orders = columns[:, term.orders <= tried[-1]], term.orders[term.orders <= tried[-1]]
    absorbed = fit.covariance @ ((columns.T * fit.slope) @ fit.matrix).T
    remainder = columns - (absorbed.T @ fit.matrix.T).T
    score = remainder.T @ fit.residuals + absorbed.T @ (fit.precisions * fit.coefficients)
    from_prior = absorbed.T @ (absorbed * fit.precisions[:, None])
    expected = remainder.T @ (remainder * variance[:, None]) + from_prior
    measured = expected
    if count(units) < len(units) or fit.link is not LOGIT:
        measured = _variance_by_unit(fit, remainder, units) + from_prior

    p_values = []
    for size in {int((orders <= order).sum()) for order in tried}:
        kept = np.argsort(orders, kind="stable")[:size]
        direction, freedom = _solve(expected[np.ix_(kept, kept)], score[kept])
        by_unit = _solve(measured[np.ix_(kept, kept)], score[kept])[0]
        statistic = min(score[kept] @ direction, score[kept] @ by_unit)
        if fit.link is LOGIT and statistic > freedom + 2:
            shift, step = remainder[:, kept] @ direction, -absorbed[:, kept] @ direction
            statistic = min(statistic, _likelihood_ratio(fit, shift, step))
        p_values.append(float(chdtrc(freedom, max(statistic, 0))) if freedom else 1.0)
    return min(1.0, min(p_values) * len(p_values))


def _solve(variance: Floats, score: Floats) -> tuple[Floats, int]:
    """variance⁻¹ score within the directions that vary at all, and their number."""
    values, vectors = np.linalg.eigh(variance)
    real = values > 1e-9 * max(values[-1], 1e-3)
    return vectors[:, real] @ (score @ vectors[:, real] / values[real]), int(real.sum())


def _variance_by_unit(fit: Fit, remainder: Floats, units: Integers) -> Floats:
    """The score's cluster-robust variance, with each unit corrected for its leverage (HC2)."""
    episodes = np.arange(len(units))
    scores = csr_array((fit.residuals, (units, episodes))) @ remainder
    if count(units) < 20 * len(fit.scales):
        totals = np.array([np.bincount(units, fit.slope * column) for column in fit.matrix.T]).T
        leverage = np.sum(totals @ fit.covariance * totals, axis=1) / (totals[:, 0] + 1e-12)
        scores /= np.sqrt(np.maximum(1 - leverage, 0.01))[:, None]
    return scores.T @ scores


def _likelihood_ratio(fit: Fit, shift: Floats, step: Floats) -> float:
    """The likelihood-ratio statistic: twice the fit's best gain along the score's direction."""
    here, best = fit.log_posterior(fit.predictor, fit.coefficients), 0.0
    # The gain is concave in the step's size: go out from the score's own step, while it rises.
    for sizes in ((1, 0.7, 0.4, 0.2, 0.06, 0.02), (1.4, 2, 4)):
        for size in sizes:
            there = fit.log_posterior(fit.predictor + size * shift, fit.coefficients + size * step)
            if best > max(there - here, 0):
                break
            best = max(best, there - here)
    return 2 * best
