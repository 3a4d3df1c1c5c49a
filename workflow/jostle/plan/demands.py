"""What each set asks of its scene, and whether the scene's probe shows that it can give it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from jostle.errors import options
from jostle.scenes.capabilities import Capabilities
from jostle.study.perturbations import Checked, check
from jostle.study.scenarios import Declaration

Where = dict[str, str]
"""How a fault in each key starts: the file, the line and the set. The key "" is for the rest."""


@dataclass(frozen=True)
class Demands:
    """In JSON's types, so that a job can check them after the user has edited the study."""

    scene: str
    tasks: list[str]
    seeds: int
    where: str
    params: Where
    perturbations: list[tuple[dict[str, Any], Where]]


def faults(demands: Demands, task: str, offered: Capabilities) -> Iterator[str]:
    if not offered.repeatable:
        yield (
            f"{demands.where}: in scene '{demands.scene}', one seed gave '{task}' two different "
            "starts, so its episodes can't be paired. Make `reset(seed=...)` fix the start, or "
            "give the scene `seed_option` if only its constructor takes a seed."
        )
    for name, where in demands.params.items():
        if offered.params is not None and name not in offered.params:
            yield f"{where}: '{task}' reads no param '{name}'. {options(name, offered.params)}"
    for declared, wheres in demands.perturbations:
        for key, fault in _perturbation_faults(check(Declaration(**declared)), task, offered):
            yield f"{wheres.get(key, wheres[''])}: {fault}"


def warnings(demands: Demands, task: str, offered: Capabilities) -> Iterator[str]:
    for name in offered.idle_params:
        if name in demands.params:
            yield (
                f"{demands.params[name]}: two values of '{name}' gave '{task}' the same start. "
                "Check that the scene reads this param."
            )
    if not offered.seeded and demands.seeds > 1:
        yield (
            f"{demands.where}: different seeds gave '{task}' the same start, so they are "
            "independent only if the policy or a perturbation is random."
        )


def _perturbation_faults(
    checked: Checked, task: str, offered: Capabilities
) -> Iterator[tuple[str, str]]:
    effect, name, event = checked.effect, checked.declaration.type, checked.declaration.when
    if lacking := [part.__name__ for part in effect.needs if part.__name__ not in offered.parts]:
        hint = " If it can render, give the scene `cameras`." if "Cameras" in lacking else ""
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
    known = {
        target: traits
        for kind in reversed(effect.target_kinds)
        for target, traits in offered.offers.get(kind, {}).items()
    }
    for target in checked.targets if effect.target_kinds else ():
        if target not in known:
            kinds = " or ".join(effect.target_kinds)
            yield "target", f"'{task}' has no {kinds} '{target}'. {options(target, known)}"
    for args in checked.possible_args():
        yield from (("", f"{name}: {fault}") for fault in effect.check_scene(offered, args))
        for target in filter(known.__contains__, checked.targets):
            for fault in effect.check_target(target, known[target], args):
                yield "target", f"{name}: {fault}"
