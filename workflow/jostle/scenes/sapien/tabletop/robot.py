"""The two arms, built of boxes and cylinders."""

from typing import Any

from jostle.scenes.sapien.arms import set_joints
from jostle.scenes.sapien.library import physx, sapien
from jostle.scenes.sapien.shapes import X_TO_Z, Shape, make_entity
from jostle.scenes.sapien.tabletop import geometry
from jostle.scenes.sapien.tabletop.geometry import FINGER_TRAVEL, FOREARM, UPPER_ARM
from jostle.scenes.sapien.tabletop.room import FRICTION
from jostle.scenes.sapien.world import Arm, Finger

LIGHT, DARK = (0.62, 0.63, 0.66), (0.06, 0.06, 0.07)
DENSITY = 1200.0
GRIP_FORCE = 20.0
AXES = ((1.0, 0.0, 0.0, 0.0), (0.5**0.5, 0.0, 0.0, 0.5**0.5), X_TO_Z)
"""The quaternions that lay a joint's axis along x, y and z."""

LINKS = {
    "base": [Shape("cylinder", (0.055, 0.055, 0.028), DARK, (0, 0, 0.03))],
    "turret": [Shape("box", (0.035, 0.035, 0.045), DARK, (0, 0, 0.045))],
    "upper_arm": [Shape("box", (UPPER_ARM / 2, 0.022, 0.022), LIGHT, (UPPER_ARM / 2, 0, 0))],
    "forearm": [
        Shape("box", (FOREARM / 2, 0.018, 0.018), LIGHT, (FOREARM / 2, 0, 0)),
        Shape("box", (0.028, 0.028, 0.028), DARK, solid=False),
    ],
    "wrist": [Shape("box", (0.034, 0.023, 0.023), DARK, (0.014, 0, 0))],
    "cuff": [Shape("box", (0.02, 0.02, 0.02), LIGHT, (0.02, 0, 0))],
    "hand": [
        Shape("box", (0.015, 0.052, 0.018), DARK, (0.015, 0, 0)),
        Shape("box", (0.006, 0.015, 0.026), DARK, (0.004, 0, 0.042), solid=False),
    ],
}


def add_arm(scene: Any, side: str, visible: bool) -> Arm:
    """Add an arm to the scene, in its home posture with its gripper open."""
    entities = []

    def add_link(name: str, parent: Any, shapes: list[Shape]) -> Any:
        link = physx.PhysxArticulationLinkComponent(parent)
        entities.append(make_entity(f"{side}_{name}", link, shapes, FRICTION, DENSITY, visible))
        for collider in link.collision_shapes:
            # An arm's links pass through each other, and through nothing else.
            collider.set_collision_groups([1, 1, 1, 1 + list(geometry.BASES).index(side)])
        return link

    link = add_link("base", None, LINKS["base"])
    link.joint.type = "fixed"
    entities[0].pose = sapien.Pose(geometry.base_pose(side))
    joints, fingers = [], []
    for spec in geometry.JOINTS:
        link = add_link(spec.link, link, LINKS[spec.link])
        _hinge(link.joint, f"{side}_{spec.name}", "revolute", spec.offset, AXES[spec.axis])
        link.joint.limit = spec.limits
        link.joint.set_drive_property(80 * spec.torque, 1.6 * spec.torque, spec.torque)
        joints.append(link.joint)
    for number, sign in ((1, 1), (2, -1)):
        pad = Shape("box", (0.04, 0.005, 0.011), LIGHT, (0.04, sign * 0.005, 0))
        joint = add_link(f"finger{number}", link, [pad]).joint
        outward = (0.5**0.5, 0.0, 0.0, sign * 0.5**0.5)
        _hinge(joint, f"{side}_finger_joint{number}", "prismatic", (0.03, 0, 0), outward)
        joint.limit = (0, FINGER_TRAVEL)
        joint.set_drive_property(2000, 40, GRIP_FORCE)
        fingers.append(Finger(joint, 0.0, FINGER_TRAVEL))

    link.articulation.sleep_threshold = 0
    for entity in entities:
        scene.add_entity(entity)
    home = geometry.reach_down(side, geometry.HOME_TIPS[side], geometry.HOME_HEADING)
    set_joints([*joints, *(each.joint for each in fingers)], [*home, FINGER_TRAVEL, FINGER_TRAVEL])
    return Arm(joints, fingers)


def _hinge(
    joint: Any, name: str, kind: str, offset: tuple[float, ...], turn: tuple[float, ...]
) -> None:
    joint.name, joint.type, joint.friction = name, kind, 0
    joint.pose_in_parent, joint.pose_in_child = sapien.Pose(offset, turn), sapien.Pose(q=turn)
