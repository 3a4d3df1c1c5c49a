"""Hashing files. A large one is read again only when the file system says that it changed."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from jostle.errors import JostleError
from jostle.files import read_json, write_json
from jostle.hashing import content_hash
from jostle.store.layout import FORMAT, Results

LARGE_BYTES = 4 << 20
CLOCK_TICK_NS = 2 * 10**9
"""A file changed this recently could change again without its times showing it."""


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cached_file_hash(path: Path, results: Results) -> str:
    stat = path.stat()
    if stat.st_size < LARGE_BYTES:
        return file_hash(path)
    entry = results.cache / "hashes" / f"{content_hash(str(path.resolve()))}.json"
    # A copy can keep the modification time, but nothing can keep the change time.
    stamp = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
    with suppress(OSError, ValueError, KeyError):
        if (known := read_json(entry))["stamp"] == stamp:
            return str(known["sha256"])
    settled = time.time_ns() - stat.st_ctime_ns > CLOCK_TICK_NS
    sha256 = file_hash(path)
    if settled:
        with suppress(JostleError):  # A study that can't be written to can still be read.
            write_json(entry, {"format": FORMAT, "stamp": stamp, "sha256": sha256})
    return sha256
