"""SAPIEN's joint drives as actuators."""

from typing import Any

import numpy as np

from jostle.errors import JostleError, options
from jostle.scenes.physics import NO_CAP, Actuators
from jostle.scenes.sapien.scene import WorldPart
from jostle.scenes.sapien.world import World
from jostle.scenes.scene import Array, Offers

UNLIMITED = 1e30
"""The size from which a limit means "none", which PhysX writes as the largest float."""


class SapienActuators(WorldPart, Actuators):
    """The robot's drives. The control is a target position, at first within the joint's range."""

    def offers(self) -> Offers:
        traits = {
            name: self.cap_traits(name)
            | {
                "force_limit": 0 < joint.force_limit < UNLIMITED,
                "control_limit": bool(np.abs(joint.limits).max() < UNLIMITED),
            }
            for name, joint in driven_joints(self.world).items()
        }
        return {"actuator": traits}

    def force_range(self, actuator: str) -> Array:
        limit = self.world.joints[actuator].force_limit
        return np.array([-limit, limit])

    def scale_force_range(self, actuator: str, factor: float) -> None:
        joint = self.world.joints[actuator]
        set_drive(joint, force_limit=joint.force_limit * factor)

    def force_cap(self, actuator: str) -> Array:
        joint = self.world.joints[actuator]
        return NO_CAP if joint.stiffness or joint.damping else np.zeros(2)

    def control_cap(self, actuator: str) -> Array:
        """The joint's own range. A drive without stiffness ignores its target altogether."""
        joint = self.world.joints[actuator]
        return np.array(joint.limits[0], dtype=float) if joint.stiffness else np.zeros(2)

    def control_range(self, actuator: str) -> Array:
        limits = self.world.joints[actuator].limits[0]
        return np.array(self.world.control_ranges.get(actuator, limits), dtype=float)

    def scale_control_range(self, actuator: str, factor: float) -> None:
        self.world.control_ranges[actuator] = self.control_range(actuator) * factor


def driven_joints(world: World) -> dict[str, Any]:
    return {name: joint for name, joint in world.joints.items() if world.in_robot(joint.child_link)}


def set_drive(joint: Any, **changes: float) -> None:
    """Change some of a drive's properties. SAPIEN can only set all of them together."""
    kept = {name: getattr(joint, name) for name in ("stiffness", "damping", "force_limit")}
    joint.set_drive_property(**(kept | changes), mode=joint.drive_mode)


def limit_actuators(world: World, limits: dict[str, float]) -> None:
    """Apply a scene's `actuator_limits`."""
    joints = driven_joints(world)
    for name, limit in limits.items():
        if name not in joints:
            raise JostleError(
                f"`actuator_limits` names '{name}', which is no actuator. {options(name, joints)}"
            )
        set_drive(joints[name], force_limit=limit)
