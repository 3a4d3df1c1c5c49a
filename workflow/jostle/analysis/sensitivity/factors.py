"""Discover the factors from the episodes' variations."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from jostle.analysis.phrases import listed
from jostle.analysis.sensitivity.episodes import Column, Episodes, label
from jostle.errors import JostleError, counted, options

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

MOST_FACTORS = 100
MOST_CHOICES = 60
MOST_LEVELS = 12
_MOST_MISSING = 0.2
_LARGEST = 1e100


@dataclass(frozen=True, eq=False)
class Factor:
    """A factor that varies. `values` are indexes into `choices`, or numbers mapped to [0, 1]."""

    name: str
    values: Floats
    choices: tuple[str, ...] = ()
    levels: tuple[float, ...] = ()  # The choices as numbers, when the factor was swept on a grid.
    low: float = 0.0
    high: float = 1.0

    @property
    def continuous(self) -> bool:
        return not self.choices

    @cached_property
    def distinct(self) -> Floats:
        return np.unique(self.values)

    @cached_property
    def codes(self) -> Integers:
        """Each episode's index into `distinct`."""
        return np.searchsorted(self.distinct, self.values)

    def unscaled(self, values: Floats) -> Floats:
        return self.low * (1 - values) + self.high * values


@dataclass(frozen=True)
class Sweep:
    """The episodes that are analysed, and the factors that vary among them."""

    factors: list[Factor]
    matches: Floats
    bases: Integers
    dropped: list[str]
    incomplete: int
    warnings: list[str]

    @cached_property
    def points(self) -> Floats:
        """A row per episode and a column per factor."""
        return np.array([factor.values for factor in self.factors]).T


def discover(episodes: Episodes, names: Sequence[str] | None = None) -> Sweep:
    """Find the factors that vary. `names` picks whole variations or single components."""
    columns = _chosen(episodes.columns, names)
    for name, column in columns.items():
        _check_one_kind(name, column, episodes)
    varying = {name: column for name, column in columns.items() if len(set(column.values)) > 1}
    warnings: list[str] = []
    usable = _usable(varying, named=bool(names), warnings=warnings)
    if len(usable) > MOST_FACTORS:
        raise JostleError(
            f"{len(usable):,} factors vary, and the limit is {MOST_FACTORS}. Pick with --factors."
        )

    complete = _complete(usable, episodes, warnings)
    found = (_factor(name, column, complete) for name, column in usable.items())
    factors = [factor for factor in found if factor]
    if not factors:
        cause = " ".join(warnings) or f"Every episode has the same {listed(list(columns))}."
        raise JostleError(f"No factor varies, so there is nothing to learn. {cause}")
    if quoted := [factor.name for factor in factors if _quoted_numbers(factor)]:
        warnings.append(
            f"The numbers of {listed(quoted)} are in quotes, so they count as unordered choices. "
            "Remove the quotes if they are amounts."
        )
    return Sweep(
        factors=factors,
        matches=np.array(episodes.matches, dtype=float)[complete],
        bases=np.unique(np.array(episodes.bases)[complete], return_inverse=True)[1],
        dropped=sorted(columns.keys() - {factor.name for factor in factors}),
        incomplete=int((~complete).sum()),
        warnings=warnings,
    )


def _chosen(columns: dict[str, Column], names: Sequence[str] | None) -> dict[str, Column]:
    if not columns:
        raise JostleError(
            'No episode has any "variations", so there are no factors. Record what was drawn in '
            'each row, as in {"success": true, "variations": {"light": 300}}.'
        )
    chosen = set() if names else set(columns)
    for wanted in names or ():
        found = {n for n in columns if n == wanted or n.startswith((f"{wanted}[", f"{wanted}."))}
        if not found:
            variations = {column.variation for column in columns.values()}
            raise JostleError(f"There is no factor '{wanted}'. {options(wanted, variations)}")
        chosen |= found
    # Sorted, so that the order of a row's keys changes nothing.
    return {name: columns[name] for name in sorted(chosen)}


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _quoted_numbers(factor: Factor) -> bool:
    named = not factor.continuous and not factor.levels
    return named and all(re.fullmatch(r"-?[\d.]+([eE][-+]?\d+)?", text) for text in factor.choices)


