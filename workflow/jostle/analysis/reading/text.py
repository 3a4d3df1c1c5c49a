"""A user's file as text."""

import io
from pathlib import Path

import chardet

from jostle.errors import JostleError

MOST_BYTES = 1_000_000_000
# A table has too few words to tell code pages apart: allowed all, "señal" is read as Baltic.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")


def read_text(path: Path) -> str:
    """The text of a file in UTF-8, UTF-16, UTF-32 or Windows-1252, with \\n for each line end."""
    if path.stat().st_size > MOST_BYTES:
        raise JostleError(
            f"It is larger than {MOST_BYTES // 10**6:,} MB. Split it, or save it as Parquet."
        )
    content = path.read_bytes()
    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=MOST_BYTES)
    try:
        return io.TextIOWrapper(io.BytesIO(content), found["encoding"] or "utf-8").read()
    except UnicodeError as error:
        raise JostleError(
            "It isn't text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8."
        ) from error
