"""Checking a declared perturbation: against its effect, and then against a scene."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from jostle.effects.action._waiting import Waiting, idle_faults, idle_warnings
from jostle.effects.arguments import REQUIRED, TIMING
from jostle.effects.effect import Effect, Transform
from jostle.effects.registry import bundled_effects, find_effect
from jostle.episode.chance import extremes, is_draw
from jostle.episode.perturbation import Perturbation
from jostle.errors import JostleError, options
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.optics import Cameras
from jostle.scenes.scene import UNREACHED
from jostle.study.forms import Sweep, read_form
from jostle.study.scenarios import Declaration
from jostle.study.yaml_file import Keys

MOST_COMBINATIONS_CHECKED = 1000
PHYSICS = " Physical effects need MuJoCo, dm_control, or a backend on SAPIEN such as `maniskill`."
HOW_TO_OFFER = {
    "Cameras": " If it is on MuJoCo or SAPIEN, give the scene `cameras`.",
    "Actuators": PHYSICS,
    "Bodies": PHYSICS,
}


@dataclass(frozen=True)
class Checked:
    """A declaration whose values have been read. It gives a perturbation for each condition."""

    fixed: Perturbation
    """The keys that all its conditions share. Swept and faulty arguments are absent."""
    sweeps: dict[str, Sweep]
    has_rate: bool
    """Whether the declaration gives a `probability`, even one of 1."""
    faults: list[tuple[Keys, str]] = field(default_factory=list)
    """Each fault's keys within the declaration, and its message."""

    @property
    def latest_start(self) -> int:
        return int(max(self._possible("at_step")))

    @property
    def may_wait(self) -> bool:
        """Whether the robot can get the idle action, because none of the policy's has arrived."""
        effect = self.fixed.effect
        if not issubclass(effect, Waiting) or not any(self._possible("probability")):
            return False
        start = min(self._possible("at_step"))  # 0 for an event, which may hold from the start.
        return any(effect.waits(start, args) for args in self.possible_args())

    def possible_args(self) -> Iterator[dict[str, Any]]:
        """The combinations of arguments that a check must hold for. Empty if one is missing."""
        names = list(self.fixed.effect.arguments)
        rows = itertools.product(*map(self._possible, names))
        for row in itertools.islice(rows, MOST_COMBINATIONS_CHECKED):
            yield dict(zip(names, row, strict=True))

    def _possible(self, name: str) -> list[Any]:
        if name in self.sweeps:
            return self.sweeps[name].values
        return extremes(self.fixed.values[name]) if name in self.fixed.values else []

    def resolve(self, swept: Mapping[str, Any] = {}, place: int | None = None) -> Perturbation:
        """The perturbation for one value of each sweep, in the one spelling that ids use."""
        fixed, values = self.fixed, {**self.fixed.values, **swept}
        start, until, length = values["at_step"], fixed.until_step, fixed.for_steps
        if length and not fixed.when and not is_draw(start):
            until, length = start + length, None
        return replace(
            fixed,
            args={
                name: values[name]
                for name, argument in fixed.effect.arguments.items()
                if name in values and values[name] != argument.default
            },
            at_step=start,
            until_step=until,
            for_steps=length,
            probability=values["probability"],
            stream=None if fixed.stream == place else fixed.stream,
        )


def check(declaration: Declaration) -> Checked:
    """Find every fault that needs no scene. Raises only if there is no such effect."""
    effect = find_effect(declaration.type)
    values: dict[str, Any] = {}
    faults: list[tuple[Keys, str]] = []
    given: dict[Keys, Any] = {("args", name): value for name, value in declaration.args.items()}
    given |= {(name,): getattr(declaration, name) for name in TIMING}
    for keys, value in given.items():
        name, known = str(keys[-1]), effect.arguments if len(keys) > 1 else TIMING
        try:
            if name not in known:
                beside = name in Declaration.model_fields
                hint = "It goes beside `args`." if beside else options(name, known)
                raise JostleError(f"isn't an argument of {declaration.type}. {hint}")
            values[name] = read_form(value, known[name])
        except JostleError as error:
            faults.append((keys, f"`{name}` {error}"))
    for name, argument in effect.arguments.items():
        if argument.default is REQUIRED and name not in declaration.args:
            fault = f"{declaration.type} needs the argument `{name}`: {argument.expected}."
            faults.append((("args",), fault))
    sweeps = {name: values.pop(name) for name in sorted(values) if isinstance(values[name], Sweep)}
    timing = {name: values.pop(name) for name in TIMING if name in values}
    fixed = Perturbation(
        declaration.type,
        sorted({effect.spell_target(name) for name in declaration.target}),
        values,
        when=declaration.when,
        until_step=declaration.until_step,
        for_steps=declaration.for_steps,
        stream=declaration.stream,
        **timing,
    )
    checked = Checked(fixed, sweeps, "probability" in declaration.model_fields_set, faults)
    faults += [*_target_faults(declaration, effect), *_timing_faults(declaration, checked)]
    return checked


