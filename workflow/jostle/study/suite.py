"""The branches of RoboTwin 2.0-Plus, as ordinary perturbations for each seed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from jostle.effects.arguments import Number
from jostle.effects.visual import NO_TINT, tint_between
from jostle.errors import JostleError, options

SUITE = "robotwin-plus"
SUITE_SEEDS = 50
CLEAN_BRANCH = "demo_clean"
LANGUAGE_BRANCH = "demo_language_plus"

Declared = dict[str, Any]
"""A perturbation as it would stand in scenarios.yaml."""


@dataclass(frozen=True)
class OneOf:
    """Lists of perturbations, of which an episode gets one: by their rates, or else in turn."""

    options: Sequence[Sequence[Declared]]
    rates: Sequence[float] | None = None

    def pick(self, position: int, rng: np.random.Generator) -> Sequence[Declared]:
        if self.rates is None:
            return self.options[position % len(self.options)]
        return self.options[rng.choice(len(self.options), p=self.rates)]

    @property
    def possible(self) -> list[Declared]:
        rates = self.rates or [1] * len(self.options)
        return [p for option, rate in zip(self.options, rates, strict=True) if rate for p in option]


@dataclass(frozen=True)
class Branch:
    """One condition of a suite, whose perturbations are picked anew for each episode."""

    name: str
    choices: Sequence[OneOf]

    def perturbations(self, position: int, rng: np.random.Generator) -> list[Declared]:
        """The perturbations of the episode at this place among its task's scenarios and seeds."""
        picked = [each for choice in self.choices for each in choice.pick(position, rng)]
        # Numbering the sentences keeps a task's episodes from repeating one.
        return [
            each | {"args": {"index": position}} if each["type"] in WORDINGS.values() else each
            for each in picked
        ]

    @property
    def possible(self) -> list[Declared]:
        return [each for choice in self.choices for each in choice.possible]


def effect(name: str, **args: Any) -> Declared:
    return {"type": name, "args": args} if args else {"type": name}


def always(*perturbations: Declared) -> OneOf:
    return OneOf([perturbations])


def at_rate(rate: float, *perturbations: Declared) -> OneOf:
    return OneOf([perturbations, []], [rate, 1 - rate])


NOISES = {
    "motion": ("motion_blur", "severity", 0, 1),
    "gaussian": ("gaussian_blur", "sigma", 1, 10),
    "zoom": ("zoom_blur", "severity", 0, 1),
    "fog": ("fog", "alpha", 0.3, 1.5),
    "glass": ("glass_blur", "severity", 0, 1),
}
"""RoboTwin's name → the effect, its level, and that level's mild and harsh ends."""

WORDINGS = {"r1": "distract_instruction", "r2": "reword_instruction", "r3": "goal_instruction"}
ANY_WORDING = OneOf([[effect(name)] for name in WORDINGS.values()], [0.3, 0.5, 0.2])


def lighting(severity: float | None = None) -> list[OneOf]:
    color, specular = effect("light_color"), effect("specular")
    if severity is not None:
        color = effect("light_color", tint=_tint(severity, 0, 3.5))
        specular = effect("specular", strength=_between(0.3, 6, severity))
    return [
        always(color),
        at_rate(0.5, effect("light_direction"), effect("shadows")),
        at_rate(0.5, specular),
    ]


def _between(mild: float, harsh: float, severity: float) -> float:
    return round(mild + severity * (harsh - mild), 12)


def _tint(severity: float, low: float, high: float) -> Any:
    """A tint whose range grows from none at all to the protocol's."""
    ends = _between(1, low, severity), _between(1, high, severity)
    return tint_between(*ends) if severity else NO_TINT


def noise(kind: str, severities: Sequence[float] = (0, 1)) -> Declared:
    """One kind of picture noise, at a level that is drawn between two severities."""
    name, level, mild, harsh = NOISES[kind]
    if tuple(severities) == (0, 1):
        return effect(name)
    low, high = (_between(mild, harsh, severity) for severity in severities)
    return effect(name, **{level: low if low == high else {"uniform": [low, high]}})


