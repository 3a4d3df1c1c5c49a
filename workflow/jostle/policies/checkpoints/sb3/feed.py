"""From an episode's observations to what an agent saw through its wrappers in training."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from jostle.policies.checkpoints.adapter import MisfitError
from jostle.policies.checkpoints.sb3.saved import STATES, parts_of, shape_of

Fields = dict[str, Any]


class Feed:
    """One episode's TimeFeatureWrapper, VecNormalize and VecFrameStack."""

    def __init__(
        self,
        space: Any,
        frames: int,
        time_limit: int | None,
        statistics: Any,
        normalise: Callable[[Fields], Fields],
    ) -> None:
        """`space` is the agent's, and `statistics` those that `normalise` applies, or None."""
        self.parts = parts_of(space)
        self.time_limit = time_limit
        self.normalise = normalise
        self.frames = frames
        self.past: deque[Fields] = deque(maxlen=frames)
        self.step = 0
        self.normalised = parts_of(statistics.observation_space) if statistics else {}
        # The Zoo normalises each frame, but a user's script may normalise the stack.
        self.stacks_first = all(
            shape_of(part) == shape_of(self.parts.get(name, part))
            for name, part in self.normalised.items()
        )

    def __call__(self, observation: Mapping[str, Any]) -> Fields:
        fields = {name: self._field(name, observation) for name in self.parts}
        if self.time_limit:
            name = STATES if STATES in fields else "observation"
            left = np.array(1 - self.step / self.time_limit, fields[name].dtype)
            fields[name] = np.append(fields[name], left)
        self.step += 1
        for name, value in fields.items():
            self._check_shape(name, value)
        if self.stacks_first:
            return self.normalise(self._stacked(fields))
        return self._stacked(self.normalise(fields))

    def _field(self, name: str, observation: Mapping[str, Any]) -> Any:
        if name not in observation:
            raise MisfitError(
                f"the agent takes '{name}', and the fields are: {', '.join(observation)}. Was it "
                f"trained on another environment? If not, write `inputs: {{{name}: FIELD}}`."
            )
        value, dtype = np.asarray(observation[name]), self.parts[name].dtype
        if dtype == np.uint8 != value.dtype and value.ndim == 3:
            raise MisfitError(f"the agent takes a picture of uint8, but '{name}' is {value.dtype}.")
        return value if value.dtype.kind == np.dtype(dtype).kind == "f" else value.astype(dtype)

    def _check_shape(self, name: str, value: Any) -> None:
        shape, wanted = list(value.shape), shape_of(self.parts[name])
        if shape:
            shape[_stacking_axis(value)] *= self.frames
        # The library puts a picture's channels first.
        turned = (shape[2], *shape[:2]) if value.dtype == np.uint8 and value.ndim == 3 else None
        if wanted not in (tuple(shape), turned):
            is_multiple = len(shape) == len(wanted) and not np.prod(wanted) % np.prod(shape)
            raise MisfitError(
                f"the agent takes '{name}' with the shape {wanted}, but gets {tuple(shape)}. Was "
                "it trained on another environment"
                + (", or with `args: {frame_stack: N}`?" if is_multiple else "?")
            )

    def _stacked(self, fields: Fields) -> Fields:
        if self.frames == 1:
            return fields
        if not self.past:
            zeros = {name: np.zeros_like(value) for name, value in fields.items()}
            self.past += [zeros] * self.frames
        self.past.append(fields)
        return {
            name: np.concatenate([frame[name] for frame in self.past], _stacking_axis(value))
            for name, value in fields.items()
        }


def _stacking_axis(value: Any) -> int:
    """The axis of a picture's channels, as the library guesses it, or else the last."""
    is_picture = value.dtype == np.uint8 and value.ndim == 3
    return 0 if is_picture and np.argmin(value.shape) == 0 else -1
