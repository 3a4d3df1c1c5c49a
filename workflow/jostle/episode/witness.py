"""Seeing which files a worker reads, so that an episode is reused only while they are unchanged.

Python's audit events show modules and opened files. A few libraries read files natively, so their
readers are wrapped.
"""

import functools
import glob
import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from jostle.episode.installed import version
from jostle.import_hooks import Execute, around_import
from jostle.loading import INSTALLED

ENGINES = {
    "Box2D": ("box2d", "box2d-py"),
    "dm_control": ("dm-control",),
    "mani_skill": ("mani-skill",),
    "mujoco": ("mujoco",),
    "mujoco_py": ("mujoco-py",),
    "pybullet": ("pybullet",),
    "pymunk": ("pymunk",),
    "robosuite": ("robosuite",),
    "sapien": ("sapien",),
}
"""The distributions that may provide each physics engine's module."""
NATIVE_READERS = {
    "cv2": ("imread",),
    "h5py": ("File.__init__",),
    "mujoco": (
        *("MjModel.from_xml_path", "MjModel.from_xml_string", "MjModel.from_binary_path"),
        *("MjSpec.from_file", "MjSpec.from_string"),
    ),
    "onnxruntime": ("InferenceSession.__init__",),
    "pybullet": ("loadURDF", "loadSDF", "loadMJCF"),
    "safetensors": ("safe_open",),
    "torch.jit": ("load",),
}
"""Each module's functions that are given a file, and open it out of Python's sight."""
MODEL_SUFFIXES = (".xml", ".mjcf", ".urdf", ".sdf")
BOOKKEEPING = re.compile(
    r"__pycache__|\.cache|\.git|\.snakemake|.*\.(egg|dist)-info|torchinductor_.*|cuda-[\d.]+"
)
"""The names of folders that hold no input."""
SYSTEM = ("/proc", "/sys", "/etc", "/lib", "/lib64", "/var/cache", "/usr/local/cuda")
INSTALLATION = ("bin", "etc", "include", "lib", "lib64", "share")
CACHE_VARIABLES = (
    *("XDG_CACHE_HOME", "PYTHONPYCACHEPREFIX", "NUMBA_CACHE_DIR", "MPLCONFIGDIR"),
    *("TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TORCH_EXTENSIONS_DIR"),
)
EXISTENCE_TESTS = ((os.path, "exists"), (os.path, "isfile"), (Path, "exists"), (Path, "is_file"))
_REFERENCE = re.compile(r"""\b(file\w*|\w+dir)\s*=\s*["']([^"']*)""")
_WRITES = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_STANDARD_LIBRARY = f"{Path(os.__file__).parent}{os.sep}"

Stamp = tuple[int, int, int, int]


class Sighting(NamedTuple):
    """One read of a file, or one look at the names in a folder."""

    path: str
    """Absolute. For a look at names, the glob pattern that they match."""
    from_study: bool
    """Whether it was asked for by a path from the study's folder, rather than an absolute one."""
    stamp: Stamp | None
    """The file's stamp at that moment, or None if there was no such file."""
    names: tuple[str, ...] | None = None
    """For a pattern, the paths that it matched at that moment."""

    @property
    def is_pattern(self) -> bool:
        return self.names is not None


def stamp_of(path: str | Path) -> Stamp | None:
    """What changes whenever a file's content does. None for anything but a regular file."""
    with suppress(OSError, ValueError):
        found = os.stat(path)  # noqa: PTH116 (this runs for every file that is opened)
        if stat.S_ISREG(found.st_mode):
            return found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino
    return None


