"""Every episode that was ever simulated here, found by its id."""

import hashlib
import json
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from jostle.errors import counted
from jostle.files import replacing
from jostle.store.hashes import cached_file_hash
from jostle.store.journal import is_being_written, read_journal
from jostle.store.layout import Results
from jostle.store.rows import SCHEMA, Row, as_table, check_format

KEY_COLUMNS = ["episode", "status", "success", "attempt"]


class Stored(NamedTuple):
    status: str
    success: bool | None
    attempt: int

    def beats(self, earlier: "Stored") -> bool:
        """A valid row beats an error, and a later attempt's error an earlier one's."""
        return earlier.status == "error" and (
            self.status != "error" or self.attempt > earlier.attempt
        )


class Store:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.damage: dict[Path, str] = {}
        """The files that reading found damaged, and a sentence about each."""

    def index(self) -> dict[str, Stored]:
        return _winners([table for _, table in self.tables(KEY_COLUMNS)])[0]

    def read(self, episodes: Collection[str], columns: Sequence[str] = SCHEMA.names) -> pa.Table:
        """One row for each of these episodes that is stored, in no particular order."""
        names = list(dict.fromkeys([*KEY_COLUMNS, *columns]))
        tables = [
            table.filter(
                pa.array([id in episodes for id in table["episode"].to_pylist()], pa.bool_())
            )
            for _, table in self.tables(names)
        ]
        places = pa.array(_winners(tables)[1].values(), pa.int64())
        return pa.concat_tables([SCHEMA.empty_table().select(names), *tables]).take(places)

    def tables(self, columns: Sequence[str]) -> Iterator[tuple[Path, pa.Table]]:
        """The sound content of every file, duplicates included, in the order of precedence."""
        # Journals first: one that is sealed meanwhile is then found among the Parquet files.
        journals = list(self._journals())
        for path in sorted(self.results.episodes.glob("[!.]*.parquet")):
            if (file := self._open(path)) is not None:
                with file:
                    yield path, file.read(columns, use_threads=False)
        for path, rows in journals:
            yield path, as_table(rows).select(columns)

    def _open(self, path: Path) -> pq.ParquetFile | None:
        file = None
        with suppress(pa.ArrowException, OSError, ValueError, KeyError, TypeError):
            file = pq.ParquetFile(path)
            check_format(path, json.loads(file.schema_arrow.metadata[b"jostle"])["format"])
        if cached_file_hash(path, self.results) != path.stem:
            self.damage[path] = f"{path} is damaged: its content doesn't match its hash."
            return None
        return file

    def _journals(self) -> Iterator[tuple[Path, list[Row]]]:
        for path in sorted(self.results.journals.glob("*.journal")):
            with suppress(FileNotFoundError):
                rows, damaged = read_journal(path)
                if damaged:
                    self.damage[path] = f"{path} has {counted(damaged, 'damaged line')}."
                yield path, rows

    def add(self, rows: Sequence[Row]) -> None:
        """Write one immutable file."""
        if not rows:
            return
        sink = pa.BufferOutputStream()
        table = as_table(sorted(rows, key=lambda row: row["episode"]))
        pq.write_table(table, sink, compression="zstd", write_statistics=False)
        content = sink.getvalue()
        path = self.results.episodes / f"{hashlib.sha256(content).hexdigest()}.parquet"
        with replacing(path) as draft, draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # Its journal is about to be deleted.

    def tidy(self) -> None:
        """Seal the journals of killed jobs, and move aside what reading found damaged."""
        for path, rows in list(self._journals()):
            with suppress(FileNotFoundError):
                if not is_being_written(path):
                    self.add(rows)
                    if path not in self.damage:
                        path.unlink()
        for path in self.damage:
            self.results.damaged.mkdir(exist_ok=True)
            path.replace(self.results.damaged / path.name)


def _winners(tables: Sequence[pa.Table]) -> tuple[dict[str, Stored], dict[str, int]]:
    """Each episode's best row, and its place in the tables' concatenation."""
    best: dict[str, Stored] = {}
    places: dict[str, int] = {}
    rows = (
        row
        for table in tables
        for row in zip(*(table[name].to_pylist() for name in KEY_COLUMNS), strict=True)
    )
    for place, (episode, status, success, attempt) in enumerate(rows):
        stored = Stored(status, success, attempt)
        if episode not in best or stored.beats(best[episode]):
            best[episode], places[episode] = stored, place
    return best, places
