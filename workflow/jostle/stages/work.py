"""One invocation's folder. Jobs read only this, so the user may edit the study meanwhile."""

import shutil
import uuid
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from jostle.files import read_json, write_json
from jostle.plan import taken
from jostle.store.layout import FORMAT, LATEST, Results

Order = TypeVar("Order")


@dataclass(frozen=True)
class Job:
    """What Snakemake must give a job that probes, simulates or makes videos."""

    conda: str | None
    resources: dict[str, int | str]
    threads: int = 1
    slot: int = 0
    """A number of its own, by which its workers choose among GPUs."""


@dataclass(frozen=True)
class Settings:
    """What all jobs of an invocation share."""

    folder: Path
    """The study's folder."""
    in_conda: bool
    on_slurm: bool
    timeout_s: float
    jobs: dict[str, Job]
    is_archive: bool = False
    """Whether the plan is that of an unedited archive."""


@dataclass(frozen=True)
class GalleryOrder:
    """The order to make one scene's videos."""

    scene: str


@dataclass(frozen=True)
class Work:
    """The paths in an invocation's folder, under results/work/."""

    root: Path

    @classmethod
    def new(cls, results: Results) -> "Work":
        """A folder for a new invocation. Its name tells every job which link the run gets."""
        prefix = "" if results.link == LATEST else f"{results.link}-"
        return cls(results.work / f"{prefix}{uuid.uuid4().hex[:12]}")

    @property
    def results(self) -> Results:
        return Results(self.root.parents[1], self.root.name.rpartition("-")[0] or LATEST)

    @property
    def plan(self) -> Path:
        return self.root / "plan.json"

    @property
    def checks(self) -> Path:
        """The order of plan_validate."""
        return self.root / "checks.json"

    @property
    def settings_file(self) -> Path:
        return self.root / "settings.json"

    @cached_property
    def settings(self) -> Settings:
        return read_order(self.settings_file, Settings)

    def order(self, job: str) -> Path:
        return self.root / "orders" / f"{job}.json"

    def progress(self, shard: str) -> Path:
        return self.root / "progress" / shard

    def probed(self, job: str) -> Path:
        return self.root / "probes" / f"{job}.json"

    def rechecked(self, shard: str) -> Path:
        return self.root / "rechecks" / f"{shard}.done"

    def simulated(self, shard: str) -> Path:
        return self.root / "shards" / f"{shard}.done"

    @property
    def notices(self) -> Path:
        """What jobs want shown in the terminal, a file for each line."""
        return self.root / "notices"

    @property
    def taken_over(self) -> Path:
        return self.root / "taken_over"

    @property
    def validated(self) -> Path:
        return self.root / "validated"

    @property
    def finished(self) -> Path:
        return self.root / "finished"

    def log(self, name: str) -> Path:
        return self.root / "logs" / f"{name}.log"

    def retire(self) -> None:
        """Delete the folder, but for an unfinished run's record of the episodes that it needs."""
        is_needed = self.plan.exists() and not self.finished.exists()
        if not is_needed:
            shutil.rmtree(self.root, ignore_errors=True)
            return
        self.settings_file.unlink(missing_ok=True)
        for path in self.root.iterdir():
            if path.is_dir() and path.name != taken.FOLDER:
                shutil.rmtree(path, ignore_errors=True)


def works(results: Results) -> list[Work]:
    """The folder of the last invocation that took over, in a list that is empty if none has."""
    return [Work(path.parent) for path in results.work.glob("*/settings.json")]


def write_order(path: Path, order: Any) -> None:
    """Write a dataclass for a job, which `read_order` gives back with its types."""
    content = TypeAdapter(type(order)).dump_python(order, mode="json")
    write_json(path, {"format": FORMAT, **content}, indent=None)


def read_order(path: Path, kind: type[Order]) -> Order:
    return TypeAdapter(kind).validate_python(read_json(path))
