"""An effect's description, built from its declarations, for `jostle effects` and the docs."""

import json
from typing import NamedTuple

from jostle.effects.arguments import REQUIRED, Argument
from jostle.effects.effect import Effect, Transform


class Entry(NamedTuple):
    summary: str
    facts: str
    arguments: dict[str, str]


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
    return Entry(" ".join((effect.__doc__ or "").split()), " ".join(facts), arguments)


def _describe(argument: Argument) -> str:
    if argument.default is REQUIRED:
        default = "required"
    else:
        default = (
            "optional" if argument.default is None else f"default {json.dumps(argument.default)}"
        )
    return f"{argument.doc} ({argument.expected}; {default})".strip()
