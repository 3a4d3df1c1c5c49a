"""A table of episodes, as the rows of episode_results.jsonl."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from jostle.analysis.reading.frames import as_table
from jostle.analysis.reading.standard import HUNTED, STATUSES
from jostle.analysis.sensitivity.episodes import Row
from jostle.errors import JostleError

_INVALID = tuple(status for status in STATUSES if status != "ok")


def table_rows(episodes: Any, *, named: bool) -> Iterator[tuple[str, Row]]:
    """Yield each valid episode with its place. `named` says that the user has picked factors."""
    table = as_table(episodes)
    column = _factor_column(table.column_names, named)
    rows = (row for batch in table.to_batches(1024) for row in batch.to_pylist())
    for number, row in enumerate(rows, start=1):
        if row.get("status") in _INVALID or row.get(HUNTED) is True:
            continue
        place, variations = f"row {number}", row.pop(column) if column else row
        if isinstance(variations, str):
            with suppress(ValueError, RecursionError):
                variations = json.loads(variations)
        if not isinstance(variations, dict | None):
            raise JostleError(
                f'{place}: "{column}" must be a dictionary or its JSON text, such as '
                '{"light": 300}, and each factor must be of one type in all rows.'
            )
        yield place, row | {"variations": variations}


def _factor_column(names: list[str], named: bool) -> str | None:
    """The column that holds each episode's factors, or None if each factor has its own."""
    if {"episode", "base", "status"} <= set(names):
        # In Jostle's own table, `variations` has only the draws: no param and no swept value.
        if "factors" not in names:
            raise JostleError(
                "This table of Jostle's has no column 'factors'. Give the table that `run` "
                "returns, or the run's folder, such as results/latest."
            )
        return "factors"
    if "variations" not in names and not named:
        raise JostleError(
            "The table has no column 'variations'. Name the columns that are factors, as in "
            'factors=["light", "table"].'
        )
    return "variations" if "variations" in names else None
