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
    name: str
    perturbations: list[dict[str, Any]] = field(default_factory=list)
    swept: dict[str, Any] = field(default_factory=dict)
    """The values that tell it from the set's other conditions, as factors."""
    axis: str | None = None
    level: float | None = None
    search: str | None = None
    """Shared by the conditions that are the ladder of one search, from mild to severe."""


def prefixes(types: Sequence[str]) -> list[str]:
    """What goes before each perturbation's factors: as little as tells them apart."""
    names = [name.rpartition(":")[2] for name in types]
    return [
        "" if len(names) == 1 else f"{name}." if names.count(name) == 1 else f"{name}[{index}]."
        for index, name in enumerate(names)
    ]


def sweeps(checked: Sequence[Checked]) -> dict[Slot, Sweep]:
    return {
        (index, name): value
        for index, item in enumerate(checked)
        for name, value in sorted(item.values.items())
        if isinstance(value, Sweep)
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
    prefix = prefixes([item.declaration.type for item in checked])
    names = [name for _, name in swept]
    labels = {
        (index, name): _labels(name if names.count(name) == 1 else prefix[index] + name, sweep)
        for (index, name), sweep in swept.items()
    }
    for picks in itertools.product(*(range(len(sweep.values)) for sweep in swept.values())):
        chosen = dict(zip(swept, picks, strict=True))
        values: list[dict[str, Any]] = [{} for _ in checked]
        for (index, name), pick in chosen.items():
            values[index][name] = swept[index, name].values[pick]
        resolved = [item.resolve(own) for item, own in zip(checked, values, strict=True)]
        parts = {slot: labels[slot][pick] for slot, pick in chosen.items()}
        level = Perturbation(**resolved[0]).values[axis] if axis else None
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
    if len(checked) != 1:
        return None
    values, own = checked[0].values, checked[0].effect.level
    if isinstance(values["probability"], Sweep):
        return "probability"
    has_rate = "probability" in checked[0].declaration.model_fields_set
    return "probability" if has_rate and not isinstance(values.get(own or ""), Sweep) else own


def _labels(name: str, sweep: Sweep) -> list[str]:
    exact = [value if isinstance(value, str) else canonical_json(value) for value in sweep.values]
    short = [
        f"{value:g}" if isinstance(value, float) else text
        for value, text in zip(sweep.values, exact, strict=True)
    ]
    return [f"{name}={text}" for text in (short if len(set(short)) == len(short) else exact)]


def _factors(
    resolved: list[dict[str, Any]], values: list[dict[str, Any]], prefixes: list[str]
) -> dict[str, Any]:
    return {
        prefix + factor: component
        for perturbation, own, prefix in zip(resolved, values, prefixes, strict=True)
        for name, value in own.items()
        for factor, component in (
            Perturbation(**perturbation).arguments[name].components(name, value).items()
        )
    }
