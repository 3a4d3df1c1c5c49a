"""The robot's measurements and kinematics, and where its cameras are. It needs no simulator.

x points to the robot's right, y away from it and z up. With every angle at zero, an arm lies
straight along its base's x, which is the world's y, and all its links' frames are parallel.
"""

from typing import NamedTuple

import numpy as np

from jostle.scenes.scene import Array

TABLE_HEIGHT = 0.74
BASES = {"left": (-0.28, -0.3, TABLE_HEIGHT), "right": (0.28, -0.3, TABLE_HEIGHT)}
SHOULDER_HEIGHT, UPPER_ARM, FOREARM, WRIST, CUFF = 0.12, 0.31, 0.3, 0.05, 0.04
HAND = 0.1
"""The distance from the last joint to the point between the fingertips."""
FINGER_TRAVEL = 0.042
X, Y, Z = range(3)


class Joint(NamedTuple):
    name: str
    link: str
    offset: tuple[float, float, float]
    """The joint's position in the previous link's frame."""
    axis: int
    limits: tuple[float, float]
    torque: float


JOINTS = (
    Joint("waist", "turret", (0, 0, 0.06), Z, (-2.6, 2.6), 30),
    Joint("shoulder", "upper_arm", (0, 0, SHOULDER_HEIGHT - 0.06), Y, (-2.4, 0.4), 40),
    Joint("elbow", "forearm", (UPPER_ARM, 0, 0), Y, (0.0, 2.8), 25),
    Joint("wrist_pitch", "wrist", (FOREARM, 0, 0), Y, (-1.9, 1.9), 10),
    Joint("wrist_yaw", "cuff", (WRIST, 0, 0), Z, (-1.5, 1.5), 10),
    Joint("wrist_roll", "hand", (CUFF, 0, 0), X, (-3.1, 3.1), 10),
)


def frame(offset: tuple[float, float, float], axis: int, angle: float) -> Array:
    """A 4 × 4 pose: a move, and then a turn about one axis."""
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.eye(4)
    matrix[first, first] = matrix[second, second] = np.cos(angle)
    matrix[second, first], matrix[first, second] = np.sin(angle), -np.sin(angle)
    matrix[:3, 3] = offset
    return matrix


def base_pose(arm: str) -> Array:
    return frame(BASES[arm], Z, np.pi / 2)


def hand_pose(arm: str, angles: Array) -> Array:
    """The hand's pose. Its x runs along the fingers, which close along its y."""
    pose = base_pose(arm)
    for joint, angle in zip(JOINTS, angles, strict=True):
        pose = pose @ frame(joint.offset, joint.axis, angle)
    return pose


def reach_down(arm: str, tip: Array, heading: float) -> Array:
    """The angles that put the fingertips at `tip`, pointing down, or as near as they get.

    The fingers then hold something whose long side lies at the angle `heading` from x.
    """
    x, y, z = tip - BASES[arm]
    out, up = np.hypot(x, y), z + HAND + CUFF + WRIST - SHOULDER_HEIGHT
    cosine = (out**2 + up**2 - UPPER_ARM**2 - FOREARM**2) / (2 * UPPER_ARM * FOREARM)
    elbow = np.arccos(np.clip(cosine, -1, 1))
    bend = np.arctan2(FOREARM * np.sin(elbow), UPPER_ARM + FOREARM * np.cos(elbow))
    shoulder, waist = -np.arctan2(up, out) - bend, np.arctan2(-x, y)
    pitch, roll = np.pi / 2 - shoulder - elbow, np.pi / 2 + waist - heading
    return np.array([waist, shoulder, elbow, pitch, 0.0, roll])


HOME_TIPS = {arm: np.array([1.25 * x, y + 0.27, z + 0.2]) for arm, (x, y, z) in BASES.items()}
HOME_HEADING = np.pi / 2


class Lens(NamedTuple):
    arm: str | None
    """The arm on whose hand the camera is mounted, if any."""
    pose: Array
    """Forward, left, up and the position, in the hand's frame or else in the world's."""
    fovy: float


_WRIST_MOUNT = frame((0.015, 0, 0.055), Y, np.radians(14))
CAMERAS = {
    "head_camera": Lens(
        None,
        frame((0, -0.5, 1.32), Z, np.pi / 2) @ frame((0, 0, 0), Y, np.radians(38)),
        np.radians(54),
    ),
    "left_camera": Lens("left", _WRIST_MOUNT, np.radians(70)),
    "right_camera": Lens("right", _WRIST_MOUNT, np.radians(70)),
}