def _check_one_kind(name: str, column: Column, episodes: Episodes) -> None:
    fix = "Record it in one way, or leave it out with --factors."
    kinds = set(map(type, column.values))
    if kinds & {int, float} and kinds - {int, float}:
        numbers = [_is_number(value) for value in column.values]
        number, text = numbers.index(True), numbers.index(False)
        raise JostleError(
            f"The factor '{name}' is a number at {episodes.places[column.rows[number]]} "
            f"({column.values[number]}), but text at {episodes.places[column.rows[text]]} "
            f'("{label(column.values[text])[:40]}"). {fix}'
        )
    vector = episodes.columns.get(f"{name}[0]")
    if vector and vector.rows and column.rows:
        raise JostleError(
            f"The factor '{name}' is a single value at {episodes.places[column.rows[0]]}, but a "
            f"vector at {episodes.places[vector.rows[0]]}. {fix}"
        )


def _usable(columns: dict[str, Column], named: bool, warnings: list[str]) -> dict[str, Column]:
    """Leave out identifiers, and the factors that would cost many episodes, unless named."""
    recorded = len(set().union(*(column.rows for column in columns.values())))
    usable, sparse = {}, []
    for name, column in columns.items():
        if not _is_number(column.values[0]) and (count := len(set(column.values))) > MOST_CHOICES:
            warnings.append(
                f"Left out {name}: it has {count:,} choices, and the limit is {MOST_CHOICES}. "
                "Group them, or record a number without quotes."
            )
        elif not named and len(column.rows) < (1 - _MOST_MISSING) * recorded:
            sparse.append(name)
        else:
            usable[name] = column
    if sparse:
        warnings.append(
            f"Left out {listed(sparse)}: missing from over {_MOST_MISSING:.0%} of the episodes. "
            "Name a factor with --factors to analyse the episodes that have it."
        )
    return usable


def _complete(
    columns: dict[str, Column], episodes: Episodes, warnings: list[str]
) -> NDArray[np.bool_]:
    """A mask of the episodes that have a value for every factor."""
    complete = np.ones(len(episodes.matches), dtype=bool)
    lacking = []
    for name, column in columns.items():
        present = np.zeros_like(complete)
        present[column.rows] = True
        complete &= present
        if not present.all():
            lacking.append(name)
    if not complete.any():
        raise JostleError(
            f"No episode has all of {listed(lacking)}. Pick factors that were recorded together "
            "with --factors, or one sweep with --filter."
        )
    if lacking:
        warnings.append(
            f"Skipped {counted(int((~complete).sum()), 'episode')} with a missing, null or "
            f"non-finite value among {listed(lacking)}; the first is at "
            f"{episodes.places[int(complete.argmin())]}."
        )
    return complete


def _factor(name: str, column: Column, complete: NDArray[np.bool_]) -> Factor | None:
    """A column as a factor, or None if it is constant among the complete episodes."""
    if len(set(column.rows)) < len(column.rows):
        raise JostleError(f"Two variations of one episode are both called '{name}'. Rename one.")
    kept = complete[column.rows]
    if not _is_number(column.values[0]):
        labels = np.array([label(value) for value in column.values], dtype=object)[kept]
        choices, codes = np.unique(labels, return_inverse=True)
        return Factor(name, codes.astype(float), tuple(choices)) if len(choices) > 1 else None

    if max(map(abs, column.values)) > _LARGEST:
        raise JostleError(f"The factor '{name}' is too large: over {_LARGEST:g}. Rescale it.")
    numbers = np.array(column.values, dtype=float)[kept]
    low, high = float(numbers.min()), float(numbers.max())
    if high - low <= max(1e-12 * abs(high), 1 / _LARGEST):
        return None
    scaled = (numbers - low) / (high - low)
    # Rounded, so that 0.1 + 0.2 and 0.3 are one level.
    _, first, codes = np.unique(scaled.round(9), return_index=True, return_inverse=True)
    if len(first) > min(MOST_LEVELS, len(numbers) // 2):
        return Factor(name, scaled, low=low, high=high)
    levels = tuple(numbers[first].tolist())
    return Factor(name, codes.astype(float), _level_names(levels), levels)


def _level_names(levels: Sequence[float]) -> tuple[str, ...]:
    """The levels as text, with six digits or as many more as tell them apart."""
    spellings = (tuple(f"{level:.{digits}g}" for level in levels) for digits in range(6, 18))
    return next(names for names in spellings if len(set(names)) == len(levels))
