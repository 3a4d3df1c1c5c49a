"""A server's greeting, reduced to the entries that are safe to store and fair to compare."""

import math
import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from jostle.hashing import digest
from jostle.policies.servers.api_key import without_key

Greeting = dict[str, Any]
"""A greeting's plain values by their dotted paths, as in `observation_params.send_state`."""

NEEDS = "observation_params."
"""The start of the paths at which a vla-eval server asks its harness for settings."""
MOST_ENTRIES = 200
MOST_DEPTH = 6
MOST_CHARACTERS = 100
SECRET = re.compile(
    r"(api|access|private)_?key|secret|passw|credential|authorization|(^|_)token$|^(key|auth)$"
)
VOLATILE = re.compile(
    r"(^|_)(time|timestamp|uptime|now|started|pid|host|hostname|ip|port|address|node|job|device"
    r"|gpu|nonce|uuid|(session|request|connection|client|instance)s?)(_|$)|_at$"
)
"""The names of entries that tell where and when a server runs, and not what it is."""
OPAQUE = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z0-9]{20}")
"""Text that may be a secret under any name."""


def read_greeting(said: dict[Any, Any], key: str | None) -> Greeting:
    entries = sorted(_entries(said, "", key), key=lambda entry: entry[0])
    greeting, rest = dict(entries[:MOST_ENTRIES]), entries[MOST_ENTRIES:]
    return greeting | {"(the other entries)": f"#{digest(repr(rest))}"} if rest else greeting


def _entries(group: dict[Any, Any], prefix: str, key: str | None) -> Iterator[tuple[str, Any]]:
    for name, value in group.items():
        text = without_key(name.decode(errors="replace") if type(name) is bytes else str(name), key)
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", text).lower()
        if SECRET.search(words) or (VOLATILE.search(words) and prefix != NEEDS):
            continue
        path = prefix + text[:MOST_CHARACTERS]
        if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
            value = dict(enumerate(value))
        if not isinstance(value, dict):
            yield path, _plain(value, key)
        elif path.count(".") < MOST_DEPTH:
            yield from _entries(value, f"{path}.", key)


def _plain(value: Any, key: str | None) -> Any:
    """A value as it is stored. A path, a URL, and long or opaque text are stored as digests."""
    if value is None or isinstance(value, int) or (type(value) is float and math.isfinite(value)):
        return value
    text = without_key(str(value.tolist() if isinstance(value, np.ndarray) else value), key)
    mark = f"#{digest(text)}"
    if re.search(r"(?<!\w)/|://", text):
        ending = re.split(r"[?#]", text)[0].rstrip("/").rpartition("/")[2]
        text = f".../{ending.rpartition('@')[2]} {mark}"
    return mark if len(text) > MOST_CHARACTERS or OPAQUE.search(text) else text


def needs_of(greeting: Greeting) -> dict[str, Any]:
    """The settings that a vla-eval server asks of its harness, by name."""
    needs = {
        path.removeprefix(NEEDS): value
        for path, value in greeting.items()
        if path.startswith(NEEDS)
    }
    if greeting.get("action_spec.position.format") == "absolute_xyz":
        needs["absolute_action"] = True
    return needs


def is_ignored(path: str, ignored: Collection[str]) -> bool:
    """Whether `ignore_greeting` names an entry, or a group that it is in."""
    return any(f".{name}." in f".{path}." for name in ignored)


def changes(old: Greeting, new: Greeting, ignored: Collection[str]) -> dict[str, str]:
    """Each entry that differs, with its change in words."""

    def shown(greeting: Greeting, path: str) -> str:
        return repr(greeting[path]) if path in greeting else "absent"

    return {
        path: f"`{path}` was {shown(old, path)} and is {shown(new, path)}"
        for path in sorted(old.keys() | new.keys())
        if old.get(path, ...) != new.get(path, ...) and not is_ignored(path, ignored)
    }
