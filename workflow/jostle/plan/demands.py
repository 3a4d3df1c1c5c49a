"""What each set asks of its scene, and whether the scene's probe shows that it can give it."""

from collections.abc import Iterator
from dataclasses import dataclass

from jostle.errors import options
from jostle.scenes.capabilities import Capabilities
from jostle.study.perturbations import Checked, scene_faults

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
