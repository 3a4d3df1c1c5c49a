"""The branches of RoboTwin 2.0-Plus, as ordinary perturbations for each seed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from jostle.effects.arguments import Number
from jostle.errors import JostleError, options

SUITE = "robotwin-plus"
SUITE_SEEDS = 50
CLEAN_BRANCH = "demo_clean"
NOISE_BRANCH = "demo_vision_noise"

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
LIGHTING = [
    always(effect("light_color")),
    at_rate(0.5, effect("light_direction"), effect("shadows")),
    at_rate(0.5, effect("specular")),
]


def noise(kind: str, severities: Sequence[float] = (0, 1)) -> Declared:
    """One kind of picture noise, at a level that is drawn between two severities."""
    name, level, mild, harsh = NOISES[kind]
    if tuple(severities) == (0, 1):
        return effect(name)
    low, high = (round(mild + severity * (harsh - mild), 12) for severity in severities)
    return effect(name, **{level: low if low == high else {"uniform": [low, high]}})


def suite_branches(suite: str, branches: list[str] | None, severity: float | None) -> list[Branch]:
    """A suite's perturbed branches, in the protocol's order."""
    if suite != SUITE:
        raise JostleError(f"There is no suite '{suite}'. {options(suite, [SUITE])}")
    unit = Number(minimum=0, maximum=1)
    if severity is not None and not unit.accepts(severity):
        raise JostleError(f"`severity` must be {unit.expected}, not {severity!r}.")
    severities = (0, 1) if severity is None else (severity, severity)
    choices = {
        NOISE_BRANCH: [OneOf([[noise(kind, severities)] for kind in NOISES])],
        "demo_light": LIGHTING,
        "demo_camera": [always(effect("camera_distance"), effect("camera_rotation"))],
        "demo_robot_state": [always(effect("joint_noise"))],
        "demo_background_plus": [always(effect("scene_theme"), effect("table_surface"))],
        # The objects move first, so that the distractors keep clear of where they end up.
        "demo_objects_plus": [always(effect("target_pose"), effect("distractors"))],
        "demo_language_plus": [ANY_WORDING],
    }
    known = [CLEAN_BRANCH, *choices]
    if branches == []:
        raise JostleError("`branches` is empty. Name some, or remove the key to run them all.")
    for name in branches or ():
        if name not in known:
            raise JostleError(f"The suite has no branch '{name}'. {options(name, known)}")
    wanted = branches or known
    if severity is not None and NOISE_BRANCH not in wanted:
        raise JostleError(f"`severity` is for {NOISE_BRANCH} alone. Add that branch, or remove it.")
    return [Branch(name, choice) for name, choice in choices.items() if name in wanted]
