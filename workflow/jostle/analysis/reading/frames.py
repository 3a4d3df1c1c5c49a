"""Tables that are in memory already: Arrow's, data frames, and lists of records."""

import itertools
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from jostle.errors import JostleError, describe

MOST_COLUMNS = 2_000
_RECORDS_AT_ONCE = 20_000


def as_table(table: Any) -> pa.Table:
    """An Arrow table of a pandas or Polars frame, a dict of columns or a list of records."""
    if isinstance(table, pa.Table):
        return table
    try:
        if hasattr(table, "reset_index"):  # pandas, where a named index holds columns too.
            named = [name for name in table.index.names if name and name not in table]
            table = table.reset_index(named) if named else table
        elif isinstance(table, list):
            keys = dict.fromkeys(key for record in table for key in record)
            table = {key: [record.get(key) for record in table] for key in keys}
        if not hasattr(table, "items"):
            return pa.table(table)
        columns = [(str(name), _array(values)) for name, values in table.items()]
        return pa.table([array for _, array in columns], [name for name, _ in columns])
    except (AttributeError, TypeError, ValueError, pa.ArrowException) as error:
        raise JostleError(
            f"Can't read this {type(table).__name__} as a table ({describe(error)}). Pass an "
            "Arrow table or a data frame; read_results makes one of a file."
        ) from error


def _array(values: Any) -> pa.Array:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # Its values are of several types.
        return pa.array([_text(value) for value in values])


def table_of_records(records: Iterable[Any]) -> pa.Table:
    """Every value as text, since a key may hold a number in one record and text in the next."""
    batches, remaining = [], iter(records)
    spellings: dict[str, str] = {}
    while batch := list(itertools.islice(remaining, _RECORDS_AT_ONCE)):
        if not all(isinstance(record, dict) for record in batch):
            raise JostleError('Each episode must be an object, such as {"success": true, ...}.')
        names = {
            key: spellings.setdefault(key.strip().casefold(), key)
            for key in dict.fromkeys(key for record in batch for key in record)
        }
        if len(spellings) > MOST_COLUMNS:
            raise JostleError(f"Its episodes have more than {MOST_COLUMNS:,} different keys.")
        batch = [{names[key]: value for key, value in record.items()} for record in batch]
        columns = dict.fromkeys(names.values())
        batches.append(pa.table({key: [_text(row.get(key)) for row in batch] for key in columns}))
    if not batches:
        raise JostleError("It holds no episode.")
    return pa.concat_tables(batches, promote_options="default")


def _text(value: Any) -> str:
    return "" if value is None else str(value)