def _noises(severity: float | None) -> list[OneOf]:
    severities = (0, 1) if severity is None else (severity, severity)
    return [OneOf([[noise(kind, severities)] for kind in NOISES])]


def _camera(severity: float | None) -> list[OneOf]:
    if severity is None:
        return [always(effect("camera_distance"), effect("camera_rotation"))]
    nearer = effect("camera_distance", factor=_between(1, 0.85, severity))
    return [always(nearer, effect("camera_rotation", degrees=_between(0, 5, severity)))]


def _robot(severity: float | None) -> list[OneOf]:
    if severity is None:
        return [always(effect("joint_noise"))]
    std, rate = _between(0, 0.1, severity), _between(0, 0.25, severity)
    return [always(effect("joint_noise", std=std, gripper_rate=rate))]


def _background(severity: float | None) -> list[OneOf]:
    if severity is None:
        return [always(effect("scene_theme"), effect("table_surface"))]
    tint, metallic = _tint(severity, 0.4, 1.8), _between(0, 0.8, severity)
    theme = effect("scene_theme", wall_tint=tint, floor_tint=tint)
    return [always(theme, effect("table_surface", tint=tint, metallic=metallic))]


def _layout(severity: float | None) -> list[OneOf]:
    # The objects move first, so that the distractors keep clear of where they end up.
    if severity is None:
        return [always(effect("target_pose"), effect("distractors"))]
    std, degrees = _between(0, 0.02, severity), _between(0, 15, severity)
    clutter = effect("distractors", count=round(_between(3, 15, severity)))
    return [always(effect("target_pose", std=std, degrees=degrees), clutter)]


CHOICES: dict[str, Callable[[float | None], list[OneOf]]] = {
    "demo_vision_noise": _noises,
    "demo_light": lighting,
    "demo_camera": _camera,
    "demo_robot_state": _robot,
    "demo_background_plus": _background,
    "demo_objects_plus": _layout,
    LANGUAGE_BRANCH: lambda _: [ANY_WORDING],
}
"""Each perturbed branch's choices at a severity. At None, the effects draw their own sizes."""


def suite_branches(
    suite: str, branches: list[str] | None, severity: float | Mapping[str, float] | None
) -> list[Branch]:
    """A suite's perturbed branches, in the protocol's order."""
    if suite != SUITE:
        raise JostleError(f"There is no suite '{suite}'. {options(suite, [SUITE])}")
    known = [CLEAN_BRANCH, *CHOICES]
    if branches == []:
        raise JostleError("`branches` is empty. Name some, or remove the key to run them all.")
    for name in branches or ():
        if name not in known:
            raise JostleError(f"The suite has no branch '{name}'. {options(name, known)}")
    wanted = [name for name in CHOICES if name in (branches or known)]
    severities = _severities(severity, [name for name in wanted if name != LANGUAGE_BRANCH])
    return [Branch(name, CHOICES[name](severities.get(name))) for name in wanted]


def _severities(
    severity: float | Mapping[str, float] | None, sized: list[str]
) -> Mapping[str, float]:
    """The severity of each branch that is given one. `sized` are the branches that can take one."""
    if severity is None:
        return {}
    if not sized:
        raise JostleError("None of the set's branches has a size. Remove `severity`.")
    given = severity if isinstance(severity, Mapping) else dict.fromkeys(sized, severity)
    unit = Number(minimum=0, maximum=1)
    for name, value in given.items():
        if name not in sized:
            raise JostleError(
                f"`severity` names '{name}', which isn't one of the set's branches with a size. "
                + options(name, sized)
            )
        if not unit.accepts(value):
            raise JostleError(f"`severity` must be {unit.expected}, not {value!r}.")
    return given
