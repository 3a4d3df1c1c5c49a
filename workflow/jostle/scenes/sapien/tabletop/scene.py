"""The `sapien` backend."""

from typing import Any

import numpy as np

from jostle.errors import JostleError, options
from jostle.scenes.handling import Objective
from jostle.scenes.sapien.actuators import limit_actuators
from jostle.scenes.sapien.library import physx, sapien
from jostle.scenes.sapien.parts import make_parts
from jostle.scenes.sapien.scene import SapienScene
from jostle.scenes.sapien.tabletop import room
from jostle.scenes.sapien.tabletop.geometry import BASES, CAMERAS, FINGER_TRAVEL, JOINTS
from jostle.scenes.sapien.tabletop.placement import add_object, draw_spots
from jostle.scenes.sapien.tabletop.robot import add_arm
from jostle.scenes.sapien.tabletop.tasks import TASKS, Region
from jostle.scenes.sapien.tabletop.wordings import PURPOSES, WORDINGS
from jostle.scenes.sapien.vulkan import open_renderer
from jostle.scenes.sapien.watch import LIFTED
from jostle.scenes.sapien.world import World, pose_vector
from jostle.scenes.scene import Array, Outcome, SceneSettings, Start
from jostle.scenes.wordings import Wordings

STEP_SECONDS = 0.1
SUBSTEPS = 20
LOW, HIGH = np.array(2 * [*(joint.limits for joint in JOINTS), (0, 1)]).T
TOP_SPEEDS = np.array(2 * [3, 3, 3, 3, 3, 5, 5])
"""Top speeds of the action's values: joints in rad/s, grippers in full strokes a second."""


class TabletopScene(SapienScene):
    """A tabletop task. An action is six angles and an opening (0 to 1) per arm, left first."""

    action_size = 14

    def __init__(self, task: str, settings: SceneSettings) -> None:
        super().__init__(task, settings)
        if task not in TASKS:
            raise JostleError(f"The sapien backend has no task '{task}'. {options(task, TASKS)}")
        for name in settings.cameras:
            if name not in CAMERAS:
                raise JostleError(f"This scene has no camera '{name}'. {options(name, CAMERAS)}")
        if settings.options:
            given = ", ".join(settings.options)
            raise JostleError(f"The sapien backend takes no `options`. Remove {given}.")
        self._kind = TASKS[task]
        self.step_limit = self._kind.step_limit
        self.milestones = self._kind.milestones
        self.params = [f"{name}_{axis}" for name in self._kind.regions for axis in Region._fields]
        if len(self._kind.targets) > 1:
            self.params.append("target")
        self.parts = [*make_parts(self), Wordings(task, settings, WORDINGS[task], self._slots)]
        self.reset(Start(0, 0, {}))

    def reset(self, start: Start) -> None:
        rng = np.random.default_rng(start.seed)
        targets = self._kind.targets
        target = start.params.get("target", targets[rng.integers(len(targets))])
        if target not in targets:
            raise JostleError(f"The param 'target' is {target!r}. {options(str(target), targets)}")
        spots = draw_spots(self._kind, start.params, rng)

        visible = bool(self.settings.cameras)
        scene = sapien.Scene([physx.PhysxCpuSystem(), *([open_renderer()] if visible else [])])
        scene.timestep = STEP_SECONDS / SUBSTEPS
        room.add_room(scene, visible)
        arms = {side: add_arm(scene, side, visible) for side in BASES}
        for name, spot in spots.items():
            add_object(scene, name, spot, visible)
        if visible:
            room.add_lights(scene)
        cameras = {
            name: room.add_camera(scene, arms, name, size["width"], size["height"])
            for name, size in self.settings.cameras.items()
        }
        self.close()
        self.world = World(scene, arms, cameras)
        limit_actuators(self.world, self.settings.actuator_limits)
        self._episode = self._kind(self.world, target)

    def observe(self) -> dict[str, Any]:
        arms, bodies = self.world.arms.values(), self.world.bodies
        return {
            "states": np.concatenate([[*arm.angles(), arm.opening()] for arm in arms]),
            "instruction": self._kind.instruction.format(target=self._episode.target),
            "target_pose": pose_vector(bodies[self._episode.target]),
            **{f"{name}_pose": pose_vector(bodies[name]) for name in self._kind.regions},
        }

    def step(self, action: Array) -> Outcome:
        """Ramp the drives' targets towards the action, no faster than TOP_SPEEDS."""
        now, most = self.idle_action(), TOP_SPEEDS * STEP_SECONDS
        change = np.clip(np.clip(action, LOW, HIGH) - now, -most, most)
        path = now + np.arange(1, SUBSTEPS + 1)[:, None] / SUBSTEPS * change
        path[:, 6::7] *= FINGER_TRAVEL
        drives = [
            (joint.set_drive_target, 7 * side + min(place, 6))
            for side, arm in enumerate(self.world.arms.values())
            for place, joint in enumerate([*arm.joints, *(each.joint for each in arm.fingers)])
        ]
        for targets in path.tolist():
            for set_target, column in drives:
                set_target(targets[column])
            self.world.step()
        self._episode.watch()
        return Outcome(self._episode.solved())

    def idle_action(self) -> Array:
        targets = []
        for arm in self.world.arms.values():
            targets += [joint.drive_target[0] for joint in arm.joints]
            targets.append(max(each.joint.drive_target[0] for each in arm.fingers) / FINGER_TRAVEL)
        return np.array(targets, dtype=float)

    def at_goal(self) -> bool:
        return self._episode.solved()

    def objective(self) -> Objective:
        return self._episode.objective()

    def grasped(self) -> bool:
        return bool(self._episode.holders())

    def lifted(self) -> bool:
        return self._episode.height() > LIFTED

    def _slots(self) -> dict[str, str]:
        target = self._episode.target
        return {"target": target} | ({"purpose": PURPOSES[target]} if target in PURPOSES else {})
