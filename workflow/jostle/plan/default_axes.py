"""The axes of a hunt that declares none: each effect's ranges, on the targets that a task has."""

import builtins
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from jostle.effects.effect import Effect
from jostle.effects.ranges import Range, steps_in
from jostle.effects.registry import bundled_modules, find_effect
from jostle.effects.words import listed
from jostle.episode.perturbation import Perturbation
from jostle.errors import JostleError, options
from jostle.plan.axes import Axes, HuntAxis, LeftOut, levels, share_a_target, stream_of, with_rivals
from jostle.scenes.capabilities import Capabilities
from jostle.scenes.scene import PICTURE_PREFIX
from jostle.study.perturbations import Checked, check, scene_faults
from jostle.study.scenarios import Declaration

BUNDLED = "bundled"
"""The group of all effects but a user's own."""
FIRST = ("joint_noise", "target_pose", "distractors")
"""These look for free room, so each must see what those before it have moved."""
LATEST_START = 0.25
"""How far into the longest episode an axis may start. One that never fires says nothing."""


def default_axes(
    offered: Capabilities, task: str, only: Sequence[str] = (), skip: Sequence[str] = ()
) -> Axes:
    """`only` and `skip` name effects, groups or targets. A user's effect is tried if in `only`."""
    types = [*FIRST, *(name for name in bundled_modules() if name not in FIRST)]
    types += sorted({name for name in only if ":" in name})
    known = {name for each in types for name in _effect_names(each)}
    for kind in {kind for each in types for kind in find_effect(each).target_kinds}:
        known |= {name for each in offered.offers.get(kind, {}) for name in _target_names(each)}
    for key, names in (("only", only), ("skip", skip)):
        for name in (name for name in names if name not in known):
            raise JostleError(
                f"`{key}` names '{name}', which is no effect, group of effects or target of "
                f"'{task}'. {options(name, known)}"
            )
    found = [
        each
        for name in types
        for each in _Finder(name, offered, task, set(only), set(skip)).everything()
    ]
    ranges = {each[0].name: each[1] for each in found if not isinstance(each, LeftOut)}

    def clash(one: HuntAxis, other: HuntAxis) -> bool:
        a, b, exclusive = one.ladder[0], other.ladder[0], ranges[one.name].exclusive
        if exclusive and exclusive == ranges[other.name].exclusive:
            return True
        return a.type == b.type and share_a_target(a, b)

    axes = [each[0] for each in found if not isinstance(each, LeftOut)]
    left_out = dict.fromkeys(each for each in found if isinstance(each, LeftOut))
    return Axes(with_rivals(axes, clash), tuple(left_out))


def _effect_names(name: str) -> set[str]:
    module = bundled_modules().get(name)
    return {name, module.split(".")[-2], BUNDLED} if module else {name}


def _target_names(target: str) -> set[str]:
    """A camera's name also stands for its picture."""
    return {target, target.removeprefix(PICTURE_PREFIX)}


Found = LeftOut | tuple[HuntAxis, Range]


