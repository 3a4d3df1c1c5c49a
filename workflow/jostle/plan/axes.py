"""A hunt's axes: the perturbations that it may try, each with a ladder of levels."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from jostle.effects.arguments import Argument, Number
from jostle.effects.effect import ACTION, ActionTransform, ObservationTransform, PictureTransform
from jostle.effects.history import Hold
from jostle.effects.words import listed
from jostle.episode.perturbation import Perturbation
from jostle.errors import JostleError
from jostle.scenes.scene import PICTURE_PREFIX
from jostle.scenes.wordings import INSTRUCTION
from jostle.study.ladder import ladder
from jostle.study.perturbations import Checked

RUNGS = 10
"""The most rungs of an axis, beyond its mild end."""


@dataclass(frozen=True)
class HuntAxis:
    """One thing that a hunt can do to a scene, more or less harshly."""

    name: str
    ladder: tuple[Perturbation, ...]
    """From the mildest rung that does something to the harsh end. On or off has one rung."""
    parts: tuple[str, ...] = ()
    """The axes that this one splits into, if it acts on a group of targets such as two fingers."""
    rivals: tuple[str, ...] = ()
    """The axes that can't be applied with it. It is among the rivals of each of them."""


@dataclass(frozen=True)
class LeftOut:
    """An axis that a hunt can't try on a scene."""

    name: str
    reason: str


@dataclass(frozen=True)
class Axes:
    """What a hunt can try on one task, in the order in which a trial lists it, and what not."""

    axes: tuple[HuntAxis, ...]
    left_out: tuple[LeftOut, ...] = ()


def declared_axes(checked: Sequence[Checked]) -> Axes:
    """An axis for each of a set's perturbations: along its `search`, or else on or off."""
    axes: dict[str, HuntAxis] = {}
    for each in checked:
        name = plain = " ".join(filter(None, [each.fixed.type, listed(each.fixed.target)]))
        repeats = 1
        while name in axes:
            repeats += 1
            name = f"{plain} #{repeats}"
        own = stream_of(name) if each.fixed.stream is None else each.fixed.stream
        rungs = (replace(each.resolve(swept), stream=own) for swept in _searched(each))
        axes[name] = HuntAxis(name, tuple(rungs))
    return Axes(with_rivals(axes.values(), _clash))


def _searched(checked: Checked) -> list[dict[str, Any]]:
    """The searched argument's value on each rung."""
    fixed, sweeps = checked.fixed, checked.sweeps
    if not sweeps:
        return [{}]
    (key, sweep), *others = sweeps.items()
    if others or not sweep.search_episodes:
        raise JostleError(
            f"in a hunt, {fixed.type} can have one `search`, as in {{search: [mild, harsh]}}, and "
            "no `sweep`. Fix or draw its other values, or list it twice."
        )
    idle = 0 if key == "probability" else fixed.effect.identity.get(key)
    found = levels(sweep.values[0], sweep.values[-1], fixed.arguments[key])
    return [{key: level} for level in found if level != idle]


def _clash(one: HuntAxis, other: HuntAxis) -> bool:
    """Whether two declared axes set the same thing, or one leaves the other nothing to change."""
    a, b = one.ladder[-1], other.ladder[-1]
    if a.type == b.type:
        return share_a_target(a, b) and (a.at_step, a.when) == (b.at_step, b.when)
    erases = any(issubclass(each.effect, Hold) and each.probability == 1 for each in (a, b))
    return erases and not _passing(a).isdisjoint(_passing(b))


def _passing(perturbation: Perturbation) -> set[str]:
    """The fields or the action that a transform changes. Pictures count as one."""
    effect = perturbation.effect
    if issubclass(effect, ActionTransform):
        return {ACTION}
    if not issubclass(effect, ObservationTransform):
        return set()
    usual = PICTURE_PREFIX if issubclass(effect, PictureTransform) else INSTRUCTION
    fields = perturbation.target or [usual]
    return {PICTURE_PREFIX if name.startswith(PICTURE_PREFIX) else name for name in fields}


def share_a_target(one: Perturbation, other: Perturbation) -> bool:
    """Whether two perturbations of one effect may act on the same thing."""
    return not (one.target and other.target and set(one.target).isdisjoint(other.target))


def levels(mild: Any, harsh: Any, argument: Argument) -> list[Any]:
    """The levels from a mild end to a harsh one, both included. The ends may be lists."""
    if isinstance(harsh, list):
        columns = [
            ladder(low, high, rungs=RUNGS + 1) if low != high else [low] * (RUNGS + 1)
            for low, high in zip(mild, harsh, strict=True)
        ]
        return [argument.convert(list(row)) for row in zip(*columns, strict=True)]
    whole = isinstance(argument, Number) and argument.whole
    if whole and harsh - mild > RUNGS:  # Closer at the mild end, where one step may be the edge.
        spare = harsh - mild - RUNGS
        return [int(mild) + n + round(spare * (n / RUNGS) ** 3) for n in range(RUNGS + 1)]
    return [argument.convert(level) for level in ladder(mild, harsh, whole, RUNGS + 1)]


def stream_of(name: str) -> int:
    """The random stream of an axis. Leaving out another axis doesn't change it."""
    return zlib.crc32(name.encode())


def with_rivals(
    axes: Iterable[HuntAxis], clash: Callable[[HuntAxis, HuntAxis], bool]
) -> tuple[HuntAxis, ...]:
    axes = list(axes)
    return tuple(
        replace(axis, rivals=tuple(o.name for o in axes if o is not axis and clash(axis, o)))
        for axis in axes
    )
