"""The part of an episode's identity that comes from outside the YAML: code, files, versions."""

import ast
import glob
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jostle
from jostle.episode import installed
from jostle.errors import JostleError, options
from jostle.files import at_home
from jostle.plan.launch import python_command
from jostle.store.hashes import cached_file_hash
from jostle.store.layout import Results
from jostle.study.config import PolicyConfig, SceneConfig
from jostle.study.yaml_file import read_yaml

SURVEY_TIMEOUT_S = 120
# pip's name[extra]==version, or conda's channel::name=version=build.
_PIN = re.compile(r"(?:[\w-]+::)?([\w.-]+)(?:\[.*\])?\s*==?\s*([\w.+]+)(?:=\S+)?")
_DYNAMIC = r"import \*|__getattr__|\b(globals|vars|locals|setattr|exec)\(|sys\.modules"
_ENTRY_POINT = re.compile(r"(\w[\w.]*):\w+")


@dataclass
class Content:
    """The hashed source or files behind one part of an identity."""

    identity: dict[str, Any] = field(default_factory=dict)
    """Hashes or versions, under names that don't depend on where the study lies."""
    files: dict[str, str] = field(default_factory=dict)
    """Hashes, by the path from the study's folder."""

    def __or__(self, other: "Content") -> "Content":
        return Content(self.identity | other.identity, self.files | other.files)


class Interpreter:
    """A Python that scenes or policies run in: Jostle's own, unless `command` names another."""

    def __init__(self, command: str | None, folder: Path) -> None:
        self.command = command
        self.folder = folder
        self.versions = cache(self._versions)
        self.locate = cache(self._locate)

    @staticmethod
    def of(keys: SceneConfig | PolicyConfig, folder: Path, use_conda: bool) -> "Interpreter":
        if keys.conda and use_conda:
            return CondaEnvironment(folder / keys.conda)
        return Interpreter(keys.interpreter, folder)

    def _versions(self, *distributions: str) -> dict[str, str | None]:
        return dict(self._survey(list(distributions), [])["versions"])

    def _locate(self, module: str) -> Any:
        return self._survey([], [module])["modules"][module]

    def has(self, module: str) -> bool:
        """Whether a module can be imported. A conda file is taken to have all that it needs."""
        is_ours = type(self) is Interpreter and self.command is None
        return bool(find_spec(module) if is_ours else self.locate(module))

    def _survey(self, distributions: list[str], modules: list[str]) -> Any:
        if self.command is None:
            return installed.survey(distributions, modules)
        question = json.dumps([distributions, modules])
        command = [python_command(self.command, self.folder), installed.__file__, question]
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=SURVEY_TIMEOUT_S)
            return json.loads(done.stdout.splitlines()[-1])
        except (OSError, subprocess.TimeoutExpired) as error:
            cause = getattr(error, "strerror", "it didn't answer")
        except (IndexError, ValueError):
            cause = "".join(done.stderr.strip().splitlines()[-1:]) or "it printed nothing"
        raise JostleError(
            f"can't run the interpreter '{self.command}' ({cause}). Name the `python` of an "
            "environment with Python 3.10 or later."
        )


class CondaEnvironment(Interpreter):
    """A conda environment, known by its file's pins, since it may not have been built yet."""

    def __init__(self, path: Path) -> None:
        super().__init__(None, path.parent)
        self.path = path
        content = read_yaml(path).content
        listed = content.get("dependencies") or [] if isinstance(content, dict) else []
        sections = (item.get("pip") or [] for item in listed if isinstance(item, dict))
        pip = [line for section in sections for line in section]
        self.lines = sorted(line for line in [*listed, *pip] if isinstance(line, str))

    def _versions(self, *distributions: str) -> dict[str, str | None]:
        matches = filter(None, map(_PIN.fullmatch, self.lines))
        pins = {_normalised(match[1]): match[2] for match in matches}
        return {name: pins.get(_normalised(name)) for name in distributions}

    def _locate(self, module: str) -> Any:
        pinned = self._versions(module)
        return {"versions": pinned if pinned[module] else {"environment": self.lines}}


def _normalised(distribution: str) -> str:
    """A distribution's name as pip compares it: hf_libero is hf-libero."""
    return re.sub(r"[-_.]+", "-", distribution).lower()


