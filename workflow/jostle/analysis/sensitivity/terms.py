"""The columns of the regression: a smooth basis per factor, and products of two for a pair."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jostle.analysis.sensitivity.factors import Factor, Floats, Integers

_PAIR_ORDER = 4
MOST_PAIR_COLUMNS = 200


class Basis:
    """Functions of one factor, smoothest first, each with about zero mean and unit variance.

    A number gets a line (order 1) and cosines (orders 2 and up). The cosines run along a scale
    halfway between value and rank, which puts the detail where the episodes are. A categorical
    factor gets contrasts, all of order 1.
    """

    def __init__(self, factor: Factor, size: int) -> None:
        self._contrasts = None
        if factor.continuous:
            size = min(size, max(len(factor.distinct) // 3, 1))
            ranks = np.linspace(0, 1, 9)
            self._knots = np.quantile(factor.distinct, ranks)
            self._line, self._phase = self._knots, (self._knots + ranks) / 2
        elif factor.levels:
            levels = np.array(factor.levels)
            size = len(levels) - 1
            self._knots = factor.distinct
            self._line = (levels - levels[0]) / np.ptp(levels)
            self._phase = (self._knots + 0.5) / len(levels)
        else:
            size = len(factor.choices) - 1
            centred = np.eye(size + 1)[:, :size] - 1 / (size + 1)
            self._contrasts = np.linalg.qr(centred)[0] * np.sqrt((size + 1) / size)
        self.orders = np.arange(1, size + 1) if self._contrasts is None else np.ones(size, np.intp)

    def __call__(self, values: Floats, order: int | None = None) -> Floats:
        if self._contrasts is not None:
            return self._contrasts[values.astype(int)]
        phase = np.pi * np.interp(values, self._knots, self._phase)
        columns = np.sqrt(2) * np.cos(np.outer(self.orders[:order], phase)).T
        columns[:, 0] = np.sqrt(12) * (np.interp(values, self._knots, self._line) - 0.5)
        return columns


@dataclass(frozen=True)
class Term:
    """The intercept, a factor or a pair: `factors` holds none, one or two indexes."""

    factors: tuple[int, ...]
    bases: tuple[Basis, ...]

    @property
    def orders(self) -> Integers:
        if len(self.bases) == 2:
            first, second = (basis.orders[basis.orders <= _PAIR_ORDER] for basis in self.bases)
            return np.maximum.outer(first, second).ravel()
        return self.bases[0].orders if self.bases else np.ones(1, np.intp)

    def part(self, position: int, values: Floats) -> Floats:
        """The columns that one of its factors contributes."""
        return self.bases[position](values, _PAIR_ORDER if len(self.bases) == 2 else None)

    def columns(self, points: Floats) -> Floats:
        columns = np.ones((len(points), 1))
        for position, factor in enumerate(self.factors):
            part = self.part(position, points[:, factor])
            columns = (columns[:, :, None] * part[:, None, :]).reshape(len(points), -1)
        return columns


class Design:
    """The terms' columns at some points, side by side. Pairs can be added without a copy."""

    def __init__(self, terms: Sequence[Term], points: Floats) -> None:
        self.points = points
        self.spans: dict[Term, slice] = {}
        self.width = 0
        room = sum(len(term.orders) for term in terms) + MOST_PAIR_COLUMNS
        self._columns = np.empty((len(points), room), order="F")
        for term in terms:
            self.add(term)

    def add(self, term: Term) -> None:
        span = self.spans[term] = slice(self.width, self.width + len(term.orders))
        self._columns[:, span] = term.columns(self.points)
        self.width = span.stop

    @property
    def matrix(self) -> Floats:
        return self._columns[:, : self.width]


def single_terms(factors: Sequence[Factor]) -> list[Term]:
    """The intercept and a term per factor; more episodes and fewer factors allow more detail."""
    episodes = len(factors[0].values)
    size = int(np.clip(min(1.5 * episodes ** (1 / 3), 180 / len(factors)), 6, 24))
    singles = [Term((index,), (Basis(factor, size),)) for index, factor in enumerate(factors)]
    return [Term((), ()), *singles]


def pair_term(first: Term, second: Term) -> Term:
    return Term(first.factors + second.factors, first.bases + second.bases)
