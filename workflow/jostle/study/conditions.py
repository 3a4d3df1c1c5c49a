"""From a set's perturbations to its conditions, each with its name and its level."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from jostle.episode.chance import is_draw
from jostle.episode.perturbation import Perturbation
from jostle.errors import JostleError
from jostle.hashing import canonical_json
from jostle.study.forms import Sweep
from jostle.study.perturbations import Checked

CLEAN = "clean"

Slot = tuple[int, str]
"""A perturbation's place in the list, and one of its arguments."""


@dataclass(frozen=True)
class Condition:
    """A set's perturbations at one value of each sweep."""

    name: str
    perturbations: list[Perturbation] = field(default_factory=list)
    swept: dict[str, Any] = field(default_factory=dict)
    """The swept values, by the names that they have as factors."""
    axis: str | None = None
    level: float | None = None
    search: str | None = None
    """The name of the search that has this condition among its levels, if one does."""


def prefixes(types: Sequence[str]) -> list[str]:
    """The shortest prefix for each perturbation's factors that tells them from the others'."""
    names = [name.rpartition(":")[2] for name in types]
    return [
        "" if len(names) == 1 else f"{name}." if names.count(name) == 1 else f"{name}[{index}]."
        for index, name in enumerate(names)
    ]


def sweeps(checked: Sequence[Checked]) -> dict[Slot, Sweep]:
    return {
        (index, name): sweep
        for index, item in enumerate(checked)
        for name, sweep in item.sweeps.items()
    }


def conditions(set_id: str, checked: Sequence[Checked]) -> Iterator[Condition]:
    swept = sweeps(checked)
    axis = _axis(checked)
    searched = [slot for slot, sweep in swept.items() if sweep.search_episodes]
    if searched and searched != [(0, axis)]:
        raise JostleError(
            "a search needs a curve: one perturbation, with `search` on its level or on its "
            "`probability`, and on nothing else."
        )
    prefix = prefixes([item.fixed.type for item in checked])
    names = [name for _, name in swept]
    labelled = {
        (index, name): labels(name if names.count(name) == 1 else prefix[index] + name, sweep)
        for (index, name), sweep in swept.items()
    }
    for picks in itertools.product(*(range(len(sweep.values)) for sweep in swept.values())):
        chosen = dict(zip(swept, picks, strict=True))
        values: list[dict[str, Any]] = [{} for _ in checked]
        for (index, name), pick in chosen.items():
            values[index][name] = swept[index, name].values[pick]
        resolved = [item.resolve(values[place], place) for place, item in enumerate(checked)]
        parts = {slot: labelled[slot][pick] for slot, pick in chosen.items()}
        level = resolved[0].values[axis] if axis else None
        has_level = level is not None and not is_draw(level)
        yield Condition(
            name=f"{set_id}/{','.join(parts.values())}" if parts else set_id,
            perturbations=resolved,
            swept=_factors(resolved, values, prefix),
            axis=axis if has_level else None,
            level=level if has_level else None,
            search=",".join(parts[s] for s in parts if s not in searched) if searched else None,
        )


def _axis(checked: Sequence[Checked]) -> str | None:
    """The key whose value is a condition's level, if the set has a curve."""
    if len(checked) != 1:
        return None
    only, own = checked[0], checked[0].fixed.effect.level
    by_rate = "probability" in only.sweeps or (only.has_rate and own not in only.sweeps)
    return "probability" if by_rate else own


def labels(name: str, sweep: Sweep) -> list[str]:
    exact = [value if isinstance(value, str) else canonical_json(value) for value in sweep.values]
    short = [
        f"{value:g}" if isinstance(value, float) else text
        for value, text in zip(sweep.values, exact, strict=True)
    ]
    return [f"{name}={text}" for text in (short if len(set(short)) == len(short) else exact)]


def _factors(
    resolved: list[Perturbation], values: list[dict[str, Any]], prefixes: list[str]
) -> dict[str, Any]:
    return {
        prefix + factor: component
        for perturbation, own, prefix in zip(resolved, values, prefixes, strict=True)
        for name, value in own.items()
        for factor, component in perturbation.arguments[name].components(name, value).items()
    }