@dataclass(frozen=True)
class _Finder:
    """Finds the axes of one effect."""

    type: str
    offered: Capabilities
    task: str
    only: set[str]
    skip: set[str]

    @property
    def effect(self) -> builtins.type[Effect]:
        return find_effect(self.type)

    def everything(self) -> Iterator[Found]:
        groups = [
            (declared, label, wanted)
            for declared in self.effect.ranges
            for label, targets in self._groups(declared).items()
            if (wanted := list(filter(self._wants, targets)))
        ]
        unfit = next(scene_faults(self._checked(Range(), "", {}), self.task, self.offered), None)
        if groups and unfit and unfit[0] == "type":
            yield LeftOut(self.type, unfit[1].replace(self.type, "it", 1))
        elif groups:
            for declared, label, targets in groups:
                yield from self._group(declared, label, targets)
        elif not self.effect.ranges:
            if self.type in self.only:
                yield LeftOut(self.type, "it declares no range. List it under `perturbations`.")
        elif self._wants("") and not any(map(self._groups, self.effect.ranges)):
            wanted = [
                each.words for each in map(self.effect.targets_of, self.effect.ranges) if each
            ]
            lacking = listed(list(dict.fromkeys(wanted)))
            yield LeftOut(self.type, f"it acts on {lacking}, and '{self.task}' has none.")

    def _wants(self, target: str) -> bool:
        names = _effect_names(self.type) | _target_names(target)
        return names.isdisjoint(self.skip) and not (self.only and names.isdisjoint(self.only))

    def _groups(self, declared: Range) -> dict[str, list[str]]:
        """The groups of targets by name. "" stands for no target."""
        targets = self.effect.targets_of(declared)
        return targets.groups(self.offered) if targets else {"": [""]}

    def _group(self, declared: Range, label: str, targets: list[str]) -> Iterator[Found]:
        """An axis for the targets together, and one for each of them."""
        ladders, faults = {}, {}
        for target in targets:
            try:
                ladders[target] = self._ladder(declared, target)
            except JostleError as error:
                faults[target] = str(error)
        if len(faults) > 1 and not ladders:
            faults = {label: faults[targets[0]]}
        yield from (LeftOut(self._name(declared, name), why) for name, why in faults.items())
        parts = [self._axis(declared, target, ladders[target]) for target in ladders]
        shared = [
            rung
            for rung in (_on(rung, []) for rung in next(iter(ladders.values()), []))
            if all(_on(rung, [target]) in ladder for target, ladder in ladders.items())
        ]
        if len(parts) > 1 and shared:
            whole = self._axis(declared, label, [_on(rung, list(ladders)) for rung in shared])
            yield replace(whole, parts=tuple(part.name for part in parts)), declared
        yield from ((part, declared) for part in parts)

    def _name(self, declared: Range, label: str) -> str:
        return " ".join(filter(None, [self.type, label and f"on {label}", declared.name]))

    def _axis(self, declared: Range, label: str, rungs: list[Perturbation]) -> HuntAxis:
        name = self._name(declared, label)
        return HuntAxis(name, tuple(replace(rung, stream=stream_of(name)) for rung in rungs))

    def _ladder(self, declared: Range, target: str) -> list[Perturbation]:
        """The rungs that the task accepts and that change it. It raises if the harsh end isn't."""
        kinds = self.effect.targets_of(declared)
        traits = self.offered.offers[kinds.kind][target] if kinds else {}
        rungs = [self._checked(declared, target, each) for each in self._levels(declared, traits)]
        reasons = [self._why_not(rung, target, traits) for rung in rungs]
        if reasons[-1]:
            raise JostleError(reasons[-1])
        return [rung.resolve() for rung, why in zip(rungs, reasons, strict=True) if not why]

    def _levels(self, declared: Range, traits: dict[str, Any]) -> list[dict[str, Any]]:
        if declared.harsh is None:
            return [{}]
        key, mild = declared.start(self.effect.level, self.effect.identity)
        harsh = declared.end(self.offered, traits)
        found = levels(mild, harsh, Perturbation(self.type).arguments[key])[1:]
        if not found:
            raise JostleError("its range is empty on this scene.")
        return [{key: level} for level in found]

    def _checked(self, declared: Range, target: str, level: dict[str, Any]) -> Checked:
        args = declared.args | level
        timing = {"probability": args.pop("probability")} if "probability" in args else {}
        if declared.after:
            latest = int(LATEST_START * self.offered.max_steps)
            timing["at_step"] = min(steps_in(declared.after, self.offered), latest)
        targets = [target] if target else []
        return check(Declaration(type=self.type, target=targets, args=args, **timing))

    def _why_not(self, rung: Checked, target: str, traits: dict[str, Any]) -> str | None:
        for _, fault in rung.faults or scene_faults(rung, self.task, self.offered):
            return fault.removeprefix(f"{self.type}: ")
        args = next(rung.possible_args())
        warnings = self.effect.warn_of_target(target, traits, args) if target else iter(())
        return next(warnings, None) or self.effect.why_idle(self.offered, args)


def _on(perturbation: Perturbation, targets: list[str]) -> Perturbation:
    return replace(perturbation, target=targets)
