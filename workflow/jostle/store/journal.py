"""A shard's episodes as they finish: a header, then a line for each, all with checksums."""

import fcntl
import json
import os
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from jostle.errors import JostleError
from jostle.store.layout import STORE_FORMAT
from jostle.store.rows import Row, check_format

SYNC_EVERY_S = 1
"""How often a journal is synced. A flushed line outlives its process, but not its machine."""
PIECE_BYTES = 8 << 20
"""How much of a journal is held in memory at once. Each piece becomes one Parquet file."""


class Journal:
    """A new journal, open for appending."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / f"{uuid.uuid4().hex}.journal"
        self.count = 0
        """How many episodes it holds."""
        self._synced_at = time.monotonic()
        with self._naming_the_file():
            folder.mkdir(parents=True, exist_ok=True)
            self._file: BinaryIO = self.path.open("xb")
        # Held while this process lives, which tells its journal from a killed job's.
        with suppress(OSError):
            fcntl.flock(self._file, fcntl.LOCK_EX)
        self._write({"format": STORE_FORMAT})

    def append(self, row: Row) -> None:
        self._write(row)
        self.count += 1

    def _write(self, content: dict[str, Any]) -> None:
        text = json.dumps(content, separators=(",", ":"), allow_nan=False).encode()
        with self._naming_the_file():
            self._file.write(b"%08x %s\n" % (zlib.crc32(text), text))
            self._file.flush()
            if time.monotonic() - self._synced_at > SYNC_EVERY_S:
                os.fsync(self._file.fileno())
                self._synced_at = time.monotonic()

    def close(self) -> None:
        with suppress(OSError):  # A write that failed has been reported, and would fail again.
            self._file.close()

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise JostleError(
                f"Can't write {self.path}: {error.strerror}. The episodes before this one are "
                "kept, and the next run simulates the rest."
            ) from error


def read_journal(path: Path) -> Iterator[tuple[list[Row], int]]:
    """Each piece's sound rows and number of damaged lines. A torn last line is neither."""
    with path.open("rb") as file:
        is_torn = False  # Its writer may go on, and the rest of that line would look damaged.
        while not is_torn and (lines := file.readlines(PIECE_BYTES)):
            if is_torn := not lines[-1].endswith(b"\n"):
                lines.pop()
            sound = [json.loads(line[9:]) for line in lines if _is_sound(line)]
            for entry in sound:
                check_format(path, entry.get("format", STORE_FORMAT), STORE_FORMAT)
            yield [entry for entry in sound if "episode" in entry], len(lines) - len(sound)


def _is_sound(line: bytes) -> bool:
    return line[:8] == b"%08x" % zlib.crc32(line[9:-1])


def is_being_written(path: Path) -> bool:
    with path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError:  # Also where files can't be locked: the journal is then left as it is.
            return True
    return False
