"""What a run was made from, beyond its plan: the users' files, and what was installed."""

import os
import platform
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from jostle.episode.witness import MODEL_SUFFIXES
from jostle.errors import JostleError
from jostle.files import read_json
from jostle.plan.loaded import Surroundings, record_file
from jostle.plan.plan import Plan
from jostle.store.hashes import file_hash
from jostle.store.layout import FORMAT, Results
from jostle.store.rows import check_format
from jostle.store.runs import ORIGIN

LARGE_BYTES = 10_000_000


class NamedFile(NamedTuple):
    """A file that a study names, as the run found it."""

    name: str
    """Its path from the study's folder, unless the study gives an absolute path."""
    sha256: str
    large: bool
    """Whether an archive holds only its hash, as it does of a large file."""

    @property
    def is_outside(self) -> bool:
        return Path(self.name).is_absolute() or Path(self.name).parts[0] == os.pardir

    @property
    def is_packed_in_place(self) -> bool:
        return not (self.large or self.is_outside)

    def copy_in(self, results: Results) -> Path:
        """Where an archive keeps a file from outside the study's folder."""
        return results.root / "outside" / self.sha256[:12] / Path(self.name).name


@dataclass(frozen=True)
class Origin:
    config: Path
    overrides: dict[str, Any]
    """What `--config` gave."""
    files: list[NamedFile]
    installed: dict[str, str]
    """The version of each package in Jostle's environment."""

    @property
    def folder(self) -> Path:
        return self.config.parent

    @classmethod
    def of(cls, plan: Plan, config: Path, overrides: Mapping[str, Any]) -> "Origin":
        folder = config.parent
        hashes = {name: sha256 for setup in plan.setups for name, sha256 in setup.files.items()}
        large = {name for name in hashes if (folder / name).stat().st_size > LARGE_BYTES}
        large -= set(plan.study_files)
        hashes |= {name: file_hash(folder / name) for name in plan.study_files}
        files = {
            NamedFile(os.path.normpath(name), sha256, name in large)
            for name, sha256 in hashes.items()
        }
        return cls(config, dict(overrides), sorted(files), installed())

    def with_loaded(self, now: Surroundings, records: Iterable[tuple[str, ...]]) -> "Origin":
        """With the files that a run's episodes loaded, given `reported_records`.

        Only the study's own modules and models are to be packed: any other could be a secret.
        """
        files = {file.name: file for file in self.files}
        setups = {each.names: each for each in now.plan.setups}
        for scene, task, policy, hash in records:
            if not (record := now.record(hash)):
                raise JostleError(f"{record_file(now.results, hash)} is lost. Run again.")
            for path, sha256 in now.files(setups[scene, task, policy], record):
                file = NamedFile(now.sources.relative(path), sha256, large=False)
                is_code = path.suffix in (".py", *MODEL_SUFFIXES) and not file.is_outside
                files.setdefault(file.name, file._replace(large=not is_code))
        return replace(self, files=sorted(files.values()))

    def to_json(self) -> dict[str, Any]:
        files = [file._asdict() for file in self.files]
        return {"format": FORMAT, **vars(self), "config": str(self.config), "files": files}

    @classmethod
    def read(cls, run: Path) -> "Origin":
        try:
            content = read_json(run / ORIGIN)
            check_format(run / ORIGIN, content["format"])
            files = [NamedFile(**file) for file in content["files"]]
            return cls(Path(content["config"]), content["overrides"], files, content["installed"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise JostleError(f"{run / ORIGIN} is missing or damaged. Run again.") from error


def installed() -> dict[str, str]:
    # From the folders' names: reading every package's metadata would slow each run.
    folders = (path.stem for entry in sys.path[::-1] for path in Path(entry).glob("*-*.dist-info"))
    packages = dict(stem.split("-", 1) for stem in folders)
    return {"python": platform.python_version(), **dict(sorted(packages.items()))}