class Sources:
    """Finds and hashes the files and modules that a study names."""

    def __init__(self, folder: Path, results: Results) -> None:
        self.folder = folder
        self.hash = cache(lambda path: cached_file_hash(path, results))
        self.imports = cache(_imported_names)
        self.results = results.root.resolve()

    def relative(self, path: Path) -> str:
        return os.path.relpath(path, self.folder)

    def files(self, patterns: Iterable[str]) -> Content:
        content = Content()
        for pattern in patterns:
            expanded = str(at_home(pattern))
            names = [expanded] if (self.folder / expanded).exists() else self._glob(expanded)
            paths = [path for name in names for path in self.walk(self.folder / name)]
            if not paths:
                raise JostleError(f"'{pattern}' matches no file in {self.folder.resolve()}.")
            for path in paths:
                name = str(path) if Path(expanded).is_absolute() else self.relative(path)
                content.identity[name] = content.files[name] = self.hash(path)
        return content

    def _glob(self, pattern: str) -> list[str]:
        return glob.glob(pattern, root_dir=self.folder, recursive=True)  # noqa: PTH207 (absolute)

    def walk(self, root: Path) -> Iterator[Path]:
        """The files at or under `root`, but for those that running a study writes."""
        if root.is_file():
            yield root
        seen = {self.results}
        for parent, folders, names in os.walk(root, followlinks=True):
            if (real := Path(parent).resolve()) in seen or real.name == "__pycache__":
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            yield from (path for name in sorted(names) if (path := Path(parent, name)).is_file())

    def module(self, reference: str, interpreter: Interpreter, path: str | None = None) -> Content:
        """The source behind `module:Name`, with that of the study's modules that it imports."""
        top = reference.partition(":")[0].partition(".")[0]
        if top == jostle.__name__:
            return Content({top: _revision(reference)})
        folders = [self.folder / at_home(path), self.folder] if path else [self.folder]
        if path and not self.local(top, folders[:1]):
            raise JostleError(f"there is no module '{top}' in its `path`, {folders[0]}.")
        roots = self.local(top, folders)
        # A folder without __init__.py yields to an installed package of its name.
        if not roots or (roots[0].is_dir() and not (roots[0] / "__init__.py").exists()):
            found = interpreter.locate(top)
            if found and "versions" in found:
                return Content(found["versions"])
            roots = [*roots, *map(Path, found["paths"])] if found else roots
        if not roots:
            raise JostleError(
                f"there is no module '{top}' in the study's folder or in its interpreter."
            )
        return self._source(roots, folders)

    def _source(self, pending: list[Path], folders: Sequence[Path]) -> Content:
        content, seen = Content(), set()
        while pending:
            if (root := pending.pop()) in seen:
                continue
            seen.add(root)
            for file in (file for file in self.walk(root) if file.suffix == ".py" or file == root):
                name = file.relative_to(root.parent).as_posix()
                content.identity[name] = content.files[self.relative(file)] = self.hash(file)
                for imported in self.imports(file):
                    pending += self.local(imported, folders)
        return content

    def local(self, top: str, folders: Sequence[Path]) -> list[Path]:
        """The file or folder of a top-level module in the first of `folders` that has one."""
        for folder in folders:
            package, module = folder / top, folder / f"{top}.py"
            if module.is_file() and not (package / "__init__.py").exists():
                return [module]
            if package.is_dir() and any(package.rglob("*.py")):
                return [package]
        return []


def _imported_names(file: Path) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError):
        return set()  # Importing it will say so.
    names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    names |= {n.module or "" for n in nodes if isinstance(n, ast.ImportFrom) and not n.level}
    # As `gymnasium.register` takes them.
    texts = (n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str))
    names |= {match[1] for match in map(_ENTRY_POINT.fullmatch, texts) if match}
    return {name.partition(".")[0] for name in names} - {*sys.stdlib_module_names, jostle.__name__}


def check_defined(reference: str, files: Iterable[Path]) -> None:
    """Refuse a mistyped class, where its module can't possibly define it. Nothing is imported."""
    module, _, name = reference.partition(":")
    ending = f"/{module.replace('.', '/')}.py"
    named = [file for file in files if f"/{file.as_posix()}".endswith(ending)]
    if len(named) == 1:
        source = named[0].read_text(encoding="utf-8", errors="replace")
        if not re.search(rf"\b{name}\b|{_DYNAMIC}", source):
            classes = re.findall(r"^class (\w+)", source, re.MULTILINE)
            raise JostleError(f"module '{module}' has no '{name}'. {options(name, classes)}")


def _revision(reference: str) -> int:
    """A bundled class's `revision`, or 1. Read from the source, which may import a simulator."""
    module, _, name = reference.partition(":")
    stem = Path(jostle.__file__).parent.joinpath(*module.split(".")[1:])
    files = list(stem.glob("*.py")) if stem.is_dir() else list(stem.parent.glob(f"{stem.name}.py"))
    classes = [
        node
        for file in files
        for node in ast.parse(file.read_bytes()).body
        if isinstance(node, ast.ClassDef) and node.name == name
    ]
    if not classes:
        raise JostleError(f"Jostle has no class '{reference}'.")
    for node in classes[0].body:
        match node:
            case ast.Assign([ast.Name("revision")], ast.Constant(int(number))):
                return number
    return 1
