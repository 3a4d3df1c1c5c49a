"""Freeing what no kept run uses."""

import shutil
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from jostle.archive.manifest import read_manifest
from jostle.archive.reported import reported_keys
from jostle.errors import JostleError
from jostle.files import listing
from jostle.plan import taken
from jostle.plan.plan import Plan
from jostle.store.layout import LATEST, Results
from jostle.store.rows import ID_LENGTH, row_keys
from jostle.store.runs import ORIGIN, link_of
from jostle.store.store import DRAFTS, Store

SMALL_CACHES = ("hashes", "probes", "timings")
"""They save more time than they take room."""


@dataclass(frozen=True)
class Pruning:
    """What `prune` keeps, and what it deletes."""

    kept_runs: list[Path]
    runs: list[Path]
    files: dict[Path, tuple[list[int], int]]
    """Each store file that has unused rows: the numbers of those to keep, and how many it has."""
    leftovers: list[Path]

    @property
    def rows(self) -> int:
        return sum(total - len(kept) for kept, total in self.files.values())

    @property
    def row_bytes(self) -> int:
        """An estimate, where a file is only partly unused."""
        shares = ((path, 1 - len(kept) / total) for path, (kept, total) in self.files.items())
        return round(sum(size(path) * share for path, share in shares))


def size(path: Path) -> int:
    return sum(file.lstat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def survey(results: Results, keep: int) -> Pruning:
    """Keeps the `keep` runs that were last asked for, an archive's own, and unfinished ones.

    A command with a link of its own, such as `jostle hunt`, keeps its last run beside those.
    """
    runs = sorted(results.runs.glob("*/"), key=lambda run: _recency(run, results), reverse=True)
    finished = [run for run in runs if (run / "plan.json").exists() and run != results.archived]
    by_link = defaultdict(list)
    for run in finished:
        by_link[link_of(run)].append(run)
    recent = [run for link, own in by_link.items() for run in own[: keep if link == LATEST else 1]]
    kept = [run for run in runs if run in recent or run == results.archived]
    users = [*kept, *(work for work in listing(results.work) if (work / "plan.json").exists())]
    if not users:
        raise JostleError(
            f"No run has used {results.root}/ yet, so nothing says what to keep. Run `jostle run`."
        )
    store = Store(results)
    used = {key for run in kept for key in _uses(run, store)}
    # An unfinished run may come to use any of an id's rows.
    planned = {id for folder in users[len(kept) :] for id in _uses(folder, store)}
    used |= {key for key in store.index() if key[:ID_LENGTH] in planned} if planned else set()
    listed = (results.manifest.exists() and read_manifest(results)) or {}
    archived = {results.root.parent / name for name in listed}
    files = {}
    for path, rows in store.winning_rows(used).items():
        if path.suffix == ".parquet" and path not in archived:
            total = pq.read_metadata(path).num_rows
            if len(rows) < total:
                files[path] = rows, total
    caches = [path for path in results.cache.glob("*/") if path.name not in SMALL_CACHES]
    leftovers = [*results.damaged.glob("*"), *results.episodes.glob(DRAFTS), *caches]
    return Pruning(kept, [run for run in runs if run not in kept], files, sorted(leftovers))


def _recency(run: Path, results: Results) -> tuple[bool, float]:
    """The last run to reach its report comes first, whatever was refused or killed since."""
    own = Results(results.root, link_of(run))
    last = own.latest if own.latest.exists() else own.previous
    asked_for = run / ORIGIN if (run / ORIGIN).exists() else run
    return run.resolve() == last.resolve(), asked_for.stat().st_mtime


def _uses(folder: Path, store: Store) -> set[str]:
    """The keys of a run's rows, or the ids of an unfinished invocation's episodes."""
    try:
        if folder.parent == store.results.runs:
            return set(reported_keys(folder))
        if (folder / "finished").exists():
            return set()  # Its run has them.
        plan = Plan.read(folder / "plan.json")
        if (folder / taken.FOLDER).exists():
            return {each.id for each in taken.planned_episodes(plan, folder)}
        # The first release kept no record, so all that a search could have taken is kept.
        cells = [cell for cell in plan.cells if cell.is_chosen]
        ladders = pc.field("scenario").isin(
            [seeds.scenario for c in cells for seeds in c.scenarios] or [""]
        )
        tables = (table.filter(ladders) for _, table in store.tables(["episode", "scenario"]))
        return {each.id for each in plan.fixed_episodes()}.union(*map(row_keys, tables))
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        raise JostleError(
            f"{folder} can't be read, so nothing says what its run uses. Run again."
        ) from error


def prune(pruning: Pruning, results: Results) -> None:
    """Whatever needs no room comes first, since the disk may be full."""
    for path in [*pruning.runs, *pruning.leftovers]:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    for path in listing(results.root):
        if path.name.startswith(results.previous.name) and not path.exists():
            path.unlink()
    store, written = Store(results), set()
    for path, (rows, _) in sorted(pruning.files.items(), key=lambda item: len(item[1][0])):
        if rows:
            written.add(store.add_table(store.take(path, rows)))
        if path not in written:
            path.unlink()
