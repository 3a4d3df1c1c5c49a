"""Regression of a binary outcome with a normal prior on each coefficient.

`scales` are the priors' standard deviations. A scale of zero takes its column out of the model.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit

from jostle.analysis.sensitivity.factors import Floats
from jostle.analysis.sensitivity.terms import Design

_CHUNK = 1024
_STALE = 0.03
_INTERCEPT_SCALE = 10.0
_LARGEST_SCALE = 25.0  # Keeps the fit finite where a threshold separates the outcomes exactly.
_DECAY = 1.5  # A column's scale falls as this power of its order.


@dataclass(frozen=True)
class Link:
    """A canonical link: its cumulant and mean at a predictor, and the mean's slope at a mean."""

    cumulant: Callable[[Floats], Floats]
    mean: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]


def _exp(predictor: Floats) -> Floats:
    return np.exp(np.minimum(predictor, 50))


def _softplus(predictor: Floats) -> Floats:
    return np.maximum(predictor, 0) + np.log(1 + np.exp(-np.abs(predictor)))


LOGIT = Link(_softplus, expit, lambda mean: mean * (1 - mean))
LOG = Link(_exp, _exp, lambda mean: mean)


@dataclass(frozen=True)
class Fit:
    matrix: Floats
    matches: Floats
    weights: Floats
    link: Link
    scales: Floats
    coefficients: Floats
    # The information is most of the cost, so a fit near the last one keeps it, with its slopes.
    earlier: tuple[Floats, Floats] | None = None

    @cached_property
    def predictor(self) -> Floats:
        return self.matrix @ self.coefficients

    @cached_property
    def mean(self) -> Floats:
        return self.link.mean(self.predictor)

    @cached_property
    def slope(self) -> Floats:
        return self.weights * self.link.slope(self.mean)

    @cached_property
    def residuals(self) -> Floats:
        return self.weights * (self.matches - self.mean)

    @cached_property
    def _curvature(self) -> tuple[Floats, Floats]:
        if self.earlier and np.abs(self.slope - self.earlier[1]).sum() < _STALE * self.slope.sum():
            return self.earlier
        information = np.zeros((len(self.scales),) * 2)
        for start in range(0, len(self.matrix), _CHUNK):
            rows = slice(start, start + _CHUNK)
            weighted = self.matrix[rows] * np.sqrt(self.slope[rows, None])
            information += weighted.T @ weighted
        return information, self.slope

    @property
    def information(self) -> Floats:
        return self._curvature[0]

    @cached_property
    def covariance(self) -> Floats:
        return _covariance(self.information, self.scales)

    @cached_property
    def precisions(self) -> Floats:
        return np.where(self.scales > 0, self.scales, np.inf) ** -2.0

    def log_posterior(self, predictor: Floats, coefficients: Floats) -> float:
        likelihood = self.weights @ (self.matches * predictor - self.link.cumulant(predictor))
        return float(likelihood - self.precisions @ coefficients**2 / 2)

    def at(self, coefficients: Floats, scales: Floats) -> "Fit":
        return replace(self, scales=scales, coefficients=coefficients, earlier=self._curvature)

    def climb(self) -> "Fit":
        """The fit at the posterior's mode, found by Newton's method."""
        fit = self
        for _ in range(50):
            gradient = fit.matrix.T @ fit.residuals - fit.precisions * fit.coefficients
            step = fit.covariance @ gradient
            if gradient @ step < 2e-6 * len(fit.matches):
                break
            height, shift = fit.log_posterior(fit.predictor, fit.coefficients), fit.matrix @ step
            for size in 0.5 ** np.arange(30):
                coefficients = fit.coefficients + size * step
                if fit.log_posterior(fit.predictor + size * shift, coefficients) > height:
                    break
            fit = fit.at(coefficients, fit.scales)
        return fit


def _covariance(information: Floats, scales: Floats) -> Floats:
    outer, identity = np.outer(scales, scales), np.eye(len(scales))
    inverse: Floats = cho_solve(cho_factor(information * outer + identity), identity)
    return inverse * outer


def default_scales(design: Design) -> Floats:
    """The priors' first scales, wide enough for a factor to take success from rare to usual."""
    scales = np.concatenate([term.orders**-_DECAY for term in design.spans])
    scales[0] = _INTERCEPT_SCALE
    return scales


def fit_design(
    design: Design,
    matches: Floats,
    scales: Floats,
    *,
    link: Link = LOGIT,
    weights: Floats | None = None,
    start: Fit | None = None,
) -> Fit:
    """Fit the design's coefficients. `start` may be a fit from before terms were added."""
    coefficients = np.zeros(design.width)
    if start:
        coefficients[: len(start.coefficients)] = start.coefficients
    weights = np.ones(len(matches)) if weights is None else weights
    return Fit(design.matrix, matches, weights, link, scales, coefficients).climb()


def learn_scales(fit: Fit, design: Design, doubt: Floats) -> Fit:
    """Let the data set each term's scales, one for its line and one for its bends.

    This is MacKay's fixed point for the marginal likelihood. It takes a term without effect to
    zero, and does so the more readily the higher the `doubt` of its columns.
    """
    shape = default_scales(design)
    groups = np.concatenate(
        [2 * index + (term.orders > 1) for index, term in enumerate(design.spans)]
    )
    group_doubt = np.bincount(groups, doubt) / np.maximum(np.bincount(groups), 1)
    for _ in range(12):
        scales = fit.scales
        target = fit.information @ fit.coefficients + fit.matrix.T @ fit.residuals
        # These steps use the likelihood's quadratic approximation, and never touch the episodes.
        for _ in range(4):
            covariance = _covariance(fit.information, scales)
            squares = np.bincount(groups, (covariance @ target / shape) ** 2)
            freedom = np.bincount(groups, np.sum(covariance * fit.information, axis=1))
            sizes = np.sqrt(squares / np.maximum(freedom + group_doubt, 1e-12))
            scales = shape * np.clip(sizes, 1e-4, _LARGEST_SCALE)[groups]
            scales[0] = _INTERCEPT_SCALE
        previous, fit = fit, fit.at(fit.coefficients, scales).climb()
        if np.abs(fit.mean - previous.mean).mean() < 2e-3 * fit.mean.mean():
            break
    return fit
