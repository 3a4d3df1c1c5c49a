"""The bundled backends, described without importing any simulator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from jostle.errors import JostleError
from jostle.loading import load
from jostle.scenes.libero import suites as libero
from jostle.scenes.robotwin import tasks as robotwin
from jostle.scenes.scene import Scene, SceneSettings
from jostle.scenes.wordings import Wordings


@dataclass(frozen=True)
class Backend:
    """What planning knows about a backend without importing it."""

    scene: str
    """The Scene subclass, as `module:Class`."""
    revision: int = 0
    """Part of every episode's identity: raise it when the backend's behaviour changes."""
    simulators: tuple[str, ...] = ()
    """Distributions that must be installed. Their versions are part of the identity."""
    engines: tuple[str, ...] = ()
    """Optional distributions. The versions of the installed ones are part of the identity."""
    default_options: dict[str, Any] = field(default_factory=dict)
    tasks: tuple[str, ...] = ()
    """A benchmark's tasks, for a scene that lists none."""
    suites: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """A benchmark's tasks by the option `suite`. A study may name a task by its index."""
    check_starts: Callable[[list[dict[str, Any]], int], None] | None = None
    """A check that the benchmark has enough starts for a set's params and number of seeds."""
    count_starts: Callable[[list[dict[str, Any]]], int] | None = None
    """How many different starts a task has with a set's params, if their number is limited."""
    keys: tuple[str, ...] | None = None
    """The scene keys in BACKEND_KEYS that the backend reads. None means all of them."""
    source_files: Callable[[Path, dict[str, Any], str], list[Path]] | None = None
    """A function from the study's folder, the options and a task to the task's source files."""
    left_out_of_suites: tuple[str, ...] = ()
    """Effects that do nothing on this backend, and so are left out of the robustness suite."""
    view: str = "agentview"
    """The camera that a replay looks through, in a scene that declares none."""


BACKEND_KEYS = ("state", "success", "seed_option")

BACKENDS = {
    "robosuite": Backend(
        "jostle.scenes.robosuite.scene:RobosuiteScene",
        revision=1,
        simulators=("mujoco", "robosuite"),
        default_options={
            "robots": "Panda",
            "control_freq": 20,
            "hard_reset": False,
            "fast_controller": True,
            "fast_rendering": False,
        },
        keys=("state",),
    ),
    "libero": Backend(
        "jostle.scenes.libero.scene:LiberoScene",
        revision=1,
        simulators=("hf-libero", "mujoco", "robosuite"),
        default_options={"fast_controller": True, "fast_rendering": False},
        suites=libero.SUITES,
        check_starts=libero.check_starts,
        count_starts=libero.count_starts,
        keys=("state",),
    ),
    "gymnasium": Backend(
        "jostle.scenes.gymnasium.scene:GymnasiumScene",
        revision=1,
        simulators=("gymnasium",),
        engines=("mujoco",),
        keys=("success", "seed_option"),
        view="onlooker",
    ),
    "maniskill": Backend(
        "jostle.scenes.maniskill.scene:ManiSkillScene",
        revision=1,
        simulators=("gymnasium", "mani-skill", "sapien"),
        keys=("success",),
        view="render_camera",
    ),
    "sapien": Backend(
        "jostle.scenes.sapien.tabletop.scene:TabletopScene",
        revision=1,
        simulators=("sapien",),
        tasks=("pick_object", "place_block", "hand_over", "lift_pot"),
        keys=(),
        view="head_camera",
    ),
    "robotwin": Backend(
        "jostle.scenes.robotwin.scene:RobotwinScene",
        revision=1,
        simulators=("sapien",),
        default_options={"task_config": "demo_clean"},
        tasks=robotwin.TASKS,
        source_files=robotwin.source_files,
        left_out_of_suites=("shadows",),  # Its ray tracer casts them whatever a light says.
        keys=(),
        view="head_camera",
    ),
}
ALOHA = replace(
    BACKENDS["gymnasium"],
    scene="jostle.scenes.gymnasium.aloha:AlohaScene",
    revision=BACKENDS["gymnasium"].revision + 1,
)
"""The backend `gymnasium` on gym-aloha's own tasks."""


def find_backend(name: str, task: str = "") -> Backend:
    if name == "gymnasium" and task.startswith("gym_aloha:"):
        return ALOHA
    return BACKENDS.get(name) or Backend(name, engines=("mujoco", "sapien"))


def open_scene(backend: str, task: str, settings: SceneSettings) -> Scene:
    scene_class = load(find_backend(backend, task).scene)
    if not (isinstance(scene_class, type) and issubclass(scene_class, Scene)):
        raise JostleError(f"The backend '{backend}' must be a subclass of jostle.scenes.Scene.")
    return build_scene(scene_class, task, settings)


def build_scene(scene_class: type[Scene], task: str, settings: SceneSettings) -> Scene:
    scene = scene_class(task, settings)
    if settings.instructions and not any(isinstance(part, Wordings) for part in scene.parts):
        scene.parts = [*scene.parts, Wordings(task, settings)]
    return scene
