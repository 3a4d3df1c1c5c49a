"""A hunt's axes and their ranges, in the words of `jostle plan`."""

from collections.abc import Iterator

from jostle.analysis.phrases import listed
from jostle.effects.words import amount
from jostle.errors import counted
from jostle.plan.axes import Axes, HuntAxis
from jostle.plan.plan import PlannedHunt


def describe_hunts(hunts: list[PlannedHunt], scene: str, policies: list[str]) -> Iterator[str]:
    """The lines about one set. Tasks that have the same axes are listed together."""
    options = hunts[0].options
    hunted = ", ".join(name for name in policies if name != options.against)
    against = f" against {options.against}" if options.against else ""
    yield (
        f"Set '{hunts[0].set}': a hunt of up to {counted(options.episodes, 'episode')} for each "
        f"task of scene '{scene}', for {hunted}{against}"
    )
    tasks: dict[tuple[str, ...], list[str]] = {}
    for hunt in hunts:
        lines = _lines(hunt.axes) if hunt.axes else ["They aren't known until it is probed."]
        tasks.setdefault(tuple(lines), []).append(hunt.task)
    for text, names in tasks.items():
        yield f"  Axes on {listed(names)}:"
        yield from (f"    {line}" for line in text)


def _lines(found: Axes) -> Iterator[str]:
    parts = {name for axis in found.axes for name in axis.parts}
    for axis in (axis for axis in found.axes if axis.name not in parts):
        apart = f" ({len(axis.parts)} targets, together and apart)" if axis.parts else ""
        yield f"{axis.name}{apart}: {_range(axis)}"
    yield from (f"left out, {each.name}: {each.reason}" for each in found.left_out)


def _range(axis: HuntAxis) -> str:
    mild, harsh = axis.ladder[0].values, axis.ladder[-1].values
    varied = [name for name in harsh if mild[name] != harsh[name]]
    ranges = (f"{name} from {amount(mild[name])} to {amount(harsh[name])}" for name in varied)
    return ", ".join(ranges) or f"{axis.ladder[0].in_words()}, or not"
