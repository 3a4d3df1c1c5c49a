"""Checking a declared perturbation against its effect, and spelling it the one way."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from jostle.effects.arguments import REQUIRED, TIMING
from jostle.effects.effect import Effect, Transform
from jostle.effects.registry import bundled_effects, find_effect
from jostle.episode.chance import extremes, is_draw
from jostle.errors import JostleError, options
from jostle.study.forms import Sweep, read_form
from jostle.study.scenarios import Declaration
from jostle.study.yaml_file import Keys

MOST_COMBINATIONS_CHECKED = 1000


@dataclass(frozen=True)
class Checked:
    declaration: Declaration
    effect: type[Effect]
    values: dict[str, Any]
    """For each argument and timing key that is given and valid: a value, a draw or a Sweep."""
    faults: list[tuple[Keys, str]]

    @property
    def targets(self) -> list[str]:
        return sorted({self.effect.spell_target(name) for name in self.declaration.target})

    @property
    def latest_start(self) -> int:
        return int(max(_possible(self.values.get("at_step", 0))))

    def possible_args(self) -> Iterator[dict[str, Any]]:
        """The combinations that a check must hold for. None if an argument is at fault."""
        defaults = {name: argument.default for name, argument in self.effect.arguments.items()}
        args = {name: self.values.get(name, default) for name, default in defaults.items()}
        if all(value is not REQUIRED for value in args.values()):
            rows = itertools.product(*map(_possible, args.values()))
            for row in itertools.islice(rows, MOST_COMBINATIONS_CHECKED):
                yield dict(zip(args, row, strict=True))

    def resolve(self, swept: dict[str, Any]) -> dict[str, Any]:
        """As a scenario stores it, for one value of each sweep. Defaults are left out."""
        values, declared = self.values | swept, self.declaration
        start, until, length = values["at_step"], declared.until_step, declared.for_steps
        if length and not declared.when and not is_draw(start):
            until, length = start + length, None
        resolved = {
            "type": declared.type,
            "target": self.targets,
            "args": {
                name: values[name]
                for name, argument in self.effect.arguments.items()
                if name in values and values[name] != argument.default
            },
            "at_step": start,
            "when": declared.when,
            "until_step": until,
            "for_steps": length,
        }
        rate = {} if values["probability"] == 1 else {"probability": values["probability"]}
        return {key: value for key, value in resolved.items() if value} | rate


def _possible(value: Any) -> list[Any]:
    return value.values if isinstance(value, Sweep) else extremes(value)


def check(declaration: Declaration) -> Checked:
    """Raises only if there is no such effect."""
    effect = find_effect(declaration.type)
    checked = Checked(declaration, effect, {}, [])
    given: dict[Keys, Any] = {("args", name): value for name, value in declaration.args.items()}
    given |= {(name,): getattr(declaration, name) for name in TIMING}
    for keys, value in given.items():
        name, known = str(keys[-1]), effect.arguments if len(keys) > 1 else TIMING
        try:
            if name not in known:
                hint = "It goes beside `args`." if name in TIMING else options(name, known)
                raise JostleError(f"isn't an argument of {declaration.type}. {hint}")
            checked.values[name] = read_form(value, known[name])
        except JostleError as error:
            checked.faults.append((keys, f"`{name}` {error}"))
    for name, argument in effect.arguments.items():
        if argument.default is REQUIRED and name not in declaration.args:
            fault = f"{declaration.type} needs the argument `{name}`: {argument.expected}."
            checked.faults.append((("args",), fault))
    checked.faults.extend([*_target_faults(declaration, effect), *_timing_faults(checked)])
    return checked


def _target_faults(declaration: Declaration, effect: type[Effect]) -> Iterator[tuple[Keys, str]]:
    if declaration.target and not effect.target_kinds:
        yield ("target",), f"{declaration.type} takes no `target`."
    elif effect.target_kinds and effect.target_required and not declaration.target:
        kinds = " or ".join(effect.target_kinds)
        yield (), f"{declaration.type} needs a `target`: which {kinds}? `jostle probe` lists them."


def _timing_faults(checked: Checked) -> Iterator[tuple[Keys, str]]:
    declared, effect = checked.declaration, checked.effect
    if declared.when and declared.at_step != 0:
        yield ("when",), "give `when` or `at_step`, not both."
    if declared.until_step is not None:
        if declared.when or declared.for_steps:
            other = "when" if declared.when else "for_steps"
            yield ("until_step",), f"`until_step` doesn't go with `{other}`. Use `for_steps` alone."
        elif declared.until_step <= checked.latest_start:
            fault = f"it ends at step {declared.until_step}, which isn't after its start"
            yield ("until_step",), f"{fault} at step {checked.latest_start}."
    if "probability" in declared.model_fields_set and not issubclass(effect, Transform):
        able = [name for name, other in bundled_effects().items() if issubclass(other, Transform)]
        yield (
            ("probability",),
            f"{declared.type} changes the world and stays, so it takes no `probability`. "
            f"These do: {', '.join(sorted(able))}.",
        )
    if declared.until_step is not None or declared.for_steps:
        key = "for_steps" if declared.for_steps else "until_step"
        if why := next(filter(None, map(effect.why_endless, checked.possible_args())), None):
            able = [name for name, other in bundled_effects().items() if not other.why_endless({})]
            yield (
                (key,),
                f"{declared.type} can't end: {why}. Remove `{key}`. These can end: "
                f"{', '.join(sorted(able))}.",
            )
