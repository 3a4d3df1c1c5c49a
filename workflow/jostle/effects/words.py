"""Filling in the templates with which an effect says in plain words what it does."""

from collections.abc import Sequence
from string import Formatter
from typing import Any

MOST_NAMES = 3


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
