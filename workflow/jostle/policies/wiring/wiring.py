"""A policy's wiring at work: what it is shown, and what the scene gets of its actions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from jostle.errors import JostleError, counted
from jostle.policies.wiring.inputs import Input
from jostle.policies.wiring.presets import PresetKeys, find_preset, inputs_with_preset
from jostle.policies.wiring.shown import Shown, as_tree
from jostle.scenes.scene import Array

Outputs = Mapping[Any, float | list[float]]
"""The `scale` and the `offset` of a policy's actions."""


class WiringKeys(PresetKeys, Protocol):
    @property
    def keep_fields(self) -> bool: ...
    @property
    def history(self) -> int | None: ...
    @property
    def outputs(self) -> Outputs: ...
    @property
    def replan(self) -> int | None: ...


class Wiring:
    def __init__(self, keys: WiringKeys) -> None:
        self.keys = keys
        self.preset = find_preset(keys)
        self.inputs = inputs_with_preset(keys)
        self.keeps_fields = keys.keep_fields or not self.inputs
        """Whether the policy gets the scene's fields under their own names."""
        self.replan = keys.replan or self.preset.replan
        self._tree = as_tree(self.inputs)
        self.fields = None if self.keeps_fields else _fields(self.inputs)
        """The only fields that the policy can read, if that is known."""

    def heed(self, needs: Mapping[str, Any]) -> None:
        """Leave out the inputs that a server's greeting doesn't ask for."""
        sent = [each for each in self.inputs if each.is_sent(needs)]
        self._tree = as_tree(sent)
        self.fields = None if self.keeps_fields else _fields(sent)

    def show(self, steps: Sequence[Mapping[str, Any]]) -> Mapping[str, Any]:
        """What the policy gets, given the observations of the last steps, the current one last."""
        history = self.keys.history
        if not (self.inputs or history):
            return steps[-1]
        count = history or 1
        padded = [*[steps[0]] * count, *steps][-count:]
        return Shown(self._tree, padded, self.keeps_fields, has_history=bool(history))

    def actions(self, chunk: list[Array]) -> list[Array]:
        """The actions that the scene gets of a policy's chunk."""
        outputs, used = self.keys.outputs, chunk[: self.replan]
        if not (outputs or self.preset.rounds_gripper):
            return used
        for fault in output_faults(outputs, len(used[0])):
            raise JostleError(f"the scene {fault}")
        rows = np.array(used) * outputs.get("scale", 1)
        # Adding 0 would turn -0.0 into 0.0, and so change a digest under an unchanged id.
        offset = np.asarray(outputs.get("offset", 0))
        rows = np.where(offset == 0, rows, rows + offset)
        if self.preset.rounds_gripper:  # Last, or it would lose a gripper that runs from 0 to 1.
            rows[:, -1] = np.where(rows[:, -1] < 0, -1, 1)
        return list(rows)


def _fields(inputs: list[Input]) -> set[str]:
    return {field for each in inputs for field in each.fields}


def output_faults(outputs: Outputs, action_size: int) -> Iterator[str]:
    """The faults of a policy's `outputs` on a scene, each worded to follow the scene's name."""
    for name, numbers in outputs.items():
        if isinstance(numbers, list) and len(numbers) != action_size:
            yield (
                f"takes an action of {counted(action_size, 'number')}, and `{name}` has "
                f"{len(numbers)}. Give one for each, or a single number for all."
            )
