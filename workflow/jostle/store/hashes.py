"""Hashing files. A large one is read again only when the file system says that it changed."""

import hashlib
import time
from pathlib import Path

from jostle.hashing import content_hash
from jostle.store.cache import read_entry, write_entry
from jostle.store.layout import Results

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
    if (known := read_entry(entry)) and known["stamp"] == stamp:
        return str(known["sha256"])
    settled = time.time_ns() - stat.st_ctime_ns > CLOCK_TICK_NS
    sha256 = file_hash(path)
    if settled:
        write_entry(entry, {"stamp": stamp, "sha256": sha256})
    return sha256
