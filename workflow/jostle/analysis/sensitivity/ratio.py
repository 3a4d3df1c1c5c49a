"""The `ratio` estimator: a model of the outcome given all factors, and what matters in it.

By Bayes' rule, that chance is the ratio of the posterior to the prior, up to a constant.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from jostle.analysis.sensitivity.factors import Floats, Integers, Sweep
from jostle.analysis.sensitivity.regression import (
    LOG,
    Fit,
    default_scales,
    fit_design,
    learn_scales,
)
from jostle.analysis.sensitivity.significance import p_value
from jostle.analysis.sensitivity.terms import (
    MOST_PAIR_COLUMNS,
    Design,
    Term,
    pair_term,
    single_terms,
)
from jostle.analysis.sensitivity.units import count, find_units, shared_units

LEVEL = 0.05
# Shares of LEVEL. The rest is a margin, since the null distributions are approximate.
_SHARE_OF_SINGLES, _SHARE_OF_PAIRS = 0.55, 0.15
_SUGGESTIVE = 0.25  # A pair joins the model on less evidence than it takes to flag its factors.
_MOST_PAIRS = 8
_PAIRS_TESTED = 6
_DOUBT = 0.5


@dataclass(frozen=True)
class Estimate:
    coefficients: Floats
    covariance: Floats


@dataclass(frozen=True)
class RatioModel:
    """The fitted model and its tests. The p-values are adjusted: compare them with LEVEL."""

    terms: list[Term]
    best: Floats
    # The same model with no term shrunk to nothing. The bands come from it, since a factor that
    # was shrunk flat is not thereby known to be flat.
    cautious: Estimate
    factor_p: list[float]
    interaction_p: dict[tuple[int, ...], float]
    units: list[int]


def fit_ratio(sweep: Sweep) -> RatioModel:
    units = find_units(sweep)
    intercept, *singles = single_terms(sweep.factors)
    design = Design([intercept, *singles], sweep.points)
    refit = partial(_cautious, design, sweep.matches)
    fit, pairs = _add_pairs(design, units, refit, lambda fit: fit.slope, _SUGGESTIVE)

    factor_p = [1.0] * len(singles)
    for pair, p in pairs.items():
        for index in pair:
            factor_p[index] = min(factor_p[index], p / _SHARE_OF_PAIRS)
    for index, term in enumerate(singles):
        p = _single_p(fit, design, term, units[index])
        factor_p[index] = min(factor_p[index], p * len(singles) / _SHARE_OF_SINGLES)

    flagged = [term for term, p in zip(singles, factor_p, strict=True) if p <= LEVEL]
    best, cautious = _final_fits(fit, design, flagged, min(units, key=count))
    terms, chance, coefficients = list(design.spans), best.mean, best.coefficients
    estimate = Estimate(cautious.coefficients, cautious.covariance)
    del design, refit, fit, best, cautious  # The next step builds a matrix as large as theirs.
    interaction_p = _interactions(sweep, intercept, flagged, units, chance)
    return RatioModel(
        terms, coefficients, estimate, factor_p, interaction_p, [count(unit) for unit in units]
    )


def _cautious(design: Design, matches: Floats, start: Fit | None) -> Fit:
    """A fit that leaves every term room, so that a test can't credit its effect to another."""
    floor = default_scales(design)
    if start:
        scales = np.concatenate([start.scales, floor[len(start.scales) :]])
        return fit_design(design, matches, scales, start=start)
    fit = learn_scales(fit_design(design, matches, floor), design, np.zeros(design.width))
    return fit.at(fit.coefficients, np.maximum(fit.scales, floor)).climb()


def _single_p(fit: Fit, design: Design, term: Term, units: Integers) -> float:
    kept = np.ones(design.width)
    for other, span in design.spans.items():
        if term.factors[0] in other.factors:
            kept[span] = 0
    null = fit.at(fit.coefficients * kept, fit.scales * kept).climb()
    return p_value(null, term, design.matrix[:, design.spans[term]], units, null.slope)


