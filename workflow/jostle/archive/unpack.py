"""Reading an archive's file, to check it. Nothing in it can reach outside the folder given."""

import gzip
import shutil
import tarfile
import zlib
from pathlib import Path, PurePosixPath

from jostle.archive.manifest import read_manifest
from jostle.archive.pack import GZIP_HEADER, INSIDE
from jostle.store.layout import Results
from jostle.store.runs import link_latest


class DamagedArchiveError(Exception):
    """The file isn't one that `jostle archive` wrote."""


def unpack(archive: Path, folder: Path) -> None:
    """What lies in the archive's top folder goes into `folder`."""
    with archive.open("rb") as raw:
        if raw.read(len(GZIP_HEADER)) != GZIP_HEADER:
            raise DamagedArchiveError("it doesn't begin as `jostle archive` begins a file")
        raw.seek(0)
        try:
            with gzip.open(raw) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
                names = _extract(tar, folder)
                while stream.read(1 << 20):  # gzip compares its checksum at the very end.
                    pass
        except (gzip.BadGzipFile, zlib.error, EOFError, tarfile.TarError, ValueError) as error:
            raise DamagedArchiveError(f"it can't be unpacked ({error})") from error
    results = Results(folder / INSIDE.root)
    if not results.manifest.exists():
        raise DamagedArchiveError(f"it has no {INSIDE.manifest}")
    if (manifest := read_manifest(results)) and (
        added := names - {*manifest, str(INSIDE.manifest)}
    ):
        raise DamagedArchiveError(f"it holds {min(added)}, which its manifest doesn't list")
    link_latest(results, results.archived)


def _extract(tar: tarfile.TarFile, folder: Path) -> set[str]:
    names: set[str] = set()
    tops = set()
    for member in tar:
        path = PurePosixPath(member.name)
        tops.add(path.parts[:1])
        if path.is_absolute() or ".." in path.parts or len(tops) > 1:
            raise DamagedArchiveError(f"{member.name} would lie outside its top folder")
        name = "/".join(path.parts[1:])
        if member.issym() and (name, member.linkname) == (str(INSIDE.latest), "runs/archived"):
            continue
        if not member.isfile():
            raise DamagedArchiveError(f"{member.name} is no plain file")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if content := tar.extractfile(member):
            with (folder / name).open("wb") as file:
                shutil.copyfileobj(content, file)
        (folder / name).chmod(member.mode & 0o755 | 0o600)
        names.add(name)
    return names
