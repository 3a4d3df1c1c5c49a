"""A run's folder, and its links. `latest` exists only if the last run got to its end."""

import os
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from jostle.files import read_json, write_json
from jostle.store.hashes import file_hash
from jostle.store.layout import FORMAT, LATEST, Results
from jostle.store.rows import row_keys

COMPLETE = ".complete"
"""The marker of a run whose episodes are all valid, so that it needn't be aggregated again."""
LINK = ".link"
"""The file that names a run's link, if that isn't `latest`."""
HUNT, FOUND, DIAGNOSIS = "hunt.json", "found.yaml", "diagnosis.json"
HASHES = "hashes.json"
ORIGIN = "origin.json"
"""Where the study lay, and what was installed. Each invocation writes it anew."""


def outputs(run: Path) -> dict[str, Path]:
    """The tables, the figures and the report, by their names in the run's folder."""
    return {
        path.relative_to(run).as_posix(): path
        for path in sorted(run.rglob("[!.]*"))
        if path.is_file() and path.suffix != ".log" and path.name not in (HASHES, ORIGIN)
    }


def read_keyed(path: Path, columns: list[str] | None = None) -> pa.Table:
    """A run's table with the store's key as `episode`, since two checkouts can share an id."""
    with pq.ParquetFile(path) as file:  # It skips a column that an older run lacks.
        table = file.read(columns and [*columns, "loaded"])
    keys = pa.array(row_keys(table), pa.string())
    return table.set_column(table.column_names.index("episode"), "episode", keys)


def record_hashes(run: Path) -> None:
    hashes = {name: file_hash(path) for name, path in outputs(run).items()}
    write_json(run / HASHES, {"format": FORMAT, "files": hashes})


def altered(run: Path) -> list[Path]:
    """The files that aren't as the run left them."""
    try:
        recorded = dict(read_json(run / HASHES)["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return [run / HASHES]
    return [
        run / name
        for name, sha256 in recorded.items()
        if not (run / name).is_file() or file_hash(run / name) != sha256
    ]


def is_complete(run: Path) -> bool:
    return (run / COMPLETE).exists() and not altered(run)


def link_of(run: Path) -> str:
    return (run / LINK).read_text() if (run / LINK).exists() else LATEST


def retire_latest(results: Results) -> None:
    """Rename `latest` to `previous`, so that no gate answers from the run before this one."""
    if os.path.lexists(results.latest):
        _remove(results.previous)
        results.latest.rename(results.previous)


def link_latest(results: Results, run: Path) -> None:
    _remove(results.latest)
    results.latest.symlink_to(run.relative_to(results.root))


def _remove(link: Path) -> None:
    if link.is_dir() and not link.is_symlink():  # Some ways of copying a study follow its links.
        shutil.rmtree(link)
    link.unlink(missing_ok=True)
