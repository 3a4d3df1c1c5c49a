"""An archive's list of its files and their hashes. It carries a checksum of its own."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from jostle.hashing import content_hash
from jostle.store.hashes import file_hash
from jostle.store.layout import FORMAT, Results
from jostle.store.rows import check_format

Manifest = dict[str, str]
"""The SHA-256 of each file, by its path from the archive's top folder."""


def manifest_bytes(files: Manifest) -> bytes:
    content = {"format": FORMAT, "checksum": content_hash(files), "files": files}
    return json.dumps(content, indent=1, sort_keys=True).encode() + b"\n"


def read_manifest(results: Results) -> Manifest | None:
    """An archive's manifest, or None if it has been altered."""
    stored = results.manifest.read_bytes()
    with suppress(ValueError, KeyError, TypeError):
        content = json.loads(stored)
        check_format(results.manifest, content["format"])
        if manifest_bytes(files := dict(content["files"])) == stored:
            return files
    return None


def differences(top: Path, manifest: Manifest, names: Iterable[str]) -> Iterator[str]:
    for name in names:
        if not (top / name).is_file():
            yield f"{top / name} is missing."
        elif file_hash(top / name) != manifest.get(name):
            yield f"{top / name} has changed: its content doesn't match the manifest."
