"""The objects, milestones and goals of each of robosuite's tasks.

Goals read the simulator through `env` each time, since adding props replaces its data.
"""

import math
from collections.abc import Callable
from typing import Any

from jostle.scenes.handling import (
    GRASPED,
    IN_BOTH_HANDS,
    LIFTED,
    PICKING,
    REACHED,
    Goal,
    Objective,
    is_over,
)

HANDLE_TURN = math.radians(30)


def objective(env: Any) -> Objective:
    """The current episode's objective. A subclass keeps its task's, unless it judges otherwise."""
    judge = type(env)._check_success
    task = judge.__qualname__.partition(".")[0]
    if judge.__module__.startswith("robosuite.") and task in OBJECTIVES:
        return OBJECTIVES[task](env)
    objects = [item.root_body for item in env.model.mujoco_objects if item.contact_geoms]
    return Objective(objects, is_known=False)


def _position(env: Any, body: str) -> Any:
    return env.sim.data.get_body_xpos(body)


def _placing(
    env: Any, name: str, holds: Callable[[], object], item: Any, place: str, **radius: float
) -> Goal:
    """The goal of putting an object on or in the body `place`."""
    body = item.root_body
    return Goal(
        name, holds, body, lambda: is_over(_position(env, body), _position(env, place), **radius)
    )


def _carrying(goals: list[Goal], table_height: float, *equipment: Any) -> Objective:
    """The objective of picking up each goal's subject, and then meeting the goal."""
    return Objective(
        targets=[goal.subject for goal in goals if goal.subject],
        milestones=[*PICKING, *(goal.name for goal in goals)],
        goals=goals,
        equipment=[item.root_body for item in equipment],
        table_height=table_height,
    )


def _in_play(env: Any, items: list[Any]) -> list[tuple[int, Any, str]]:
    """The index, object and milestone of each item that the episode uses."""
    if env.single_object_mode:
        return [(i, item, "placed") for i, item in enumerate(items) if item.name == env.obj_to_use]
    return [(i, item, f"placed {item.name}") for i, item in enumerate(items)]


def _lift(env: Any) -> Objective:
    return Objective([env.cube.root_body], PICKING, table_height=env.table_offset[2])


def _stack(env: Any) -> Objective:
    goal = _placing(env, "stacked", env._check_success, env.cubeA, env.cubeB.root_body)
    return _carrying([goal], env.table_offset[2], env.cubeB)


def _pick_place(env: Any) -> Objective:
    def goal(index: int, item: Any, name: str) -> Goal:
        def is_over_bin() -> bool:
            x, y, _ = _position(env, item.root_body)
            return not env.not_in_bin((x, y, env.bin2_pos[2] + 0.05), index)

        return Goal(name, lambda: env.objects_in_bins[index], item.root_body, is_over_bin)

    return _carrying([goal(*each) for each in _in_play(env, env.objects)], env.bin1_pos[2])


def _nut_assembly(env: Any) -> Objective:
    def goal(index: int, nut: Any, name: str) -> Goal:
        return _placing(env, name, lambda: env.objects_on_pegs[index], nut, f"peg{index + 1}")

    return _carrying([goal(*each) for each in _in_play(env, env.nuts)], env.table_offset[2])


def _tool_hang(env: Any) -> Objective:
    def is_over(item: str, place: str) -> bool:
        sites = env.sim.data.site_xpos
        return math.dist(*(sites[env.obj_site_id[site]][:2] for site in (item, place))) < 0.1

    goals = [
        Goal(
            "assembled",
            env._check_frame_assembled,
            env.frame.root_body,
            lambda: is_over("frame_mount_site", "stand_mount_site"),
        ),
        Goal(
            "hung",
            env._check_tool_on_frame,
            env.tool.root_body,
            lambda: is_over("tool_hole1_center", "frame_hang_site"),
        ),
    ]
    return _carrying(goals, env.table_offset[2], env.stand)


def _door(env: Any) -> Objective:
    goals = [Goal("opened", env._check_success)]
    if env.use_latch:
        turned = Goal("turned", lambda: abs(env.sim.data.qpos[env.handle_qpos_addr]) > HANDLE_TURN)
        goals.insert(0, turned)
    milestones = [REACHED, *(goal.name for goal in goals)]
    return Objective([env.door.latch_body], milestones, goals, equipment=[env.door.root_body])


def _wipe(env: Any) -> Objective:
    goals = [
        Goal("wiped any", lambda: env.wiped_markers),
        Goal("wiped half", lambda: 2 * len(env.wiped_markers) >= env.num_markers),
        Goal("wiped all", env._check_success),
    ]
    return Objective((), [goal.name for goal in goals], goals, equipment=["table"])


def _two_arm_lift(env: Any) -> Objective:
    milestones = (REACHED, GRASPED, IN_BOTH_HANDS, LIFTED)
    return Objective([env.pot.root_body], milestones, table_height=env.table_offset[2])


def _handover(env: Any) -> Objective:
    goal = Goal("handed over", env._check_success, env.hammer.root_body)
    return _carrying([goal], env.table_offset[2])


def _peg_in_hole(env: Any) -> Objective:
    def is_aligned() -> bool:
        _, distance, cosine = env._compute_orientation()
        return bool(distance < 0.06 and cosine > 0.95)  # The task's own limits.

    goals = [Goal("aligned", is_aligned), Goal("inserted", env._check_success)]
    equipment = [env.peg.root_body, env.hole.root_body]
    return Objective((), [goal.name for goal in goals], goals, equipment)


def _transport(env: Any) -> Objective:
    group = env.transport
    lid, radius = group.lid.root_body, group.bin_size[0] / 2
    bins = [each.root_body for each in (group.start_bin, group.trash_bin, group.target_bin)]

    def placing(name: str, holds: str, place: str) -> Goal:
        item = getattr(group, name)
        return _placing(
            env, f"placed {name}", lambda: getattr(group, holds), item, place, radius=radius
        )

    goals = [
        Goal(
            "moved the lid",
            lambda: not is_over(_position(env, lid), _position(env, bins[0]), radius),
        ),
        placing("trash", "trash_in_trash_bin", bins[1]),
        placing("payload", "payload_in_target_bin", bins[2]),
    ]
    return Objective(
        targets=[group.trash.root_body, group.payload.root_body],
        milestones=[*PICKING, *(goal.name for goal in goals)],
        goals=goals,
        equipment=[lid, *bins],
        in_the_way=[lid],
        table_height=env.table_offsets[0, 2],
    )


OBJECTIVES: dict[str, Callable[[Any], Objective]] = {
    "Door": _door,
    "Lift": _lift,
    "NutAssembly": _nut_assembly,
    "PickPlace": _pick_place,
    "Stack": _stack,
    "ToolHang": _tool_hang,
    "TwoArmHandover": _handover,
    "TwoArmLift": _two_arm_lift,
    "TwoArmPegInHole": _peg_in_hole,
    "TwoArmTransport": _transport,
    "Wipe": _wipe,
}
