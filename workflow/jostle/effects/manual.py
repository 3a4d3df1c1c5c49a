"""An effect's description, built from its declarations, for `jostle effects` and the docs."""

import json
from typing import NamedTuple

from jostle.effects.arguments import REQUIRED, Argument
from jostle.effects.effect import Effect, Transform
from jostle.effects.ranges import Range
from jostle.effects.words import amount


class Entry(NamedTuple):
    summary: str
    facts: str
    arguments: dict[str, str]
    ranges: list[str]
    """What a hunt tries."""


def describe_effect(effect: type[Effect]) -> Entry:
    kinds = " or ".join(effect.target_kinds)
    facts = [
        f"Target: {kinds or 'none'}{'' if effect.target_required or not kinds else ', optional'}.",
        f"Level: {effect.level or 'none'}.",
        "Can't end." if effect.why_endless({}) else "Can end.",
    ]
    if issubclass(effect, Transform):
        facts.append("Takes a probability.")
    if effect.needs:
        facts.append(f"Needs the scene's {', '.join(p.__name__ for p in effect.needs)}.")
    arguments = {name: _describe(argument) for name, argument in effect.arguments.items()}
    ranges = [_describe_range(effect, each) for each in effect.ranges]
    return Entry(" ".join((effect.__doc__ or "").split()), " ".join(facts), arguments, ranges)


def _describe_range(effect: type[Effect], declared: Range) -> str:
    words = [f"`{key}: {json.dumps(value)}`" for key, value in declared.args.items()]
    if declared.harsh is not None:
        key, mild = declared.start(effect.level, effect.identity)
        template = declared.unit.words if declared.unit else "{}"
        harsh = template.replace("{:%}", amount(declared.harsh, "%"))
        words.insert(
            0, f"`{key}` from {amount(mild)} to {harsh.replace('{}', amount(declared.harsh))}"
        )
    text = " with ".join(words) or "its defaults, on or off"
    text += f", on {targets.words}" if (targets := effect.targets_of(declared)) else ""
    return text + (f", after {declared.after:g} s" if declared.after else "")


def _describe(argument: Argument) -> str:
    if argument.default is REQUIRED:
        default = "required"
    else:
        default = (
            "optional" if argument.default is None else f"default {json.dumps(argument.default)}"
        )
    return f"{argument.doc} ({argument.expected}; {default})".strip()
