"""How numbers and rows are worded, so that every sentence and table words them alike."""

from collections.abc import Mapping, Sequence

from jostle.analysis.measures import STEPS, SUCCESS
from jostle.analysis.samples import Place
from jostle.errors import counted

_CAUSES = {
    "error": "lost to errors",
    "never_fired": "where the perturbation never fired",
    "no_effect": "where it had no effect",
    "unpaired": "without a partner",
}


def number(value: float, digits: int = 4) -> str:
    """A measure's value to a few significant digits, with every digit before the point."""
    whole = 10 ** (digits - 1) <= abs(value) < 1e9
    return f"{value:,.0f}" if whole else f"{value + 0.0:,.{digits}g}"


def average(value: float, measure: str = SUCCESS) -> str:
    """A rate of success in percent, or a measure's mean."""
    return f"{value:.1%}" if measure == SUCCESS else number(value)


def points(difference: float, measure: str = SUCCESS) -> str:
    """A difference with its sign: of success in percentage points, of a measure in its units."""
    if measure != SUCCESS:
        return "+" * (difference > 0) + number(difference, 3)
    return f"{100 * difference:+.1f}" if difference else "0.0"


def span(interval: Sequence[float], measure: str = SUCCESS) -> str:
    return " to ".join(points(end, measure) for end in interval)


def unit(measure: str) -> str:
    """The word that follows a difference."""
    return {SUCCESS: " points", STEPS: " steps"}.get(measure, "")


def measure_title(name: str, among_successes: bool) -> str:
    return f"{name} to succeed" if among_successes else name


def p_value(p: float) -> str:
    return "<0.0001" if p < 0.0001 else f"{p:.2g}"


def listed(names: Sequence[str], most: int = 3) -> str:
    """'a', 'a and b', 'a, b, c and 7 more'."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most + 1 else [*names]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def left_out(excluded: Mapping[str, int], lacking: int = 0) -> str:
    """Excluded pairs by their cause, and then the episodes that lack a row's measure."""
    parts = [f"{count:,} {_CAUSES[cause]}" for cause, count in excluded.items() if count]
    return ", ".join(parts + [f"{counted(lacking, 'episode')} without a value"] * bool(lacking))


def size_in_points(difference: float, measure: str = SUCCESS) -> str:
    """'1 point', '2.5 points'; or a size in a measure's units."""
    if measure != SUCCESS:
        return number(difference) + unit(measure).removesuffix("s" * (difference == 1))
    size = f"{100 * difference:.3g}"
    return f"{size} point{'' if size == '1' else 's'}"


def where(place: Place) -> str:
    """A row's place, to append to a claim about its policy. It is empty for the pooled row."""
    if place.sweep:
        return f" over the sweep '{place.name}'"
    if place.task is not None:
        return f" on the task '{place.task}'"
    return "" if place.condition is None else f" in the condition '{place.condition}'"
