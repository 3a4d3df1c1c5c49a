"""Writing files so that a reader never sees half of one."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jostle.errors import JostleError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block ends well."""
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.draft{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise JostleError(f"Can't write {path}: {error.strerror or error}.") from error


def listing(folder: Path, pattern: str = "*") -> list[Path]:
    """A folder's matching entries. Unlike `glob`, it raises if the folder can't be read."""
    try:
        return sorted(path for path in folder.iterdir() if path.match(pattern))
    except FileNotFoundError:
        return []


def at_home(path: str) -> Path:
    """The path with `~` expanded. Unlike Path.expanduser, it accepts an unknown `~user`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def write_json(path: Path, content: Any, indent: int | None = 1) -> None:
    text = json.dumps(content, indent=indent, allow_nan=False, ensure_ascii=False)
    with replacing(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
