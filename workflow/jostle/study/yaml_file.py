"""A YAML file as plain values, with the line that each came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, MappingNode, ScalarNode, SequenceNode
from ruamel.yaml.error import YAMLError

from jostle.errors import JostleError

MOST_BYTES = 1_000_000
MOST_VALUES = 100_000
"""The most values in a file with its aliases expanded: a few lines can stand for billions."""
DEEPEST = 40

Keys = tuple[str | int, ...]


class YesOrNo(str):
    """An unquoted yes, no, on or off: text in YAML 1.2, but a boolean to PyYAML's users."""

    words = frozenset(("yes", "no", "on", "off"))


@dataclass(frozen=True)
class YamlFile:
    path: Path
    content: Any
    lines: dict[Keys, int]

    def where(self, keys: Sequence[str | int] = ()) -> str:
        """`file:line` of a value, or of the nearest one around it that the file has."""
        known = [tuple(keys[:n]) for n in range(len(keys) + 1) if tuple(keys[:n]) in self.lines]
        return f"{self.path}:{self.lines[known[-1]]}" if known else str(self.path)


def read_yaml(path: Path) -> YamlFile:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise JostleError(f"Can't read {path}: {error.strerror}.") from error
    if len(data) > MOST_BYTES:
        raise JostleError(f"{path} is over {MOST_BYTES:,} bytes. Use a generator, or split it.")
    reader = _Reader(path)
    try:
        if (root := reader.yaml.compose(data)) is None:
            return YamlFile(path, None, {})
        reader.measure(root)
        return YamlFile(path, reader.value(root, ()), reader.lines)
    except YAMLError as error:
        raise JostleError(_syntax_fault(path, error, data)) from error
    except RecursionError:
        raise JostleError(f"{path} is nested more than {DEEPEST} deep.") from None


def _syntax_fault(path: Path, error: Any, data: bytes) -> str:
    if getattr(error, "problem_mark", None) is None:
        return f"{path} isn't text in UTF-8 ({str(error).splitlines()[0]}). Save it as UTF-8."
    problem = error.problem
    if "'\\t'" in problem:
        problem = "YAML doesn't allow a tab here. Use spaces"
    elif "\N{NO-BREAK SPACE}".encode() in data:
        line = data.partition("\N{NO-BREAK SPACE}".encode())[0].count(b"\n") + 1
        problem += f". Line {line} has a no-break space, as pasted text can. Use plain spaces"
    elif problem.endswith("but got '{'"):
        problem += ". If this is text with braces, quote it"
    elif error.context_mark and error.context_mark.line != error.problem_mark.line:
        problem += f", {error.context} that began on line {error.context_mark.line + 1}"
    return f"{path}:{error.problem_mark.line + 1}: {problem}."


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.yaml = YAML(typ="safe", pure=True)
        self.lines: dict[Keys, int] = {}
        self.sizes: dict[int, int] = {}

    def fault(self, node: Any, message: str) -> JostleError:
        return JostleError(f"{self.path}:{node.start_mark.line + 1}: {message}")

    def measure(self, node: Any, depth: int = 0) -> int:
        """How many values it holds with its aliases expanded, found without expanding them."""
        if id(node) not in self.sizes and not isinstance(node, ScalarNode):
            items = [item[1] if isinstance(item, tuple) else item for item in node.value]
            within = (self.measure(item, depth + 1) for item in items)
            self.sizes[id(node)] = MOST_VALUES + 1 if depth > DEEPEST else 1 + sum(within)
        if (size := self.sizes.get(id(node), 1)) > MOST_VALUES:
            raise self.fault(
                node,
                f"with its aliases expanded, the file has more than {MOST_VALUES:,} values or "
                f"{DEEPEST} levels. Use a generator or a sweep instead.",
            )
        return size

    def value(self, node: Any, keys: Keys) -> Any:
        self.lines.setdefault(keys, node.start_mark.line + 1)
        if isinstance(node, MappingNode):
            return self.mapping(node, keys)
        if isinstance(node, SequenceNode):
            return [self.value(item, (*keys, place)) for place, item in enumerate(node.value)]
        if node.style is None and node.value.lower() in YesOrNo.words:
            return YesOrNo(node.value)
        if str(node.tag).endswith((":timestamp", ":binary")):
            return node.value
        try:
            return self.yaml.constructor.construct_object(node)
        except (ValueError, KeyError) as error:
            raise self.fault(node, f"can't read '{node.value[:40]}'. Quote it.") from error

    def mapping(self, node: Any, keys: Keys) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, item in node.value:
            if not isinstance(key, ScalarNode):
                raise self.fault(
                    key, "a key must be a name. If this is text with braces, quote it."
                )
            if key.value == "<<" and key.style is None:
                for source in item.value if isinstance(item, SequenceNode) else [item]:
                    if not isinstance(source, MappingNode):
                        raise self.fault(key, "`<<` merges mappings only.")
                    merged = {**self.value(source, keys), **merged}
            elif key.value in own:
                first = self.lines[(*keys, key.value)]
                raise self.fault(key, f"the key '{key.value}' is repeated from line {first}.")
            else:
                self.lines[(*keys, key.value)] = key.start_mark.line + 1
                own[key.value] = self.value(item, (*keys, key.value))
        return {**merged, **own}
