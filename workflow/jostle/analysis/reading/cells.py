"""A table's cells as text, and the successes, levels and measures that the text stands for."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from jostle.errors import JostleError

SUCCEEDED = (
    *("true", "t", "yes", "y", "1", "pass", "passed", "success", "succeeded", "successful"),
    *("ok", "✓", "✔", "✅", "wahr", "vrai", "verdadero"),
)
FAILED = (
    *("false", "f", "no", "n", "0", "fail", "failed", "failure", "unsuccessful"),
    *("✗", "✘", "❌", "falsch", "faux", "falso"),
)
"""Excel translates TRUE and FALSE when it saves text, hence the other languages."""
MISSING = ("", "nan", "na", "n/a", "#n/a", "<na>", "null", "none")
_TRUTH = dict.fromkeys(SUCCEEDED, True) | dict.fromkeys(FAILED, False) | dict.fromkeys(MISSING)
_AMBIGUOUS_COMMA = r"[-−]?[1-9]\d{0,2},\d{3}"
_LARGEST = 1e150  # Its square is still finite.


def as_text(column: pa.ChunkedArray, name: str) -> pa.Array:
    try:
        text = column.cast(pa.string())
    except pa.ArrowException as error:
        raise JostleError(f"Column '{name}' holds {column.type}, not single values.") from error
    return pc.utf8_trim_whitespace(text).fill_null("").combine_chunks()


def without_decimals(text: pa.Array) -> pa.Array:
    """A column with a gap in it is often saved as 1.0, 2.0, ...; those are the ids 1 and 2."""
    encoded = text.dictionary_encode()
    whole = pc.replace_substring_regex(encoded.dictionary, r"^(\d+)[.,]0+$", r"\1")
    return whole.take(encoded.indices)


def recode(text: pa.Array, convert: Callable[[str], Any], kind: pa.DataType) -> pa.Array:
    """Convert each distinct value once, and name the first row of one that is refused."""
    encoded = text.dictionary_encode()
    values = []
    for value in encoded.dictionary.to_pylist():
        try:
            values.append(convert(value))
        except JostleError as error:
            row = pc.index(text, value).as_py() + 1
            raise JostleError(f"Data row {row} has {error}") from None
    return pa.array(values, kind).take(encoded.indices)


def successes(text: pa.Array) -> pa.Array:
    """True, false, or null for an episode with no outcome."""
    return recode(without_decimals(text), _truth, pa.bool_())


def partial_credit(text: pa.Array) -> pa.Array | None:
    """A column of successes as numbers from 0 to 1, or None unless some are strictly between."""
    if not any(0 < _float(value) < 1 for value in text.unique().to_pylist()):
        return None
    return recode(text, _credit, pa.float64())


def _credit(text: str) -> float | None:
    if 0 <= (share := _float(text)) <= 1:
        return share
    return None if (truth := _truth(text)) is None else float(truth)


def numbers(column: pa.ChunkedArray, name: str) -> pa.Array:
    """A measure's values, with null for an empty cell, a NaN or an infinity."""
    try:
        values = column.combine_chunks().cast(pa.float64(), safe=False)
    except pa.ArrowException:
        text = as_text(column, name)
        commas = text.filter(pc.match_substring(text, ","))
        ambiguous = pc.match_substring_regex(commas, f"^{_AMBIGUOUS_COMMA}$")
        # One comma that can only mark decimals shows what the others mark, unless points do too.
        if len(commas) and (not ambiguous.false_count or pc.match_substring(text, ".").true_count):
            raise JostleError(
                f"Column '{name}' has '{commas[0]}', whose comma may mark decimals or thousands. "
                "Write a decimal point, and no separator for thousands."
            ) from None
        values = recode(text, partial(_measured, name), pa.float64())
    return pc.if_else(pc.less(pc.abs(values), _LARGEST), values, None)


def _measured(name: str, text: str) -> float | None:
    if text.casefold() in MISSING:
        return None
    if math.isnan(value := _float(text)):
        raise JostleError(f"the {name} '{text[:80]}'. Write a plain number, or leave it empty.")
    return value


def _float(text: str) -> float:
    """The number that a cell spells, or NaN."""
    try:
        return float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan


def levels(text: pa.Array) -> pa.Array:
    return recode(text, _level, pa.float64())


def _truth(text: str) -> bool | None:
    if text.casefold() not in _TRUTH:
        raise JostleError(
            f"the success '{text[:80]}'. Write true or false, 1 or 0, yes or no, or pass or fail; "
            "for partial credit, a number from 0 to 1."
        )
    return _TRUTH[text.casefold()]


def _level(text: str) -> float | None:
    if text.casefold() in MISSING:
        return None
    if re.fullmatch(_AMBIGUOUS_COMMA, text):
        raise JostleError(
            f"the level '{text}', whose comma may mark decimals or thousands. "
            "Write a decimal point, and no separator for thousands."
        )
    if not math.isfinite(level := _float(text)):
        raise JostleError(
            f"the level '{text[:80]}'. "
            "Write a plain number, or ignore the column with --column level="
        )
    return level + 0.0  # -0.0 becomes 0.0.
