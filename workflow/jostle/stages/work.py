"""One invocation's folder. Jobs read only this, so the user may edit the study meanwhile."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from jostle.files import read_json
from jostle.store.layout import Results


@dataclass(frozen=True)
class Work:
    root: Path

    @property
    def results(self) -> Results:
        return Results(self.root.parents[1])

    @property
    def plan(self) -> Path:
        return self.root / "plan.json"

    @property
    def checks(self) -> Path:
        """The probes, and what the sets demand of the scenes."""
        return self.root / "checks.json"

    @property
    def settings_file(self) -> Path:
        return self.root / "settings.json"

    @cached_property
    def settings(self) -> dict[str, Any]:
        """`folder` (the study's), `in_conda`, `on_slurm`, `timeout_s`, and what `jobs` need."""
        return dict(read_json(self.settings_file))

    @property
    def folder(self) -> Path:
        return Path(self.settings["folder"])

    def order(self, job: str) -> Path:
        return self.root / "orders" / f"{job}.json"

    def progress(self, shard: str) -> Path:
        return self.root / "progress" / shard

    def probed(self, job: str) -> Path:
        return self.root / "probes" / f"{job}.json"

    def simulated(self, shard: str) -> Path:
        return self.root / "shards" / f"{shard}.done"

    @property
    def validated(self) -> Path:
        return self.root / "validated"

    @property
    def finished(self) -> Path:
        return self.root / "finished"

    def log(self, name: str) -> Path:
        return self.root / "logs" / f"{name}.log"


def works(results: Results) -> list[Work]:
    """The last invocation's, if it got as far as its first job."""
    return [Work(path.parent) for path in results.work.glob("*/settings.json")]
