"""Writing an archive. Its bytes depend on the results alone, not on how they were come by."""

import gzip
import hashlib
import json
import math
import os
import stat
import tarfile
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, replace
from io import BufferedReader, BytesIO
from pathlib import Path

import pyarrow as pa

from jostle import BUNDLED
from jostle.archive.manifest import Manifest, manifest_bytes
from jostle.archive.origin import NamedFile, Origin
from jostle.archive.reported import departures, reported_keys, reported_records
from jostle.errors import JostleError
from jostle.files import replacing
from jostle.plan.loaded import Surroundings, record_file
from jostle.plan.make import plan_hash
from jostle.plan.plan import Plan
from jostle.store.hashes import file_hash
from jostle.store.layout import Results
from jostle.store.rows import SCHEMA
from jostle.store.runs import HASHES, ORIGIN, altered, outputs
from jostle.store.store import Store

SUFFIXES = (".tar.gz", ".tgz")
GZIP_HEADER = bytes.fromhex("1f8b08000000000002ff")
"""A gzip header with no name and no time: the one part that gzip's checksum leaves out."""
MODIFIED = 1_577_836_800
"""Every file's time: the start of 2020. tar would warn about 0."""
EPISODES_PER_FILE = 20_000
WORKFLOW_FILES = ("Snakefile", "profiles/default/profile.yaml")
INSIDE = Results()
"""The results in an archive, from its top folder."""


@dataclass(frozen=True)
class Packed:
    top: str
    episodes: int
    origin: Origin


def pack(target: Path, results: Results) -> Packed:
    run, store = results.latest, Store(results)
    if not run.exists():
        raise JostleError("There is no finished run here to archive. Run `jostle run` first.")
    if changed := altered(run):
        raise JostleError(f"{changed[0]} isn't as the run left it. Run again.")
    if faults := list(departures(run, store)):
        raise JostleError(" ".join([*store.damage.values(), *faults]))
    origin, episodes = Origin.read(run), set(reported_keys(run))
    plan, records = Plan.read(run / "plan.json"), reported_records(run)
    top = f"jostle-{plan_hash(plan)[:12]}"
    origin = origin.with_loaded(Surroundings(plan, origin.folder, results), records)

    files: dict[Path, Path | bytes] = {Path(name): BUNDLED / name for name in WORKFLOW_FILES}
    for file in (file for file in origin.files if not file.large):
        place = file.copy_in(INSIDE) if file.is_outside else Path(file.name)
        files[place] = _as_it_was(file, origin.folder, results)
    files |= {INSIDE.archived / name: run / name for name in [*outputs(run), HASHES]}
    files |= {record_file(INSIDE, hash): record_file(results, hash) for *_, hash in records}
    moved = replace(origin, config=Path(origin.config.name))
    files[INSIDE.archived / ORIGIN] = json.dumps(moved.to_json(), indent=1).encode()
    with replacing(target) as draft, tempfile.TemporaryDirectory(dir=draft.parent) as scratch:
        repacked = _repack(store, episodes, Path(scratch))
        _write(draft, top, files | {INSIDE.episodes / path.name: path for path in repacked})
    return Packed(top, len(episodes), origin)


def _as_it_was(file: NamedFile, folder: Path, results: Results) -> Path:
    for path in (folder / file.name, file.copy_in(results)):
        if path.is_file() and file_hash(path) == file.sha256:
            return path
    raise JostleError(
        f"{folder / file.name} has changed since the latest run, so the report isn't this "
        "study's. Run again, or undo the change."
    )


def _repack(store: Store, episodes: set[str], scratch: Path) -> list[Path]:
    """A row for each episode, dealt into files by its id. Memory holds one file at a time."""
    bins = [scratch / str(n) for n in range(math.ceil(len(episodes) / EPISODES_PER_FILE))]
    with ExitStack() as stack:
        writers = [stack.enter_context(pa.ipc.new_stream(str(path), SCHEMA)) for path in bins]
        for path, rows in store.winning_rows(episodes).items():
            if rows:
                table = store.take(path, rows)
                bin_of = [int(id[:8], 16) % len(bins) for id in table["episode"].to_pylist()]
                for number, writer in enumerate(writers):
                    writer.write_table(table.filter([each == number for each in bin_of]))
    repacked = Store(Results(scratch))
    for path in bins:
        repacked.add_table(pa.ipc.open_stream(path.read_bytes()).read_all())
        path.unlink()
    return repacked.files()


def _write(target: Path, top: str, files: dict[Path, Path | bytes]) -> None:
    manifest: Manifest = {}
    with (
        target.open("wb") as raw,
        gzip.GzipFile("", "wb", fileobj=raw, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.PAX_FORMAT) as tar,
    ):

        def entry(place: Path) -> tarfile.TarInfo:
            info = tarfile.TarInfo(f"{top}/{place.as_posix()}")
            info.mtime = MODIFIED
            return info

        def add(place: Path, content: BufferedReader | BytesIO, executable: bool = False) -> None:
            info = entry(place)
            info.size, info.mode = content.seek(0, os.SEEK_END), 0o755 if executable else 0o644
            content.seek(0)
            manifest[place.as_posix()] = hashlib.file_digest(content, "sha256").hexdigest()
            content.seek(0)
            tar.addfile(info, content)

        for place, source in sorted(files.items()):
            if isinstance(source, bytes):
                add(place, BytesIO(source))
            else:
                with source.open("rb") as file:
                    add(place, file, executable=bool(source.stat().st_mode & stat.S_IXUSR))
        add(INSIDE.manifest, BytesIO(manifest_bytes(manifest)))
        link = entry(INSIDE.latest)
        link.type, link.linkname = tarfile.SYMTYPE, str(INSIDE.archived.relative_to(INSIDE.root))
        tar.addfile(link)
