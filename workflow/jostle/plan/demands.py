"""What each set asks of its scene, and whether the scene's probe shows that it can give it."""

from collections.abc import Iterator
from dataclasses import dataclass

from jostle.errors import options
from jostle.plan.corrections import Case, corrections
from jostle.scenes.capabilities import Capabilities
from jostle.study.perturbations import Checked, scene_faults, scene_warnings

Where = dict[str, str]
"""The file, line and set that open a message about each key. The key "" is for all others."""


@dataclass(frozen=True)
class Demands:
    """What one set asks of its scene. A job checks them once the scene has been probed."""

    scene: str
    tasks: list[str]
    seeds: int
    where: str
    params: Where
    perturbations: list[tuple[Checked, Where]]
    unsettled: list[Case]
    """The scenarios whose ids needed a probe that couldn't be made where the plan was."""
    lacks_axes: list[str]
    """The tasks of a hunt that couldn't be probed there."""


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
    for checked, wheres in demands.perturbations:
        for key, fault in scene_faults(checked, task, offered):
            yield f"{wheres.get(key, wheres[''])}: {fault}"
    cases = (case for case in demands.unsettled if case.task == task)
    changes_ids = any(corrections(c, offered).names != corrections(c, None).names for c in cases)
    if changes_ids or task in demands.lacks_axes:
        yield (
            f"{demands.where}: the ids of its episodes depend on what '{task}' offers, which "
            "wasn't known when this run was planned. It is now: run the same command again."
        )


def warnings(demands: Demands, task: str, offered: Capabilities) -> Iterator[str]:
    for checked, wheres in demands.perturbations:
        yield from (f"{wheres['']}: {warning}" for warning in scene_warnings(checked, offered))
    if offered.leaks:
        yield (
            f"{demands.where}: the `reset` of '{task}' doesn't undo all that came before, so it is "
            "built anew for each episode, which takes longer."
        )
    yield from (f"scene '{demands.scene}': {warning}" for warning in offered.measure_warnings)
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
