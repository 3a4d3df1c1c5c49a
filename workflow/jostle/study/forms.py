"""What can stand in place of a value: a sweep, a draw or a search."""

import json
import math
from dataclasses import dataclass
from typing import Any

from jostle.effects.arguments import Argument, Number, Vector, is_number
from jostle.errors import JostleError, options
from jostle.hashing import canonical_json
from jostle.study.generators import rounded, spaced
from jostle.study.ladder import ladder

FORMS = ("sweep", "uniform", "choice", "search")
MOST_LEVELS = 10_000
SEARCH_EPISODES = 60
MOST_SEARCH_EPISODES = 5_000


@dataclass(frozen=True)
class Sweep:
    """The values that stand for one argument, a condition for each."""

    values: list[Any]
    search_episodes: int | None = None
    """The budget of a search, whose values are its levels from mild to severe."""


def count_values(declared: Any) -> int:
    """How many conditions a declared value stands for, without checking or making them."""
    sweep = declared.get("sweep") if isinstance(declared, dict) else None
    if isinstance(sweep, dict) and is_number(sweep.get("steps")):
        return max(int(sweep["steps"]), 1)
    return max(len(sweep), 1) if isinstance(sweep, list) else 1


def read_form(declared: Any, argument: Argument) -> Any:
    """A value, a draw or a Sweep. The message of a refusal goes on from the argument's name."""
    if not isinstance(declared, dict):
        return _value(declared, argument)
    match declared:
        case {"sweep": list(values), **rest} if values and not rest:
            return _sweep(values, argument)
        case {"sweep": dict(grid), **rest} if not rest:
            return _sweep(_grid(grid), argument)
        case {"choice": list(values), **rest} if values and not rest:
            return {"choice": [_value(value, argument) for value in values]}
        case {"uniform": [low, high], **rest} if not rest:
            return _uniform(_value(low, argument), _value(high, argument), argument)
        case {"search": [mild, severe], **rest} if rest.keys() <= {"episodes"}:
            return _search(mild, severe, rest.get("episodes", SEARCH_EPISODES), argument)
    if declared and not declared.keys() & set(FORMS):
        form = next(iter(declared))
        raise JostleError(f"can't be a '{form}'. {options(form, FORMS)}")
    raise JostleError(
        "must be a value, {sweep: [a, b, c]}, {sweep: {range: [a, b], steps: n}}, "
        "{uniform: [low, high]}, {choice: [a, b]} or {search: [mild, severe], episodes: n}."
    )


def _value(value: Any, argument: Argument) -> Any:
    if not argument.accepts(value):
        hint = (
            " To try each of these, write {sweep: [...]}." if _is_list_of(value, argument) else ""
        )
        raise JostleError(f"must be {argument.expected}, not {json.dumps(value)[:80]}.{hint}")
    return argument.convert(value)


def _is_list_of(value: Any, argument: Argument) -> bool:
    return isinstance(value, list) and len(value) > 1 and all(map(argument.accepts, value))


def _sweep(declared: list[Any], argument: Argument) -> Sweep:
    values = [_value(value, argument) for value in declared]
    if len(set(map(canonical_json, values))) < len(values):
        raise JostleError("sweeps over the same value twice.")
    return Sweep(values)


def _grid(grid: dict[str, Any]) -> list[float]:
    match {"log": False, **grid}:
        case {"range": [low, high], "steps": steps, "log": bool(log), **rest} if (
            not rest and is_number(low) and is_number(high)
        ):
            if not Number(minimum=1, maximum=MOST_LEVELS, whole=True).accepts(steps):
                raise JostleError(f"must be swept in 1 to {MOST_LEVELS:,} steps.")
            return _spaced(low, high, steps, log)
    raise JostleError("must be swept as {range: [a, b], steps: n}, with an optional `log: true`.")


def _spaced(low: Any, high: Any, steps: Any, log: bool) -> list[float]:
    if not log:
        return spaced(low, high, int(steps))
    if min(low, high) <= 0:
        raise JostleError("can't be swept with `log: true` unless both ends are above 0.")
    gaps = max(steps - 1, 1)
    return [rounded(low * math.pow(high / low, i / gaps)) for i in range(int(steps))]


def _uniform(low: Any, high: Any, argument: Argument) -> dict[str, Any]:
    if not isinstance(argument, Number | Vector):
        raise JostleError("isn't a number, so draw it with {choice: [...]}.")
    lows, highs = (end if isinstance(end, list) else [end] for end in (low, high))
    if len(lows) != len(highs) or any(a > b for a, b in zip(lows, highs, strict=True)):
        raise JostleError("must be drawn from {uniform: [low, high]}, with the low end first.")
    return {"uniform": [low, high]}


def _search(mild: Any, severe: Any, episodes: Any, argument: Argument) -> Sweep:
    if not isinstance(argument, Number) or _value(mild, argument) == _value(severe, argument):
        raise JostleError("must be searched between two different numbers, [mild, severe].")
    if not Number(minimum=1, maximum=MOST_SEARCH_EPISODES, whole=True).accepts(episodes):
        raise JostleError(f"must be searched with 1 to {MOST_SEARCH_EPISODES:,} episodes.")
    rungs = ladder(mild, severe, whole=argument.whole)
    return Sweep([argument.convert(rung) for rung in rungs], int(episodes))
