"""The field `states`: each arm's end-effector position, its rotation, and its gripper's joints."""

import math
from typing import Any

import numpy as np

from jostle.scenes.scene import Array

CONVENTIONS = ("canonical", "robosuite")


def axis_angle(quaternion: Array, convention: str) -> Array:
    """The rotation vector of an (x, y, z, w) quaternion: up to 2π long, or π if canonical."""
    if convention == "canonical" and quaternion[3] < 0:
        quaternion = -quaternion
    cosine = min(max(float(quaternion[3]), -1.0), 1.0)
    sine = math.sqrt(1.0 - cosine * cosine)
    return quaternion[:3] * 2.0 * math.acos(cosine) / sine if sine else np.zeros(3)


def robot_states(fields: dict[str, Any], convention: str) -> Array:
    arms = [
        name.removesuffix("eef_quat")
        for name in fields
        if name.startswith("robot") and name.endswith("eef_quat")
    ]
    return np.hstack(
        [
            piece
            for arm in arms
            for piece in (
                fields[arm + "eef_pos"],
                axis_angle(fields[arm + "eef_quat"], convention),
                fields.get(arm + "gripper_qpos", ()),
            )
        ]
    )
