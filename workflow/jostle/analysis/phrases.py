"""How numbers and rows are worded, so that every sentence and table words them alike."""

from collections.abc import Mapping, Sequence

from jostle.analysis.samples import Place

_CAUSES = {
    "error": "lost to errors",
    "never_fired": "where the perturbation never fired",
    "no_effect": "where it had no effect",
    "unpaired": "without a partner",
}


def points(difference: float) -> str:
    """A difference of rates in percentage points, with its sign."""
    return f"{100 * difference:+.1f}" if difference else "0.0"


def span(interval: Sequence[float]) -> str:
    return f"{points(interval[0])} to {points(interval[1])}"


def p_value(p: float) -> str:
    return "<0.0001" if p < 0.0001 else f"{p:.2g}"


def listed(names: Sequence[str], most: int = 3) -> str:
    """'a', 'a and b', 'a, b, c and 7 more'."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most + 1 else [*names]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def left_out(excluded: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {_CAUSES[cause]}" for cause, count in excluded.items() if count)


def size_in_points(difference: float) -> str:
    """'1 point', '2.5 points'."""
    size = f"{100 * difference:.3g}"
    return f"{size} point{'' if size == '1' else 's'}"


def where(place: Place) -> str:
    """A row's place, to append to a claim about its policy. It is empty for the pooled row."""
    if place.sweep:
        return f" over the sweep '{place.name}'"
    if place.task is not None:
        return f" on the task '{place.task}'"
    return "" if place.condition is None else f" in the condition '{place.condition}'"
