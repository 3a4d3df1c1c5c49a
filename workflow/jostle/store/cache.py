"""The entries of results/cache/. One that isn't exactly as it was written counts as missing."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from jostle.errors import JostleError
from jostle.files import read_json, write_json
from jostle.hashing import content_hash
from jostle.store.layout import FORMAT


def write_entry(path: Path, content: Any, files: Sequence[Path] = ()) -> None:
    """Cache JSON content, and vouch for `files` beside it. A failure to write is ignored."""
    with suppress(JostleError, OSError):
        entry = {"format": FORMAT, "content": content, "files": [file.name for file in files]}
        write_json(path, entry | {"checksum": _checksum(path, entry)})


def read_entry(path: Path) -> Any:
    """The content that `write_entry` was given. None if it, or one of its files, has changed."""
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        if (entry := read_json(path))["checksum"] == _checksum(path, entry):
            return entry["content"]
    return None


def _checksum(path: Path, entry: dict[str, Any]) -> str:
    files = [crc32(path.with_name(name).read_bytes()) for name in entry["files"]]
    return content_hash([path.name, entry["content"], files])
