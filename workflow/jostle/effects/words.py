"""Filling in the templates with which an effect says in plain words what it does."""

import re
from collections.abc import Sequence
from string import Formatter
from typing import Any

from jostle.scenes.scene import PICTURE_PREFIX

MOST_NAMES = 3
PLACE = re.compile(
    r"(\d+|(?<![a-z])(?:left|right|front|rear|back|hind|[fhrb][lr]|[lr][fhb]|[lr])(?![a-z])"
    r"|^(?:left|right))",
    re.IGNORECASE,
)
"""A number, a side, or a leg's code such as FR or LH, as a word of a name."""


def fill(templates: Sequence[str], values: dict[str, Any]) -> tuple[str, set[str]] | None:
    """The first template that has a value for each slot, filled in, and the names of its slots.

    `{steps:step}` gives "1 step" or "2 steps", and `{fraction:%}` a percentage.
    `{target:the camera}` gives the words after the colon if there is no target.
    """
    for template in templates:
        text, slots = "", set()
        for literal, name, spec, _ in Formatter().parse(template):
            text += literal
            if name is None:
                continue
            value = (values[name] or spec or None) if name == "target" else values.get(name)
            if value is None:
                break
            text += value if name == "target" else amount(value, spec or "")
            slots.add(name)
        else:
            return text, slots
    return None


def amount(value: Any, unit: str = "") -> str:
    """A value or a draw in words. `unit` is "%", a noun to count, or empty."""
    if unit not in ("", "%"):
        return f"{amount(value)} {unit}{'' if value == 1 else 's'}"
    match value:
        case {"uniform": [low, high]}:
            return f"{amount(low, unit)} to {amount(high, unit)}"
        case {"choice": [int(low), *_] as all_} if all_[2:] and all_ == _run(low, len(all_)):
            return f"{low} to {all_[-1]}"
        case {"choice": choices}:
            return listed([amount(choice, unit) for choice in choices], "or")
        case list():
            return f"[{', '.join(map(amount, value))}]"
        case bool():
            return str(value).lower()
        case int() | float():
            return f"{100 * value:g}%" if unit else f"{value:g}"
    return str(value)


def _run(first: int, length: int) -> list[int]:
    return list(range(first, first + length))


def listed(names: Sequence[str], conjunction: str = "and", most: int = MOST_NAMES) -> str:
    """Names in a sentence: 'a', 'a and b', or 'a, b, c and 7 more'."""
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most + 1 else [*names]
    return f" {conjunction} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def differences(names: Sequence[str]) -> list[list[str]]:
    """Names cut into pieces, each with its variants. Empty unless they differ in PLACEs alone."""
    if len({PLACE.sub("*", name) for name in names}) != 1:
        return []
    pieces = zip(*map(PLACE.split, names), strict=False)
    return [list(dict.fromkeys(variants)) for variants in pieces]


def named(targets: Sequence[str]) -> str:
    """Targets in a sentence: 'FL/FR_calf', 'the top and wrist pictures', or as `listed`."""
    if targets and all(name.startswith(PICTURE_PREFIX) for name in targets):
        return of_kind([name.removeprefix(PICTURE_PREFIX) for name in targets], "picture")
    if targets and all(map(str.isdigit, targets)):  # Actuators without names go by their places.
        return f"actuator{'s' * (len(targets) > 1)} {listed(targets)}"
    pieces = differences(targets)
    if sum(len(variants) > 1 for variants in pieces) == 1 and len(targets[0]) > 2:
        return "".join(map("/".join, pieces))
    return listed(targets)


def of_kind(names: Sequence[str], noun: str) -> str:
    return f"the {listed(names)} {noun}{'s' * (len(names) > 1)}"
