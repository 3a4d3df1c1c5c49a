"""YAML as a person would write it."""

import json
import re
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

from jostle.study.yaml_file import YesOrNo

_PLAIN = re.compile(r"([A-Za-z_/]|\.\.?/)[\w./+-]*", re.ASCII)
_RESERVED = {"true", "false", "null", *YesOrNo.words}


def flow(value: Any) -> str:
    """A value on one line of YAML."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(flow, value))}]"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, str) and _PLAIN.fullmatch(value) and value.lower() not in _RESERVED:
        return value
    return json.dumps(value, ensure_ascii=not str(value).isprintable())


def comment(text: str, indent: int = 0) -> list[str]:
    start = " " * indent + "# "
    return textwrap.wrap(text, 100, initial_indent=start, subsequent_indent=start)


def block(
    keys: Mapping[str, Any], indent: int = 0, notes: Mapping[str, str] = {}, depth: int = 0
) -> list[str]:
    """A line for each key, under its note. A note without its key stands at the end.

    Mappings are opened into blocks of their own, `depth` levels down.
    """
    lines = []
    for key in {**keys, **notes}:
        lines += comment(notes.get(key, ""), indent)
        start, value = f"{' ' * indent}{flow(key)}:", keys.get(key)
        if depth and value and isinstance(value, Mapping):
            lines += [start, *block(value, indent + 2, depth=depth - 1)]
        elif key in keys:
            lines.append(f"{start} {flow(value)}")
    return lines


def file_text(schema: str, *paragraphs: Iterable[str]) -> str:
    body = "\n\n".join(filter(None, map("\n".join, paragraphs)))
    return f"# yaml-language-server: $schema=schemas/{schema}.json\n{body}\n"