class Witness:
    """Collects what this process reads, apart from installed software and what it wrote itself."""

    def __init__(self) -> None:
        self.study = Path.cwd()
        self._home = Path.home()  # Now: it reads a variable, and a watched read judges a folder.
        self.variables: set[str] = set()
        """The names of the environment variables that users' code has read."""
        self._sightings: dict[Sighting, None] = {}
        self._written: set[Path] = set()
        self._scratch: set[Path] = set()
        """The temporary folders that this process has made."""
        self._missed: set[Path] = set()
        """The files that an existence test hasn't found since the last report."""
        self._links: dict[Path, Path | None] = {}
        """Where each symbolic link that users' code has resolved leads."""
        self._patterns: set[tuple[Path, bool]] = set()
        """The glob patterns among the sightings."""
        self._module_count = 0
        prefixes = {sys.prefix, sys.base_prefix, "/usr", "/usr/local"}
        caches = filter(None, map(os.environ.get, CACHE_VARIABLES))
        self._software = {
            *map(Path, [*SYSTEM, *caches]),
            *(Path(prefix, name) for prefix in prefixes for name in INSTALLATION),
            *(self.study / "results" / name for name in ("cache", "work")),
            Path(__file__).parents[1],
        }
        self._is_input = functools.cache(self._judge)

    def start(self) -> None:
        """Watch this process for the rest of its life."""
        handlers: dict[str, Callable[..., None]] = {
            "open": self._opened,
            "import": lambda name, file, *_: self.saw(file),  # Only an extension module has one.
            "ctypes.dlopen": self.saw,
            "sqlite3.connect": self.saw,
            "tempfile.mkdtemp": lambda path: self._scratch.add(Path(path)),
            "os.listdir": self._listed,
            "os.scandir": self._listed,
            "glob.glob/2": lambda pattern, _, root, fd: self._globbed(root or "", pattern),
            "pathlib.Path.glob": self._globbed,
            "pathlib.Path.rglob": lambda root, pattern: self._globbed(root, f"**/{pattern}"),
        }

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                with suppress(OSError, ValueError, TypeError):  # The call itself will say so.
                    handlers[event](*arguments)

        sys.addaudithook(hook)
        for module in NATIVE_READERS:
            around_import(module, self._wrap_readers)
        self._watch_variables()
        self._watch_links()
        for owner, name in EXISTENCE_TESTS:
            setattr(owner, name, self._noting_absence(getattr(owner, name)))

    def report(self) -> dict[str, Any] | None:
        """What has been read since the last report, with the modules and engines now loaded."""
        sightings = [each for each in list(self._sightings) if not self._wrote(Path(each.path))]
        self._sightings, self._patterns, self._missed = {}, set(), set()
        if not sightings and self._module_count == len(sys.modules):
            return None
        self._module_count = len(sys.modules)
        loaded = [name for module in ENGINES if module in sys.modules for name in ENGINES[module]]
        return {
            "sightings": sightings,
            "modules": dict(self._users_modules()),
            "engines": {name: found for name in loaded if (found := _version(name))},
        }

    @contextmanager
    def looking_away(self) -> Iterator[None]:
        """Leave out what the block reads, since no episode depends on it."""
        before = dict(self._sightings)
        try:
            yield
        finally:
            self._sightings = before

    def saw(self, name: Any, if_absent: bool = False) -> None:
        """Note the file of this name, and for a model, the files that it refers to."""
        if not isinstance(name, str | bytes | os.PathLike):
            return
        path, from_study = self._absolute(name)
        if path.parent.name == "__pycache__" and path.suffix == ".pyc":
            path = Path(source_from_cache(str(path)))
        if not self._is_input(path.parent):
            return
        if (stamp := stamp_of(path)) or (if_absent and not path.exists()):
            self._sightings[Sighting(str(path), from_study, stamp)] = None
            # A link such as `latest` may lead elsewhere tomorrow, so its name is recorded too.
            for link, target in list(self._links.items()):
                if target and path.is_relative_to(target):
                    linked = link / path.relative_to(target)
                    self._sightings[Sighting(str(linked), False, stamp)] = None

    def saw_model(self, source: Any) -> None:
        """Note a file that native code reads. A model's includes and assets are followed."""
        if isinstance(source, str) and source.lstrip().startswith("<"):
            self._follow(source, Path())
        elif isinstance(source, str | os.PathLike) and stamp_of(path := Path(source)):
            self.saw(path)
            if path.suffix.lower() in MODEL_SUFFIXES and self._is_input(path.absolute().parent):
                self._follow(path.read_text(errors="replace"), path.parent)

    def _follow(self, model: str, folder: Path) -> None:
        """Try each name in each folder where MuJoCo may look. That can only note too much."""
        texts, bases, subfolders = [model], {folder}, {""}
        names: set[str] = set()
        found: set[Path] = set()
        while texts:
            for key, value in _REFERENCE.findall(texts.pop()):
                (subfolders if key.endswith("dir") else names).add(value)
            if texts:
                continue
            places = {base / sub / name for base in bases for sub in subfolders for name in names}
            for path in {Path(os.path.normpath(place)) for place in places} - found:
                found.add(path)
                self.saw(path)
                if path.suffix.lower() in MODEL_SUFFIXES and stamp_of(path):
                    texts.append(path.read_text(errors="replace"))
                    bases.add(path.parent)

    def _opened(self, name: Any, mode: Any, flags: int) -> None:
        if isinstance(name, int):
            return
        if flags & _WRITES:
            self._written.add(self._absolute(name)[0])
        else:
            # A file that isn't there is an input too, if the user's own code looked for it.
            self.saw(name, if_absent=self._is_user_calling())

    def _listed(self, folder: Any) -> None:
        caller = sys._getframe(2)
        in_library = caller.f_globals.get("__name__", "").partition(".")[0] in ("glob", "pathlib")
        is_globbing = in_library and caller.f_code.co_name != "iterdir"  # That has its own event.
        if not (isinstance(folder, int) or is_globbing):
            self._globbed(folder or "", "*")

    def _globbed(self, root: Any, pattern: Any) -> None:
        folder, from_study = self._absolute(root)
        path = Path(os.path.normpath(Path(glob.escape(str(folder)), os.fsdecode(pattern))))
        from_study = from_study and not Path(os.fsdecode(pattern)).is_absolute()
        is_new = (path, from_study) not in self._patterns
        if is_new and self._is_input(path.parent) and self._is_user_calling():
            self._patterns.add((path, from_study))  # First, since matching it is a glob too.
            names = tuple(glob.glob(str(path), recursive=True))  # noqa: PTH207 (absolute)
            self._sightings[Sighting(str(path), from_study, None, names)] = None

    def _absolute(self, name: Any) -> tuple[Path, bool]:
        path, here = Path(os.fsdecode(name)), Path.cwd()
        full = here / path
        if os.pardir in (parts := full.parts):  # Links after the last `..` keep their names.
            after = len(parts) - parts[::-1].index(os.pardir)
            full = Path(*parts[:after]).resolve().joinpath(*parts[after:])
        return full, not path.is_absolute() and here == self.study

    def _judge(self, folder: Path) -> bool:
        """Whether files in a folder can be inputs: it is no installation, cache or setting."""
        above = {folder, *folder.parents}
        holds_the_study = {self.study, *self.study.parents}
        below = above - holds_the_study
        return not any(
            path in self._software
            or path.name in INSTALLED
            or (_is_environment(path) and path / "src" not in above)  # pip's editable clones.
            or BOOKKEEPING.fullmatch(path.name)
            or (path.name.startswith(".") and path.parent == self._home != self.study)
            for path in below
        )

    def _wrote(self, path: Path) -> bool:
        """Whether a file is this process's own, as is one that it missed and then had made."""
        was_made = path in self._missed and stamp_of(path) is not None
        return was_made or path in self._written or not self._scratch.isdisjoint(path.parents)

    def _is_user_calling(self) -> bool:
        """Whether the nearest caller outside the standard library is the user's code."""
        frame: FrameType | None = sys._getframe(1)
        while frame:
            file = frame.f_code.co_filename
            if "importlib" in file:
                return False
            is_standard = file.startswith(_STANDARD_LIBRARY) and "-packages" not in file
            if not (is_standard or file == __file__ or file.startswith("<frozen")):
                return self._is_users(file)
            frame = frame.f_back
        return False

    def _is_users(self, source_file: str) -> bool:
        return not source_file.startswith("<") and self._is_input(Path(source_file).parent)

    def _users_modules(self) -> Iterator[tuple[str, str]]:
        """Each top-level module that isn't installed, and the folder that it was imported from."""
        for name, module in list(sys.modules.items()):
            spec = None if "." in name else getattr(module, "__dict__", {}).get("__spec__")
            places = spec and (
                spec.submodule_search_locations or [spec.has_location and spec.origin]
            )
            for place in filter(None, list(places or ())[:1]):
                if self._is_input(Path(place)):
                    yield name, str(Path(place).parent)

    def _wrap_readers(self, module: Any, execute: Execute) -> None:
        execute(module)
        for reader in NATIVE_READERS[module.__name__]:
            class_name, _, name = reader.rpartition(".")
            with suppress(AttributeError):  # Not in this version.
                owner = getattr(module, class_name) if class_name else module
                wrapped = self._noting(getattr(owner, name))
                is_static = class_name and name != "__init__"
                setattr(owner, name, staticmethod(wrapped) if is_static else wrapped)

    def _noting(self, reader: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(reader, updated=())
        def read(*arguments: Any, **keywords: Any) -> Any:
            given = [*arguments, *keywords.values()]
            if any(isinstance(value, str) and value in ("w", "a", "x", "w-") for value in given):
                self._written.update(
                    self._absolute(v)[0] for v in given if isinstance(v, str | Path)
                )
            for value in given:
                self.saw_model(value)
            return reader(*arguments, **keywords)

        return read

    def _noting_absence(self, test: Callable[..., bool]) -> Callable[..., bool]:
        @functools.wraps(test)
        def noting(path: Any, *more: Any, **keywords: Any) -> bool:
            found, caller = test(path, *more, **keywords), sys._getframe(1).f_code.co_filename
            if not found and caller != __file__ and self._is_users(caller):
                with suppress(OSError, ValueError, TypeError):
                    self._missed.add(self._absolute(path)[0])
                    self.saw(path, if_absent=True)
            return found

        return noting

    def _watch_links(self) -> None:
        read_link = os.readlink

        def noting(name: Any, **keywords: Any) -> Any:
            content, link = read_link(name, **keywords), Path(os.fsdecode(name)).absolute()
            if link not in self._links and self._is_input(link.parent) and self._is_user_calling():
                self._links[link] = None  # First, since resolving it reads it again.
                if not self.study.is_relative_to(target := Path(os.path.realpath(link))):
                    self._links[link] = target
            return content

        os.readlink = noting  # type: ignore[assignment]

    def _watch_variables(self) -> None:
        kind: Any = type(os.environ)
        look_up = kind.__getitem__

        def noting(environment: Any, name: str) -> Any:
            if self._is_user_calling():
                self.variables.add(os.fsdecode(name))
            return look_up(environment, name)

        kind.__getitem__ = noting


def _is_environment(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in ("pyvenv.cfg", "conda-meta"))


_version = functools.cache(version)