def _target_faults(declaration: Declaration, effect: type[Effect]) -> Iterator[tuple[Keys, str]]:
    if declaration.target and not effect.target_kinds:
        yield ("target",), f"{declaration.type} takes no `target`."
    elif effect.target_kinds and effect.target_required and not declaration.target:
        kinds = " or ".join(effect.target_kinds)
        yield (), f"{declaration.type} needs a `target`: which {kinds}? `jostle probe` lists them."


def _timing_faults(declared: Declaration, checked: Checked) -> Iterator[tuple[Keys, str]]:
    effect = checked.fixed.effect
    if declared.when and declared.at_step != 0:
        yield ("when",), "give `when` or `at_step`, not both."
    if declared.until_step is not None:
        if declared.when or declared.for_steps:
            other = "when" if declared.when else "for_steps"
            yield ("until_step",), f"`until_step` doesn't go with `{other}`. Use `for_steps` alone."
        elif declared.until_step <= checked.latest_start:
            fault = f"it ends at step {declared.until_step}, which isn't after its start"
            yield ("until_step",), f"{fault} at step {checked.latest_start}."
    if checked.has_rate and not issubclass(effect, Transform):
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


def scene_faults(checked: Checked, task: str, offered: Capabilities) -> Iterator[tuple[str, str]]:
    """What a task lacks for a perturbation: the key at fault, or "", and the message."""
    effect, name, event = checked.fixed.effect, checked.fixed.type, checked.fixed.when
    if lacking := [part.__name__ for part in effect.needs if part.__name__ not in offered.parts]:
        hint = next((hint for part, hint in HOW_TO_OFFER.items() if part in lacking), "")
        yield "type", f"{name} acts on {lacking[0].lower()}, which '{task}' doesn't offer.{hint}"
        return
    if event and event not in offered.offers["event"]:
        yield "when", f"'{task}' has no event '{event}'. {options(event, offered.offers['event'])}"
    if checked.latest_start >= offered.max_steps:
        yield (
            "at_step",
            f"it starts at step {checked.latest_start}, and '{task}' stops after step "
            f"{offered.max_steps - 1}. Start earlier, or raise `max_steps`.",
        )
    if checked.may_wait:
        yield from (("", f"{name}: {fault}") for fault in idle_faults(offered))
    known = _targets(effect, offered)
    targets = [effect.find_target(target, known) for target in checked.fixed.target]
    for target in targets if effect.target_kinds else ():
        if target not in known:
            kinds = " or ".join(effect.target_kinds)
            yield "target", f"'{task}' has no {kinds} '{target}'. {options(target, known)}"
    for args in checked.possible_args():
        yield from (("", f"{name}: {fault}") for fault in effect.check_scene(offered, args))
        for target in filter(known.__contains__, targets):
            for fault in effect.check_target(target, known[target], args):
                yield "target", f"{name}: {fault}"


def scene_warnings(checked: Checked, offered: Capabilities) -> Iterator[str]:
    """What a task allows for a perturbation, although it may not be what the user means."""
    effect, known = checked.fixed.effect, _targets(checked.fixed.effect, offered)
    found = list(idle_warnings(offered)) if checked.may_wait else []
    if Cameras in effect.needs and (fields := offered.details.get(UNREACHED)):
        found.append(f"it shows in `cameras` alone, and not in the environment's own {fields}.")
    targets = [effect.find_target(target, known) for target in checked.fixed.target]
    for args in checked.possible_args():
        for target in filter(known.__contains__, targets):
            found += effect.warn_of_target(target, known[target], args)
    return (f"{checked.fixed.type}: {warning}" for warning in dict.fromkeys(found))


def _targets(effect: type[Effect], offered: Capabilities) -> dict[str, dict[str, Any]]:
    """The traits of each target that an effect can name in a scene."""
    return {
        target: traits
        for kind in reversed(effect.target_kinds)
        for target, traits in offered.offers.get(kind, {}).items()
    }
