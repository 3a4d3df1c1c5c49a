"""Every episode that was ever simulated here, found by its id."""

import hashlib
import json
import os
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from jostle.episode.readings import UNREPLAYED
from jostle.errors import JostleError, counted
from jostle.files import listing, replacing
from jostle.store.hashes import cached_file_hash, file_hash
from jostle.store.journal import is_being_written, read_journal
from jostle.store.layout import STORE_FORMAT, Results
from jostle.store.rows import SCHEMA, Row, as_table, check_format, row_keys, with_columns

DRAFTS = ".*.draft*"
"""The pattern of the files that `replacing` leaves behind when it is killed."""
ROOM_BYTES = 1 << 20


class Stored(NamedTuple):
    """The columns of a stored episode that planning needs."""

    status: str
    success: bool | None
    attempt: int
    start_digest: str | None = None
    trajectory_digest: str | None = None
    loaded: str | None = ""
    """The hash of its record of loaded files. Empty if the id covers all, None if unrecorded."""
    reproducible: bool | None = None
    """False if playing it twice gave two different episodes."""
    steps: int | None = None
    readings: str | None = None
    """The JSON that its measures are made from. None in a row of the first release."""

    def beats(self, earlier: "Stored") -> bool:
        """Whether this row takes the place of an earlier one with the same key."""
        return self._rank > earlier._rank

    @property
    def _rank(self) -> tuple[Any, ...]:
        """A valid row beats an error, a later attempt an earlier, and more knowledge less."""
        if self.status == "error":
            return False, self.attempt
        keys = json.loads(self.readings or "{}").keys()
        known = self.loaded is not None, self.reproducible is False
        return True, *known, len(keys - {UNREPLAYED}), UNREPLAYED in keys


KEY_COLUMNS = ["episode", *Stored._fields]


