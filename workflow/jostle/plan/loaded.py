"""The record of what an episode loaded beyond what its id covers, and whether that still holds."""

import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from fnmatch import fnmatch
from functools import cache, cached_property
from pathlib import Path

from jostle.errors import JostleError
from jostle.files import at_home, read_json, write_json
from jostle.hashing import content_hash
from jostle.plan.plan import Plan, Setup
from jostle.plan.sources import CondaEnvironment, Interpreter, Sources
from jostle.store.layout import STORE_FORMAT, Results

STUDY, HOME = "", "path:"
"""Two roots of names: the study's folder, and the policy's `path`. Any other is a module's name."""
PATTERN = "names:"
"""What opens the name of a glob pattern, whose hash is that of the names which it matches."""
HOSTED = "the policy's "
"""What opens the name of a module or an engine that a policy's own interpreter provides."""


@dataclass(frozen=True)
class Loaded:
    """Names are relative, so a record holds for another checkout with the same content."""

    files: dict[str, dict[str, str | None]] = field(default_factory=dict)
    """For each root, each file's SHA-256 by its name from there. None if it was absent."""
    modules: dict[str, str] = field(default_factory=dict)
    """The folder that each module among the roots was imported from, from the study's."""
    home: str | None = None
    """The policy's `path`."""
    engines: dict[str, str] = field(default_factory=dict)
    """The versions of physics engines."""

    @cached_property
    def hash(self) -> str:
        """The value of the column `loaded`: empty if the episode's id covers everything."""
        return content_hash(asdict(self))[:24] if self.files or self.engines else ""

    def write(self, results: Results) -> None:
        if self.hash:
            write_json(record_file(results, self.hash), {"format": STORE_FORMAT, **asdict(self)})

    @classmethod
    def read(cls, results: Results, hash: str) -> "Loaded | None":
        """The stored record with this hash, or None if it is lost or damaged."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            content = read_json(record_file(results, hash))
            record = cls(**{name: content[name] for name in cls.__dataclass_fields__})
            return record if record.hash == hash else None
        return None


def record_file(results: Results, hash: str) -> Path:
    return results.loaded / f"{hash}.json"


class Surroundings:
    """A study's files, modules and engines as they are now. Each is looked at once."""

    def __init__(self, plan: Plan, folder: Path, results: Results, use_conda: bool = False) -> None:
        self.plan, self.results, self.use_conda = plan, results, use_conda
        self.folder = folder.resolve()
        self.sources = Sources(self.folder, results)
        self._interpreter = cache(self._interpreter_of)
        self.record = cache(lambda hash: Loaded.read(results, hash))
        self._entry_change = cache(self._compare_entry)  # Records share most of their entries.
        self._changes: dict[tuple[str, str, str], str | None] = {}

    def change(self, setup: Setup, hash: str | None) -> str | None:
        """What keeps a setup from reusing the rows with this record, or None if nothing does."""
        if not hash:
            return None
        if (key := (setup.scene, setup.policy, hash)) not in self._changes:
            record = self.record(hash)
            lost = iter([f"{record_file(self.results, hash)} is missing or damaged"])
            self._changes[key] = next(self._differences(setup, record) if record else lost, None)
        return self._changes[key]

    def ignores(self, path: Path) -> bool:
        """Whether the study's `ignore_files` match a path, or its form from the study's folder."""
        patterns = self.plan.config.ignore_files
        return any(
            fnmatch(n, p) for p in patterns for n in (str(path), self.sources.relative(path))
        )

    def home(self, setup: Setup) -> Path:
        """The folder that a setup's policy is imported from."""
        return (self.folder / at_home(self.plan.policy_keys(setup).path or "")).resolve()

    def module_folder(self, setup: Setup, module: str) -> Path | None:
        """The folder in which its interpreter finds a module, unless it is installed."""
        found = self._provider(setup, module).locate(module.removeprefix(HOSTED))
        return Path(found["paths"][0]).parent.resolve() if found and "paths" in found else None

    def files(self, setup: Setup, record: Loaded) -> Iterator[tuple[Path, str]]:
        """Where each file of a record lies for a setup, and its recorded hash."""
        for root, files in record.files.items():
            folder = (
                place(self.folder, record.modules[root])
                if root in record.modules
                else self._root(setup, record, root)
            )
            for name, sha256 in files.items():
                if folder and sha256 and not name.startswith(PATTERN):
                    yield place(folder, name), sha256

    def _root(self, setup: Setup, record: Loaded, root: str) -> Path | None:
        if root in (STUDY, HOME):
            return self.home(setup) if root == HOME else self.folder
        if isinstance(self._provider(setup, root), CondaEnvironment):  # It may not be built.
            return place(self.folder, record.modules[root])
        shadowed = self.sources.local(root.removeprefix(HOSTED), [self.home(setup), self.folder])
        if shadowed and (shadowed[0].is_file() or (shadowed[0] / "__init__.py").exists()):
            return shadowed[0].parent
        return self.module_folder(setup, root)

    def _differences(self, setup: Setup, record: Loaded) -> Iterator[str]:
        home = self.home(setup)
        for name, was in record.engines.items():
            interpreter = self._provider(setup, name)
            (now,) = interpreter.versions(name.removeprefix(HOSTED)).values()
            is_pin = isinstance(interpreter, CondaEnvironment)
            if was != now and not (is_pin and (not now or was.startswith(f"{now}."))):
                yield f"{name} {was} → {now or 'none'}"
        for root, files in record.files.items():
            if (folder := self._root(setup, record, root)) is None:
                module = root.removeprefix(HOSTED)
                yield f"the module '{module}' no longer comes from {record.modules[root]}"
                continue
            # Under another `path`, a name from the study's folder may have meant the policy's own.
            moved = root == STUDY and record.home != self.plan.policy_keys(setup).path
            folders = (folder, home) if moved else (folder,)
            yield from filter(None, (self._entry_change(folders, *each) for each in files.items()))

    def _compare_entry(self, folders: tuple[Path, ...], name: str, was: str | None) -> str | None:
        """How an entry has changed, in any of the folders that its name may be from."""
        if self.ignores(place(folders[0], name)):
            return None
        hashes = {place(folder, name): self.hash(folder, name) for folder in folders}
        found = {path: hash for path, hash in hashes.items() if hash} or hashes
        for path, now in found.items():
            if now != was:
                return _changed(self.sources.relative(path), name, was, now)
        return None

    def hash(self, root: Path, name: str) -> str | None:
        """The hash that a record made now would have for an entry."""
        if name.startswith(PATTERN):
            names = self.matches(root, str(at_home(name.removeprefix(PATTERN))))
            return content_hash(names) if names else None
        try:
            return self.sources.hash(path) if (path := place(root, name)).is_file() else None
        except OSError as error:
            raise JostleError(
                f"Can't read {path}, which episodes loaded: {error.strerror}."
            ) from error

    def matches(self, root: Path, pattern: str) -> list[str]:
        """The names of the inputs that a glob pattern matches from a root."""
        return self.inputs(root, glob.glob(pattern, root_dir=root, recursive=True))  # noqa: PTH207

    def inputs(self, root: Path, names: Iterable[str]) -> list[str]:
        """These names in order, without the ignored ones and those that a run itself makes."""
        own = {self.sources.results, self.results.root.parent.resolve() / self.results.root.name}
        paths = {name: Path(os.path.normpath(root / name)) for name in names}
        return sorted(
            name
            for name, path in paths.items()
            if not ("__pycache__" in path.parts or any(map(path.is_relative_to, own)))
            and not self.ignores(path)
        )

    def _provider(self, setup: Setup, name: str) -> Interpreter:
        """The interpreter that a record's module or engine comes from."""
        if name.startswith(HOSTED):
            return self._interpreter("policies", setup.policy)
        return self._interpreter("scenes", setup.scene)

    def _interpreter_of(self, section: str, name: str) -> Interpreter:
        return Interpreter.of(getattr(self.plan.config, section)[name], self.folder, self.use_conda)


def place(root: Path, name: str) -> Path:
    """The file, or the pattern, that an entry's name stands for under a root."""
    return Path(os.path.normpath(root / at_home(name.removeprefix(PATTERN))))


def _changed(shown: str, name: str, was: str | None, now: str | None) -> str:
    if name.startswith(PATTERN):
        return f"the files that match {shown} changed"
    return f"{shown} {'changed' if was and now else 'is gone' if was else 'is new'}"
