"""From what a worker was seen to read to the record that its episodes are stored with."""

import os
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

from jostle.episode.witness import Sighting, Stamp, stamp_of
from jostle.errors import JostleError
from jostle.hashing import content_hash
from jostle.plan.loaded import HOME, HOSTED, PATTERN, STUDY, Loaded, Surroundings
from jostle.plan.plan import Setup
from jostle.store.hashes import cached_file_hash

MOST_FILES = 20_000
"""The most files in a record. A rerun looks at every one."""
MOST_WATCHED = 1_000
"""How many of the declared `files`, the largest, are looked at again after each episode."""


class ChangedError(JostleError):
    """A file changed while a worker used it, so that worker's episode can't be trusted."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} changed while it was in use. If no result depends on it, name it in "
            "`ignore_files`"
        )


class Recorder:
    """Keeps one worker's record. It only grows, since what was loaded may stay in memory."""

    def __init__(self, now: Surroundings) -> None:
        self.now = now
        self._known: dict[Path, tuple[Stamp | None, str | None]] = {}
        """The stamp and the hash of each file that has been looked at."""
        self._entries: dict[tuple[Path, bool, bool], str | None] = {}
        """The hash of each file or pattern, by the three facts that its name depends on."""
        self._named = cache(_named)  # A record that grows is assembled again and again.
        self._modules: dict[str, Path] = {}
        self._engines: dict[str, str] = {}
        self._declared: set[Path] = set()
        self._watched: list[Path] = []
        self._record: Loaded | None = None

    def expect(self, setup: Setup) -> None:
        """Check that the files which a setup's id covers are as the plan found them."""
        planned = {Path(os.path.normpath(self.now.folder / n)): n for n in setup.files}
        for path, name in planned.items():
            self._known.pop(path, None)
            if self._hash(path, stamp_of(path)) != setup.files[name]:
                raise JostleError(f"{name} has changed since the plan was made. Run again.")
        data = [path for path in planned if path.suffix != ".py"]
        self._watched = sorted(data, key=lambda path: self._known[path][0] or ())[-MOST_WATCHED:]
        self._declared, self._record = set(planned), None

    def record(
        self, setup: Setup, workers: dict[str, Any] | None, hosts: dict[str, Any] | None = None
    ) -> Loaded:
        """The record of the episode that just ended, given the worker's and the host's reports."""
        for path in self._watched:  # Native code may have read them again, unseen.
            self._hash(path, stamp_of(path))
        for report, prefix in (workers, ""), (hosts, HOSTED):
            if report:
                self._take(report, prefix)
        if self._record is None:
            self._record = self._assemble(setup)
            self._record.write(self.now.results)
        return self._record

    def _take(self, report: dict[str, Any], prefix: str) -> None:
        before = len(self._entries), len(self._modules), len(self._engines)
        self._engines |= {prefix + name: version for name, version in report["engines"].items()}
        for module, folder in report["modules"].items():
            if prefix + module not in self._modules:
                self._modules[prefix + module] = Path(folder).resolve()
        for seen in map(Sighting._make, report["sightings"]):
            path, key = Path(seen.path), (Path(seen.path), seen.from_study, seen.is_pattern)
            if path in self._declared or not self.now.ignores(path):
                if seen.names is None:
                    self._entries[key] = self._hash(path, seen.stamp and tuple(seen.stamp))
                else:
                    self._check_names(key, self.now.inputs(self.now.folder, seen.names))
        if len(self._entries) > MOST_FILES:
            raise JostleError(
                f"it has read over {MOST_FILES:,} files, such as {path}. Name those that no result "
                "depends on in `ignore_files`."
            )
        if before != (len(self._entries), len(self._modules), len(self._engines)):
            self._record = None

    def _hash(self, path: Path, stamp: Any) -> str | None:
        """A file's hash as it was under `stamp`, which must be the one hash that it has had."""
        known = self._known.get(path)
        if known and known[0] == stamp:
            return known[1]
        try:
            sha256 = cached_file_hash(path, self.now.results) if stamp else None
        except OSError:  # The worker couldn't read it either, or it has gone since.
            sha256 = None
        if stamp_of(path) != stamp or (known and known[1] != sha256):
            raise ChangedError(self.now.sources.relative(path))
        self._known[path] = stamp, sha256
        return sha256

    def _check_names(self, key: tuple[Path, bool, bool], names: list[str]) -> None:
        """A pattern must always match the names that the worker first saw."""
        if self._entries.setdefault(key, content_hash(names)) != content_hash(names):
            raise ChangedError(f"the list of {self.now.sources.relative(key[0])}")

    def _assemble(self, setup: Setup) -> Loaded:
        now = self.now
        roots = {STUDY: now.folder, HOME: now.home(setup)}
        roots |= {
            module: folder
            for module, folder in sorted(self._modules.items())
            if folder not in roots.values() and folder == now.module_folder(setup, module)
        }
        files: dict[str, dict[str, str | None]] = defaultdict(dict)
        every_root, study = tuple(roots.items()), ((STUDY, now.folder),)
        for key, sha256 in self._entries.items():
            path, from_study, is_pattern = key
            if path not in self._declared:
                root, name = self._named(path, study if from_study else every_root, from_study)
                if is_pattern:
                    name, sha256 = PATTERN + name, now.hash(roots[root], PATTERN + name)
                    self._check_names(key, now.matches(now.folder, str(path)))
                files[root][name] = sha256
        modules = {m: _named(roots[m], study)[1] for m in files.keys() - {STUDY, HOME}}
        engines = {n: v for n, v in self._engines.items() if n not in setup.identity.simulator}
        home = now.plan.policy_keys(setup).path if files else None
        return Loaded(dict(files), modules, home, engines)


def _named(
    path: Path, choices: tuple[tuple[str, Path], ...], is_relative: bool = False
) -> tuple[str, str]:
    """The root that a file lies nearest to, and its name from there."""
    roots = dict(choices)

    def nearness(root: str) -> tuple[bool, int]:
        module = roots[root] / root.removeprefix(HOSTED)
        in_its_module = path.is_relative_to(module) or path == Path(f"{module}.py")
        shared = Path(os.path.commonpath([path, roots[root]]))
        return root not in (STUDY, HOME) and in_its_module, len(shared.parts)

    root = max(roots, key=nearness)
    shared = Path(os.path.commonpath([path, roots[root]]))
    if is_relative or path.is_relative_to(roots[root]) or not Path.home().is_relative_to(shared):
        return root, os.path.relpath(path, roots[root])
    # It has nothing to do with where the study lies, so a study that moves must still find it.
    at_home = path.is_relative_to(Path.home())
    return STUDY, f"~/{path.relative_to(Path.home())}" if at_home else str(path)
