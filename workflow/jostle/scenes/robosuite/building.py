"""Building a robosuite environment from a scene's `options`."""

import copy
import importlib
import inspect
from typing import Any

import numpy as np

from jostle.errors import JostleError, describe, options
from jostle.loading import load
from jostle.scenes.robosuite.library import robosuite

OWN_OPTIONS = {"fast_controller": True, "fast_rendering": False, "hard_reset": False}
HEADLESS = {
    "has_renderer": False,
    "has_offscreen_renderer": False,
    "use_camera_obs": False,
    "renderer": "mujoco",
    "ignore_done": True,
}
SET_ELSEWHERE = {
    "seed": "Each episode has its own seed.",
    "ignore_done": "Use the scene's `max_steps`.",
    **dict.fromkeys(
        [
            *("has_renderer", "has_offscreen_renderer", "use_camera_obs", "renderer"),
            *("camera_names", "camera_heights", "camera_widths"),
            *("camera_depths", "camera_segmentations"),
        ],
        "Pictures come from the scene's `cameras`, and are RGB.",
    ),
}


class StableGenerator(np.random.Generator):
    """A generator that sorts names first. Tasks choose from a set, whose order is arbitrary."""

    def choice(self, a: Any, *args: Any, **kwargs: Any) -> Any:
        names = isinstance(a, list) and all(isinstance(item, str) for item in a)
        return super().choice(sorted(a) if names and not (args or kwargs) else a, *args, **kwargs)


def switch(scene_options: dict[str, Any], name: str) -> bool:
    value = scene_options.get(name, OWN_OPTIONS[name])
    if not isinstance(value, bool):
        raise JostleError(f"The option `{name}` must be true or false, not {value!r}.")
    return value


def make_environment(task: str, scene_options: dict[str, Any]) -> Any:
    """A headless environment. Draws made while it is built, like a cube's size, use seed 0."""
    task_class = _task_class(task)
    arguments = {"robots": "Panda"} | copy.deepcopy(scene_options)
    arguments = {key: value for key, value in arguments.items() if key not in OWN_OPTIONS}
    _check_arguments(task_class, arguments)
    try:
        if isinstance(arguments.get("controller_configs"), str):
            arguments["controller_configs"] = [
                _controller_config(arguments["controller_configs"], robot)
                for robot in _robots(arguments)
            ]
        return task_class(
            **arguments | HEADLESS,
            hard_reset=switch(scene_options, "hard_reset"),
            seed=StableGenerator(np.random.PCG64(0)),
        )
    except Exception as error:
        raise JostleError(
            f"robosuite can't build '{task}' with the options {scene_options}: {describe(error)}"
        ) from error


def _task_class(task: str) -> Any:
    if ":" in task:
        return load(task)
    tasks = robosuite.environments.base.REGISTERED_ENVS
    if task not in tasks:
        raise JostleError(f"robosuite has no task '{task}'. {options(task, tasks)}")
    return tasks[task]


def _robots(arguments: dict[str, Any]) -> list[str]:
    robots = arguments["robots"]
    return robots if isinstance(robots, list) else [robots]


def _check_arguments(task_class: Any, arguments: dict[str, Any]) -> None:
    accepted = {
        name
        for base in task_class.__mro__[:-1]
        for name in list(inspect.signature(base.__init__).parameters)[1:]
    }
    accepted = (accepted | OWN_OPTIONS.keys()) - SET_ELSEWHERE.keys() - {"kwargs"}
    for name, value in arguments.items():
        if name in SET_ELSEWHERE and (name not in HEADLESS or value != HEADLESS[name]):
            raise JostleError(f"Remove the option `{name}`. {SET_ELSEWHERE[name]}")
        if name not in accepted and name not in HEADLESS:
            task = task_class.__name__
            raise JostleError(f"'{task}' has no option '{name}'. {options(name, accepted)}")
    known = robosuite.robots.ROBOT_CLASS_MAPPING
    for robot in map(str, _robots(arguments)):
        if robot not in known:
            raise JostleError(f"robosuite has no robot '{robot}'. {options(robot, known)}")


def _controller_config(name: str, robot: str) -> Any:
    """The composite config for the name of an arm's controller, a composite one or a JSON file."""
    factory = importlib.import_module(
        "robosuite.controllers.composite.composite_controller_factory"
    )
    if name in robosuite.ALL_PART_CONTROLLERS:
        arm = robosuite.load_part_controller_config(default_controller=name)
        arms = robosuite.models.robots.robot_model.REGISTERED_ROBOTS[robot].arms
        return factory.refactor_composite_controller_config(arm, robot, arms)
    if name in robosuite.ALL_COMPOSITE_CONTROLLERS or name.endswith(".json"):
        return robosuite.load_composite_controller_config(controller=name, robot=robot)
    known = [*robosuite.ALL_PART_CONTROLLERS, *robosuite.ALL_COMPOSITE_CONTROLLERS]
    raise JostleError(f"There is no controller '{name}'. {options(name, known)}")
