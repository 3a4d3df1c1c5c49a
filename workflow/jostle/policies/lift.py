"""Two scripted policies for robosuite's Lift, with a Panda under its default controller.

Like any user's policy, they import nothing from Jostle.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

__all__ = ["CameraPolicy", "StatePolicy"]

Array = NDArray[np.float64]

OPEN, CLOSE = -1.0, 1.0
HOVER = 0.06
"""How far above the cube's centre the hand lines up, in metres."""


class StatePolicy:
    """Knows the cube's pose, turns the hand to match, and reacts on every step.

    It squeezes for `squeeze_steps`, lifts, and starts over when the cube leaves the hand.
    """

    def __init__(self, gain: float = 30.0, squeeze_steps: int = 8) -> None:
        self.gain = gain
        self.squeeze_steps = squeeze_steps
        self.squeezed = 0

    def reset(self, seed: int) -> None:
        self.squeezed = 0

    def act(self, observation: Mapping[str, Any]) -> Array:
        states = observation["states"]
        offset = observation["cube_pos"] - states[:3]
        sideways = float(np.hypot(*offset[:2]))
        in_hand = np.linalg.norm(offset) < (0.035 if self.squeezed else 0.01)
        self.squeezed = self.squeezed + 1 if in_hand else 0
        if self.squeezed > self.squeeze_steps:
            return np.array([0, 0, 1, 0, 0, 0, CLOSE])
        if not in_hand:
            # A funnel: the better the hand is lined up, the lower it may go.
            offset[2] += np.clip(5 * (sideways - 0.008), 0, HOVER)
        turn = _turn_to_cube(states[3:6], observation["cube_quat"])
        motion = np.clip([*self.gain * offset, *turn], -1, 1)
        return np.append(motion, CLOSE if in_hand else OPEN)


def _turn_to_cube(axis_angle: Array, cube: Array) -> Array:
    """The rotation that points the hand down, with its fingers on the nearest pair of faces."""
    angle = np.linalg.norm(axis_angle)
    x, y, z = axis_angle / (angle or 1)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    hand = np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
    yaw = (2 * np.arctan2(cube[2], cube[3]) + np.pi / 4) % (np.pi / 2) - np.pi / 4
    cos, sin = np.cos(yaw), np.sin(yaw)
    error = np.array([[cos, sin, 0], [sin, -cos, 0], [0, 0, -1]]) @ hand.T
    return np.array((error - error.T)[[2, 0, 1], [1, 2, 0]])


class CameraPolicy:
    """Finds the red cube in the `agentview` picture, and plans `chunk` actions at a time.

    It looks twice in an attempt: from afar, and from just above. It never turns the hand.
    """

    CAMERA = np.array([0.5, 0.0, 1.35])
    # The camera's right, down and forward, in the world's frame.
    CAMERA_AXES = np.array([[0, 2**0.5, 0], [1, 0, -1], [-1, 0, -1]]) / 2**0.5
    FIELD_OF_VIEW = np.radians(45)
    CUBE_HEIGHT = 0.821
    STRIDE = 0.012
    """How far the hand goes in a step of full action, in metres."""

    def __init__(self, chunk: int = 8, squeeze_steps: int = 12) -> None:
        self.chunk = chunk
        self.squeeze_steps = squeeze_steps
        self.reset(0)

    def reset(self, seed: int) -> None:
        self.cube: Array | None = None
        self.descending = False
        self.squeezed = 0

    def act(self, observation: Mapping[str, Any]) -> Array:
        states = observation["states"]
        hand, opening = states[:3], states[6] - states[7]
        if self.squeezed > self.squeeze_steps and (opening < 0.02 or hand[2] > 0.9):
            self.reset(0)  # it has lifted nothing
        if self.cube is None:
            self.cube = self._find_cube(observation)
        if self.cube is None:
            return self._approach(np.zeros(3), OPEN)
        if not self.descending:
            offset = self.cube + np.array([0, 0, HOVER]) - hand
            if np.linalg.norm(offset) > 0.025:
                return self._approach(offset, OPEN)
            closer = self._find_cube(observation)
            self.cube, self.descending = self.cube if closer is None else closer, True
        offset = self.cube - hand
        if not self.squeezed and np.linalg.norm(offset) > 0.015:
            return self._approach(offset, OPEN)
        actions = self._approach(offset, CLOSE)
        actions[max(self.squeeze_steps - self.squeezed, 0) :, :3] = (0, 0, 1)
        self.squeezed += self.chunk
        return actions

    def _approach(self, offset: Array, gripper: float) -> Array:
        """A chunk of equal actions that cover the offset. Fewer than 4 would overshoot."""
        motion = np.clip(offset / (self.STRIDE * max(self.chunk, 4)), -1, 1)
        return np.tile([*motion, 0, 0, 0, gripper], (self.chunk, 1))

    def _find_cube(self, observation: Mapping[str, Any]) -> Array | None:
        picture = observation["images.agentview"].astype(int)
        red, others = picture[..., 0], picture[..., 1:].max(axis=-1)
        rows, columns = np.nonzero((red > 1.6 * others) & (red > 50))
        if not len(rows):
            return None
        height, width = red.shape
        focal_length = height / 2 / np.tan(self.FIELD_OF_VIEW / 2)
        pixel = [columns.mean() + 0.5 - width / 2, rows.mean() + 0.5 - height / 2, focal_length]
        ray = np.array(pixel) @ self.CAMERA_AXES
        return np.array(self.CAMERA + ray * (self.CUBE_HEIGHT - self.CAMERA[2]) / ray[2])
