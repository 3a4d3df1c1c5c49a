"""A LIBERO task's objects and milestones, read from the goal in its BDDL file."""

from collections.abc import Sequence
from typing import Any

from jostle.scenes.handling import GRASPED, REACHED, Goal, Objective, is_over

WORDS = {
    "on": "put {} on {}",
    "in": "put {} in {}",
    "open": "opened {}",
    "close": "closed {}",
    "turnon": "turned on {}",
    "turnoff": "turned off {}",
}


def objective(env: Any, instruction: str) -> Objective:
    problem = env.parsed_problem
    # What holds from the start is no progress. A drawer is closed after it has been filled.
    predicates = [each for each in problem["goal_state"] if each not in problem["initial_state"]]
    predicates.sort(key=lambda predicate: predicate[0].lower() == "close")
    goals = [_goal(env, predicate) for predicate in predicates]
    carried = [goal.subject for goal in goals if goal.subject]
    worked = [body for _, name, *_ in predicates for body in _moving_parts(env, name)]
    needs_grasp = bool(carried) and not instruction.startswith("push")
    owners = (owner(env, name) for _, *names in problem["goal_state"] for name in names)
    return Objective(
        targets=carried or worked,
        milestones=[REACHED, *[GRASPED] * needs_grasp, *(goal.name for goal in goals)],
        goals=goals,
        equipment=[each.root_body for each in owners if each],
        table_height=env.workspace_offset[2],
    )


def _goal(env: Any, predicate: Sequence[str]) -> Goal:
    kind, *names = predicate
    words = WORDS.get(kind.lower())
    name = words.format(*names) if words else " ".join(predicate)

    def holds() -> Any:
        return env._eval_predicate(predicate)

    def is_near() -> bool:
        item, place = (env.object_states_dict[each].get_geom_state()["pos"] for each in names)
        return is_over(item, place) or holds()

    if len(names) == 1:
        return Goal(name, holds)
    return Goal(name, holds, owner(env, names[0]).root_body, is_near)


def owner(env: Any, name: str) -> Any:
    """The object or fixture that a name stands for or is a region of. None for a table's region."""
    name = getattr(env.object_states_dict[name], "parent_name", name)
    return env.objects_dict.get(name) or env.fixtures_dict.get(name)


def joints(env: Any, name: str) -> list[str]:
    """The joints of a fixture or a region, such as a knob's or one drawer's."""
    return list((env.object_sites_dict.get(name) or owner(env, name)).joints or ())


def _moving_parts(env: Any, name: str) -> list[str]:
    model = env.sim.model
    bodies = (model.jnt_bodyid[model.joint_name2id(joint)] for joint in joints(env, name))
    return [model.body_id2name(body) for body in bodies]