def _add_pairs(
    design: Design,
    units: Sequence[Integers],
    refit: Callable[[Fit | None], Fit],
    variance: Callable[[Fit], Floats],
    level: float,
) -> tuple[Fit, dict[tuple[int, ...], float]]:
    """Add the pair with the most evidence, while there is one. Returns their adjusted p-values."""
    singles = [term for term in design.spans if len(term.factors) == 1]
    candidates = [pair_term(*two) for two in combinations(singles, 2)]
    tests, room = len(candidates), MOST_PAIR_COLUMNS
    fit, added = refit(None), {}
    for _ in range(_MOST_PAIRS):
        candidates = [pair for pair in candidates if len(pair.orders) <= room]
        p_values = {}
        for pair in _promising(candidates, design, fit):
            shared = shared_units(*(units[index] for index in pair.factors))
            p = p_value(fit, pair, pair.columns(design.points), shared, variance(fit))
            p_values[pair] = p * tests
        if not p_values or min(p_values.values()) > level:
            break
        best = min(p_values, key=p_values.__getitem__)
        candidates.remove(best)
        room -= len(best.orders)
        added[best.factors] = p_values[best]
        design.add(best)
        fit = refit(fit)
    return fit, added


def _promising(pairs: list[Term], design: Design, fit: Fit) -> list[Term]:
    """The few pairs worth a full test, by a rough score that takes one product for all of them."""
    if len(pairs) <= _PAIRS_TESTED:
        return pairs
    singles = {t.factors[0]: (t, span) for t, span in design.spans.items() if len(t.factors) == 1}
    parts = [design.matrix[:, span][:, term.orders <= 3] for term, span in singles.values()]
    owners = np.repeat(list(singles), [part.shape[1] for part in parts])
    columns = np.hstack(parts)
    columns -= fit.slope @ columns / fit.slope.sum()
    scores = columns.T @ (columns * fit.residuals[:, None])
    columns **= 2
    squares = scores**2 / (columns.T @ (columns * fit.slope[:, None]) + 1e-9)

    def promise(pair: Term) -> float:
        block = squares[np.ix_(owners == pair.factors[0], owners == pair.factors[1])]
        return float(max(block[0, 0] - 1, (block.sum() - block.size) / np.sqrt(block.size)))

    return sorted(pairs, key=promise, reverse=True)[:_PAIRS_TESTED]


def _final_fits(fit: Fit, design: Design, flagged: list[Term], units: Integers) -> tuple[Fit, Fit]:
    """The best fit and the cautious one, with episodes weighted by how much their units repeat."""
    matter = {term.factors[0] for term in flagged}
    doubt = np.concatenate(
        [np.full(len(t.orders), 0 if matter >= set(t.factors) else _DOUBT) for t in design.spans]
    )
    sizes = np.bincount(units)[units]
    scales = fit.scales
    # Start from full dependence: an unweighted fit bends to each unit, and so hides it.
    correlation = 1.0
    for _ in range(3 if sizes.max() > 1 else 1):
        weights = 1 / (1 + (sizes - 1) * correlation)
        fit = fit_design(design, fit.matches, scales, weights=weights, start=fit)
        fit = learn_scales(fit, design, doubt)
        correlation = _correlation_within(units, fit)
    floor = default_scales(design) / 2
    return fit, fit.at(fit.coefficients, np.maximum(fit.scales, floor)).climb()


def _correlation_within(units: Integers, fit: Fit) -> float:
    residuals, deviations = fit.matches - fit.mean, np.sqrt(fit.mean * (1 - fit.mean))
    seen, most = (np.sum(np.bincount(units, x) ** 2) - x @ x for x in (residuals, deviations))
    return float(np.clip(seen / max(most, 1e-9), 0, 1))


def _interactions(
    sweep: Sweep, intercept: Term, flagged: list[Term], units: list[Integers], chance: Floats
) -> dict[tuple[int, ...], float]:
    """The pairs in which one factor's posterior depends on the other's value.

    That is so unless their effects multiply, so this test is on the log scale. On the log-odds
    scale, a threshold that moves with another factor would be no interaction.
    """
    if len(flagged) < 2:
        return {}
    design = Design([intercept, *flagged], sweep.points)

    def refit(start: Fit | None) -> Fit:
        return fit_design(design, sweep.matches, 3 * default_scales(design), link=LOG, start=start)

    def variance(fit: Fit) -> Floats:
        return np.add(chance * (1 - chance), (chance - fit.mean) ** 2)

    return _add_pairs(design, units, refit, variance, LEVEL / 2)[1]
