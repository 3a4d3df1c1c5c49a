"""Where everything lies under `results/`."""

from dataclasses import dataclass
from pathlib import Path

FORMAT = 1
"""The format number of plan.json, of a run's tables, and of all but the store's files."""
STORE_FORMAT = 2
"""The format number of the store's files. Format 1, which is still read, has no `loaded`."""
LATEST = "latest"


@dataclass(frozen=True)
class Results:
    """The paths in a results folder."""

    root: Path = Path("results")
    link: str = LATEST
    """The name of the link to the last run. `jostle hunt` has its own, and leaves `latest` be."""

    @property
    def episodes(self) -> Path:
        """Immutable Parquet files, each named by its SHA-256."""
        return self.root / "store" / "episodes"

    @property
    def journals(self) -> Path:
        return self.root / "store" / "journals"

    @property
    def loaded(self) -> Path:
        """The records of the files that episodes loaded, each named by its hash."""
        return self.root / "store" / "loaded"

    @property
    def damaged(self) -> Path:
        return self.root / "damaged"

    @property
    def cache(self) -> Path:
        """Files that only save time, and are safe to delete."""
        return self.root / "cache"

    @property
    def work(self) -> Path:
        """The latest invocation's orders, markers and logs."""
        return self.root / "work"

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def latest(self) -> Path:
        return self.root / self.link

    @property
    def previous(self) -> Path:
        """What `latest` was before the last run began."""
        return self.root / ("previous" if self.link == LATEST else f"previous-{self.link}")

    @property
    def manifest(self) -> Path:
        """The list of files and hashes that only an archive has."""
        return self.root / "manifest.json"

    @property
    def archived(self) -> Path:
        """An archive's run, which rebuilding it leaves as it is."""
        return self.runs / "archived"

    @property
    def lock(self) -> Path:
        return self.root / ".lock"
