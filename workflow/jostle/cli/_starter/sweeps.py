"""The sweeps of a new study: a few of a hunt's axes, each at a few of its levels."""

from typing import Any, NamedTuple

from jostle.effects.effect import ObservationTransform
from jostle.effects.registry import find_effect
from jostle.episode.perturbation import Perturbation
from jostle.plan.default_axes import default_axes
from jostle.scenes.capabilities import Capabilities

WANTED = {
    "delay_action": "late-actions",
    "observation_noise": "noisy-sensors",
    "gaussian_blur": "blurred",
    "scale_mass": "heavy",
    "action_noise": "noisy-actions",
    "drop_action": "lost-actions",
}
"""Each effect with its set's id, the most telling first. All act from step 0."""
SHARES = (0.1, 0.3, 0.6, 1)
"""How far along an axis each level lies."""


class Sweep(NamedTuple):
    id: str
    harshest: dict[str, Any]
    """The perturbation at its last level."""
    declared: dict[str, Any]
    levels: int

    @property
    def may_miss(self) -> bool:
        """Whether a policy may never read what it changes."""
        return issubclass(find_effect(self.harshest["type"]), ObservationTransform)


def sweep_of(rungs: list[Perturbation]) -> Sweep:
    *milder, last = ({k: v for k, v in rung.stored.items() if k != "stream"} for rung in rungs)
    declared = _swept([*milder, last])
    return Sweep(WANTED[last["type"]], last, declared, len(rungs))


def _swept(values: list[Any]) -> Any:
    """The values as one, with a sweep wherever they differ."""
    if all(value == values[0] for value in values):
        return values[0]
    if isinstance(values[0], dict):
        return {key: _swept([value[key] for value in values]) for key in values[0]}
    return {"sweep": values}


def suitable_sweeps(offered: Capabilities, task: str) -> list[Sweep]:
    axes, found = default_axes(offered, task).axes, []
    for name in WANTED:
        ladders = [axis.ladder for axis in axes if axis.ladder[0].type == name]
        if ladders:
            # The heaviest, or else the first, which takes all of its targets together.
            ladder = max(ladders, key=lambda each: each[-1].args.get("factor", 0))
            places = sorted({max(round(share * len(ladder)), 1) for share in SHARES})
            places = places if len(ladder) > len(SHARES) else list(range(1, len(ladder) + 1))
            found.append(sweep_of([ladder[place - 1] for place in places]))
    return found


ANYWHERE = sweep_of([Perturbation("delay_action", args={"steps": n}) for n in (1, 2, 4, 8)])
"""For a scene that wasn't probed."""