class Store:
    """The stored episodes, by the keys that `row_keys` gives."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.damage: dict[Path, str] = {}
        """The files that reading found damaged, and a sentence about each."""

    def index(self) -> dict[str, Stored]:
        return _winners([table for _, table in self.tables(KEY_COLUMNS)])[0]

    def read(self, keys: Collection[str], columns: Sequence[str] = SCHEMA.names) -> pa.Table:
        """One row for each of these keys that is stored, in no particular order."""
        names = list(dict.fromkeys([*KEY_COLUMNS, *columns]))
        tables = [table for _, table in self.tables(names, keys)]
        places = pa.array(_winners(tables)[1].values(), pa.int64())
        return pa.concat_tables([SCHEMA.empty_table().select(names), *tables]).take(places)

    def read_all(self, keys: Collection[str], columns: Sequence[str]) -> pa.Table:
        """One row for each of these keys. Refuses if the store lacks any."""
        stored = self.read(keys, columns)
        if lost := len(keys) - len(stored):
            damage = "".join(f"{sentence} " for sentence in self.damage.values())
            raise JostleError(f"{damage}The store lacks {counted(lost, 'episode')}. Run again.")
        return stored

    def winning_rows(self, keys: Collection[str]) -> dict[Path, list[int]]:
        """For each sound file, the numbers of the rows that `read` would take from it."""
        tables = dict(self.tables(KEY_COLUMNS))
        places = _winners(list(tables.values()))[1]
        taken = {place for key, place in places.items() if key in keys}
        rows, first = {}, 0
        for path, table in tables.items():
            rows[path] = [row for row in range(len(table)) if first + row in taken]
            first += len(table)
        return rows

    def tables(
        self, columns: Sequence[str], keys: Collection[str] | None = None
    ) -> Iterator[tuple[Path, pa.Table]]:
        """The sound rows of every file, duplicates included, in the order of precedence.

        With `keys`, only the rows that have one of them.
        """
        # Journals first: one that is sealed meanwhile is then found among the Parquet files.
        journals = []
        for path in self._journals():
            with suppress(FileNotFoundError):
                pieces = [_among(piece.select(columns), keys) for piece in self._pieces(path)]
                journals.append((path, pa.concat_tables([as_table([]).select(columns), *pieces])))
        for path in self.files():
            if (table := self.table(path, columns)) is not None:
                yield path, _among(table, keys)
        yield from journals

    def files(self) -> list[Path]:
        return listing(self.results.episodes, "[!.]*.parquet")

    def table(self, path: Path, columns: Sequence[str] = SCHEMA.names) -> pa.Table | None:
        """A Parquet file's content, or None if it is damaged. Raises if it can't be read now."""
        is_sound = self.hash(path) == path.stem
        try:
            # The pages' checksums catch a disk's decay, which a cached hash doesn't.
            with pq.ParquetFile(path, page_checksum_verification=True) as file:
                # Whatever its name, since a later format may name its files in another way.
                number = json.loads(file.schema_arrow.metadata[b"jostle"])["format"]
                check_format(path, number, STORE_FORMAT)
                if is_sound and {"episode", "status"} <= set(file.schema_arrow.names):
                    return with_columns(file.read(columns, use_threads=False), columns)
        except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
            # Arrow calls bad content an OSError too, so only the hash, taken anew, can tell.
            is_sound = file_hash(path) == path.stem
            if is_sound and isinstance(error, OSError | MemoryError):
                raise JostleError(f"Can't read {path} just now: {error}. Run again.") from error
        fault = "it can't be read as episodes" if is_sound else "its content doesn't match its hash"
        self.damage[path] = f"{path} is damaged: {fault}."
        return None

    def take(self, path: Path, rows: list[int]) -> pa.Table:
        """The rows of a file or a journal that have these numbers, in ascending order."""
        if path.suffix == ".journal":
            taken, first = [], 0
            for piece in self._pieces(path):
                own = [row - first for row in rows if first <= row < first + len(piece)]
                taken.append(piece.take(pa.array(own, pa.int64())))
                first += len(piece)
            return pa.concat_tables(taken)
        if (table := self.table(path)) is None:
            raise JostleError(f"{self.damage[path]} Run again.")
        return table.take(rows)

    def hash(self, path: Path) -> str:
        return cached_file_hash(path, self.results)

    def _journals(self) -> list[Path]:
        return listing(self.results.journals, "*.journal")

    def _pieces(self, journal: Path) -> Iterator[pa.Table]:
        damaged = 0
        for rows, lines in read_journal(journal):
            if damaged := damaged + lines:
                self.damage[journal] = f"{journal} has {counted(damaged, 'damaged line')}."
            yield as_table(rows)

    def seal(self, journal: Path) -> None:
        """Turn a journal into Parquet files."""
        for piece in self._pieces(journal):
            if len(piece):
                self.add_table(piece)
        self._discard(journal)

    def add(self, rows: Sequence[Row]) -> None:
        if rows:
            self.add_table(as_table(rows))

    def add_table(self, table: pa.Table) -> Path:
        """Write one immutable file. The same rows give the same bytes."""
        sink = pa.BufferOutputStream()
        pq.write_table(
            table.sort_by([("episode", "ascending"), ("loaded", "ascending")]).combine_chunks(),
            sink,
            compression="zstd",
            write_statistics=False,
            write_page_checksum=True,
        )
        content = sink.getvalue()
        path = self.results.episodes / f"{hashlib.sha256(content).hexdigest()}.parquet"
        with replacing(path) as draft, draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # Its journal is about to be deleted.
        return path

    def why_unwritable(self) -> str | None:
        """Why results/ can't be written to. It tries, since a quota doesn't show in free space."""
        try:
            with tempfile.TemporaryFile(dir=self.results.root) as file:
                file.write(os.urandom(ROOM_BYTES))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            return f"Can't write to {self.results.root}/: {error.strerror}."
        return None

    def tidy(self) -> None:
        """Seal the journals of killed jobs, and move aside what reading found damaged."""
        # These first, since a journal may become a file of the same name.
        for path in [path for path in self.damage if path.suffix == ".parquet"]:
            self._discard(path)
        for draft in self.results.episodes.glob(DRAFTS):
            draft.unlink(missing_ok=True)
        for path in self._journals():
            with suppress(FileNotFoundError):
                if not is_being_written(path):
                    self.seal(path)

    def _discard(self, path: Path) -> None:
        if self.damage.pop(path, None):
            self.results.damaged.mkdir(exist_ok=True)
            path.replace(self.results.damaged / path.name)
        else:
            path.unlink(missing_ok=True)


def _among(table: pa.Table, keys: Collection[str] | None) -> pa.Table:
    if keys is None:
        return table
    return table.filter(pa.array([key in keys for key in row_keys(table)], pa.bool_()))


def _winners(tables: Sequence[pa.Table]) -> tuple[dict[str, Stored], dict[str, int]]:
    """Each key's best row, and its place in the tables' concatenation."""
    best: dict[str, Stored] = {}
    places: dict[str, int] = {}
    rows = (
        row
        for table in tables
        for row in zip(
            row_keys(table), *(table[name].to_pylist() for name in Stored._fields), strict=True
        )
    )
    for place, (key, *columns) in enumerate(rows):
        stored = Stored._make(columns)
        if key not in best or stored.beats(best[key]):
            best[key], places[key] = stored, place
    return best, places
