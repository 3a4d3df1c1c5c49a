"""Read each factor's posterior, its band and its importance from the ratio model."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from jostle.analysis.sensitivity.factors import Floats
from jostle.analysis.sensitivity.prior import Prior
from jostle.analysis.sensitivity.ratio import RatioModel
from jostle.analysis.sensitivity.terms import Design

_POINTS = 4096
_PAIR_BINS = 10


@dataclass(frozen=True)
class Marginal:
    """One factor's posterior and its 95% band, as masses on the axis's grid."""

    posterior: Floats
    low: Floats
    high: Floats
    rate: Floats  # The chance of the outcome at each grid point, averaged over the other factors.


def total_variation(first: Floats, second: Floats) -> float:
    return float(np.abs(first - second).sum() / 2)


class RatioPosterior:
    """Averages the model over points from the prior, with one factor swept along its grid."""

    def __init__(self, model: RatioModel, prior: Prior, rng: np.random.Generator) -> None:
        self._model, self._prior = model, prior
        self._uniform = self._design = Design(model.terms, prior.uniform_points(_POINTS, rng))
        if prior.sampled:
            self._design = Design(model.terms, rng.permutation(prior.episodes)[:_POINTS])

    def marginal(self, index: int) -> Marginal:
        prior, shares = self._prior.marginal(index), self._shares(index)
        rate = np.sum(shares * self._chances(self._design, index, self._model.best), axis=1)
        posterior = prior * rate / (prior @ rate)

        # The band, by the delta method.
        cautious = self._model.cautious
        chances = self._chances(self._design, index, cautious.coefficients)
        mass = prior * np.sum(shares * chances, axis=1)
        gradient = prior[:, None] * self._gradient(index, shares * chances * (1 - chances))
        centre = mass / mass.sum()
        gradient = (gradient - np.outer(centre, gradient.sum(axis=0))) / mass.sum()
        variance = np.sum(gradient @ cautious.covariance * gradient, axis=1)
        margin = 1.96 * np.sqrt(np.maximum(variance, 0))
        low, high = np.clip(centre - margin, 0, posterior), np.clip(centre + margin, posterior, 1)
        return Marginal(posterior, low, high, rate)

    def importance(self, index: int) -> float:
        """How much of the joint posterior moves if this factor's effect is averaged away.

        It is always relative to the uniform prior, under which no factor stands in for another.
        """
        joint = self._joint(index)
        return total_variation(joint, np.outer(self._prior.axes[index].uniform, joint.sum(axis=0)))

    def dependence(self, first: int, second: int) -> float:
        """How far a pair's posterior is from the product of its two marginals."""
        axis = self._prior.axes[second]
        bins = axis.nearest(self._uniform.points[:, second])
        if axis.factor.continuous:
            bins = bins * _PAIR_BINS // len(axis.grid)
        joint = self._joint(first) @ np.eye(bins.max() + 1)[bins]
        return total_variation(joint, np.outer(joint.sum(axis=1), joint.sum(axis=0)))

    def _joint(self, index: int) -> Floats:
        chances = self._chances(self._uniform, index, self._model.best)
        joint = self._prior.axes[index].uniform[:, None] * chances
        return joint / joint.sum()

    def _shares(self, index: int) -> Floats:
        """The prior of the other factors, as weights of the points, at each grid point."""
        if not self._prior.sampled:
            return np.full((1, _POINTS), 1 / _POINTS)
        nearest = self._prior.axes[index].nearest(self._design.points[:, index])
        near = self._prior.smoother(index)[:, nearest] + 1e-12
        return near / near.sum(axis=1, keepdims=True)

    def _swept_terms(self, design: Design, index: int) -> list[tuple[slice, str, Floats, Floats]]:
        """For each term with this factor: its span, its layout, this factor's part and the rest."""
        grid, swept = self._prior.axes[index].grid, []
        for term, span in design.spans.items():
            if index in term.factors:
                own = term.factors.index(index)
                other = np.ones((len(design.points), 1))
                if len(term.factors) == 2:
                    other = term.part(1 - own, design.points[:, term.factors[1 - own]])
                swept.append((span, "F" if own else "C", term.part(own, grid), other))
        return swept

    def _chances(self, design: Design, index: int, coefficients: Floats) -> Floats:
        """The chance of the outcome, with a row per grid point and a column per point."""
        rest, predictor = coefficients.copy(), 0.0
        for span, layout, own, other in self._swept_terms(design, index):
            block = coefficients[span].reshape(own.shape[1], -1, order=layout)  # type: ignore[call-overload]
            predictor = predictor + own @ block @ other.T
            rest[span] = 0
        # The floor keeps the posterior defined where the model sees no chance at all.
        return expit(np.maximum(predictor + design.matrix @ rest, -200))

    def _gradient(self, index: int, slopes: Floats) -> Floats:
        gradient = slopes @ self._design.matrix
        for span, layout, own, other in self._swept_terms(self._design, index):
            blocks = own[:, :, None] * (slopes @ other)[:, None, :]
            gradient[:, span] = blocks.reshape(len(own), -1, order=layout)  # type: ignore[call-overload]
        return gradient
