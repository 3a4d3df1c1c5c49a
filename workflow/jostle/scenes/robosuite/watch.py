"""What MuJoCo's contacts show of robosuite's robots and a task's objects."""

import math
from collections.abc import Iterable
from typing import Any

import mujoco
import numpy as np

from jostle.scenes.handling import REACH, Contacts, HandlingWatch, Objective, Touch
from jostle.scenes.mujoco.simulation import Simulation

SIDES = ("left", "right")


def grippers(robot: Any) -> list[Any]:
    """A robot's grippers. In robosuite 1.4, a robot with one arm has no dict of them."""
    return list(robot.gripper.values()) if isinstance(robot.gripper, dict) else [robot.gripper]


class Roles:
    """What each geom of a model belongs to. The dicts are by geom id."""

    def __init__(self, env: Any, simulation: Simulation, objective: Objective) -> None:
        self.model = model = simulation.model
        self._parents: list[int] = model.body_parentid.tolist()
        self.bodies: list[int] = model.geom_bodyid.tolist()
        ids = simulation.names("body")

        self.robots = self._below(
            (ids[robot.robot_model.root_body], index) for index, robot in enumerate(env.robots)
        )
        """The index of the robot, for the geoms of a robot and of its mount."""
        self.arms = self._below(
            (model.jnt_bodyid[simulation.index("joint", joint)], True)
            for robot in env.robots
            for joint in getattr(robot.robot_model, "arm_joints", robot.robot_model.joints)
        )
        """The geoms that an arm's joints move."""
        hands = [gripper for robot in env.robots for gripper in grippers(robot)]
        self.hands = self._below((ids[hand.root_body], index) for index, hand in enumerate(hands))
        self.fingers = {
            mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_GEOM, geom): finger
            for hand in hands
            for finger, side in enumerate(SIDES)
            for group in (f"{side}_finger", f"{side}_fingerpad")
            for geom in hand.important_geoms.get(group, ())
        }
        self.tips = [model.site(hand.important_sites["grip_site"]).id for hand in hands]

        free = set(model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE].tolist())
        self.targets = {name: ids[name] for name in objective.targets}
        loose = {body: name for name, body in ids.items() if body in free}
        self.objects = self._below([*loose.items(), *((ids[n], n) for n in objective.targets)])
        """The name of the object, for the geoms of the targets and of all loose objects."""
        own = (*objective.targets, *objective.equipment)
        self.allowed = self._below((ids[name], True) for name in own)
        """The geoms of the task's objects."""
        solid = (model.geom_contype | model.geom_conaffinity).tolist()
        self.solids = {
            target: [geom for geom, name in self.objects.items() if name == target and solid[geom]]
            for target in objective.targets
        }

    def _below(self, marked: Iterable[tuple[int, Any]]) -> dict[int, Any]:
        """For each geom in the subtree of a marked body, the nearest such body's mark."""
        marks = {int(body): mark for body, mark in marked}
        for body, parent in enumerate(self._parents):
            if parent in marks:
                marks.setdefault(body, marks[parent])
        return {geom: marks[body] for geom, body in enumerate(self.bodies) if body in marks}


class RobosuiteWatch(HandlingWatch):
    """A watch that reads the contacts of each step's last substep."""

    # Lift is solved at 2 cm, so a drop there begins lower.
    clearance = 0.005

    def __init__(self, env: Any, simulation: Simulation, objective: Objective) -> None:
        self._env, self._simulation = env, simulation
        self._roles = Roles(env, simulation, objective)
        super().__init__(objective, hands=len(self._roles.tips))

    def contacts(self) -> Contacts:
        if self._roles.model is not self._simulation.model:  # Props have been added.
            self._roles = Roles(self._env, self._simulation, self.objective)
        roles, found = self._roles, self._simulation.data.contact
        robots, objects = roles.robots, roles.objects
        touches: dict[str, list[Touch]] = {}
        supported: set[str | None] = set()
        collisions, normals = [], None
        for index, (first, second) in enumerate(found.geom.tolist()):
            if first not in robots and second not in robots:
                if (one := objects.get(first)) != (another := objects.get(second)):
                    supported.update((one, another))
                continue
            if robots.get(first) == robots.get(second):
                continue
            own, other = (first, second) if first in roles.arms else (second, first)
            if own not in roles.arms:
                supported.update((objects.get(first), objects.get(second)))
                continue
            if own in roles.hands and other in objects:
                normals = normals or found.frame[:, :3].tolist()
                x, y, z = normals[index]  # It points from the first geom to the second.
                push = (x, y, z) if own == first else (-x, -y, -z)
                touch = Touch(roles.hands[own], roles.fingers.get(own), push)
                touches.setdefault(objects[other], []).append(touch)
            if other not in roles.allowed and own not in roles.allowed:
                collisions.append((index, first, second))
        return Contacts(touches, supported, self._largest_force(collisions) if collisions else 0.0)

    def height(self, target: str) -> float:
        return float(self._simulation.data.xpos[self._roles.targets[target], 2])

    def is_within_reach(self, target: str) -> bool:
        model, data = self._simulation.model, self._simulation.data
        centres, radii = data.geom_xpos, model.geom_rbound
        for site in self._roles.tips:
            tip = data.site_xpos[site].tolist()
            for geom in self._roles.solids[target]:
                if math.dist(tip, centres[geom].tolist()) < radii[geom] + REACH:
                    local = (tip - centres[geom]) @ data.geom_xmat[geom].reshape(3, 3)
                    box = model.geom_aabb[geom]
                    if math.hypot(*np.maximum(abs(local - box[:3]) - box[3:], 0)) < REACH:
                        return True
        return False

    def _largest_force(self, collisions: list[tuple[int, int, int]]) -> float:
        """The largest total force between two bodies, which may touch at several points."""
        model, data, bodies = self._simulation.model, self._simulation.data, self._roles.bodies
        frames, wrench = data.contact.frame, np.zeros(6)
        totals: dict[tuple[int, int], Any] = {}
        for index, first, second in collisions:
            mujoco.mj_contactForce(model, data, index, wrench)
            force = wrench[:3] @ frames[index].reshape(3, 3)
            pair = bodies[first], bodies[second]
            if pair[0] > pair[1]:
                pair, force = (pair[1], pair[0]), -force
            totals[pair] = totals.get(pair, 0) + force
        return max(math.hypot(*total) for total in totals.values())
