"""Checking every hash in a study's results, or in an unpacked archive. It changes nothing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jostle.archive.manifest import differences, read_manifest
from jostle.archive.origin import Origin
from jostle.archive.reported import OUTCOME, departures
from jostle.errors import JostleError, counted
from jostle.plan.loaded import Loaded, record_file
from jostle.store.hashes import file_hash
from jostle.store.layout import Results
from jostle.store.rows import ID_LENGTH, row_keys
from jostle.store.runs import altered
from jostle.store.store import Store


@dataclass
class Findings:
    checked: list[str] = field(default_factory=list)
    """What was looked at."""
    mismatches: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    """The files that an archive knows by their hashes alone, and that aren't here."""


class RehashingStore(Store):
    def __init__(self, results: Results) -> None:
        super().__init__(results)
        self._hashes: dict[Path, str] = {}

    def hash(self, path: Path) -> str:
        if path not in self._hashes:
            self._hashes[path] = file_hash(path)
        return self._hashes[path]


def verify(results: Results) -> Findings:
    if not (results.manifest.exists() or results.episodes.parent.exists() or results.runs.exists()):
        raise JostleError(f"There are no results in {results.root}/. Name a study or an archive.")
    findings, store = Findings(), RehashingStore(results)
    if results.manifest.exists():
        _check_manifest(results, findings)
    _check_store(store, findings)
    if results.latest.exists():
        _check_run(results, store, findings)
    return findings


def _check_manifest(results: Results, findings: Findings) -> None:
    if (manifest := read_manifest(results)) is None:
        findings.mismatches.append(f"{results.manifest} has changed: its checksum doesn't match.")
    else:
        findings.checked.append(f"the manifest's {counted(len(manifest), 'file')}")
        findings.mismatches += differences(results.root.parent, manifest, manifest)


def _check_store(store: Store, findings: Findings) -> None:
    first: dict[str, tuple[Path, list[Any]]] = {}
    disagreeing: Counter[tuple[Path, Path]] = Counter()
    examples: dict[tuple[Path, Path], str] = {}
    for path, table in store.tables(["episode", "loaded", *OUTCOME]):
        columns = (table[name].to_pylist() for name in OUTCOME)
        for episode, *outcome in zip(row_keys(table), *columns, strict=True):
            if outcome[0] != "error":
                winner, its_outcome = first.setdefault(episode, (path, outcome))
                if outcome != its_outcome:
                    disagreeing[winner, path] += 1
                    examples.setdefault((winner, path), episode)
    findings.checked.append(f"the store's {counted(len(first), 'valid episode')}")
    findings.mismatches += store.damage.values()
    findings.mismatches += (
        f"{record_file(store.results, hash)} is missing or damaged."
        for hash in sorted({key[ID_LENGTH:] for key in first} - {""})
        if not Loaded.read(store.results, hash)
    )
    findings.mismatches += (
        f"{winner} and {other} disagree on {counted(count, 'episode')}, such as "
        f"{examples[winner, other][:12]}. The first file's rows count."
        for (winner, other), count in disagreeing.items()
    )


def _check_run(results: Results, store: Store, findings: Findings) -> None:
    run = results.latest
    findings.checked.append("the latest run")
    if changed := altered(run):
        findings.mismatches += (f"{path} isn't as the run left it." for path in changed)
    else:
        findings.mismatches += departures(run, store)
    try:
        origin = Origin.read(run)
    except JostleError as error:
        findings.mismatches.append(str(error))
        return
    findings.checked.append(f"the {counted(len(origin.files), 'file')} of its study")
    findings.mismatches += _changed_files(origin, results, findings.absent)


def _changed_files(origin: Origin, results: Results, absent: list[str]) -> Iterator[str]:
    for file in origin.files:
        path = results.root.parent / origin.folder / file.name
        if path.is_file():
            if file_hash(path) != file.sha256:
                yield f"{path} has changed since the latest run."
        elif file.is_packed_in_place or not results.manifest.exists():
            yield f"{path} is missing."
        else:
            absent.append(file.name)
