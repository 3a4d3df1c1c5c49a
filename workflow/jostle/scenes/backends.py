"""The bundled backends, described without importing any simulator."""

from dataclasses import dataclass, field
from typing import Any

from jostle.errors import JostleError
from jostle.loading import load
from jostle.scenes.robotwin.tasks import TASKS as ROBOTWIN_TASKS
from jostle.scenes.scene import Scene, SceneSettings
from jostle.scenes.wordings import Wordings


@dataclass(frozen=True)
class Backend:
    scene: str
    """The Scene subclass, as `module:Class`."""
    revision: int = 0
    """Part of every episode's identity: raise it when the backend's behaviour changes."""
    simulators: tuple[str, ...] = ()
    """Distributions that must be installed. Their versions are part of the identity."""
    engines: tuple[str, ...] = ()
    """Distributions that it may run on. The versions of those installed count too."""
    default_options: dict[str, Any] = field(default_factory=dict)
    tasks: tuple[str, ...] = ()
    """A benchmark's tasks, for a scene that lists none."""
    keys: tuple[str, ...] | None = None
    """Which of BACKEND_KEYS it reads; None for all."""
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
    "gymnasium": Backend(
        "jostle.scenes.gymnasium.scene:GymnasiumScene",
        revision=1,
        simulators=("gymnasium",),
        engines=("mujoco",),
        keys=("success", "seed_option"),
        view="free",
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
        tasks=ROBOTWIN_TASKS,
        keys=(),
        view="head_camera",
    ),
}


def find_backend(name: str) -> Backend:
    return BACKENDS.get(name) or Backend(name, engines=("mujoco", "sapien"))


def open_scene(backend: str, task: str, settings: SceneSettings) -> Scene:
    scene_class = load(find_backend(backend).scene)
    if not (isinstance(scene_class, type) and issubclass(scene_class, Scene)):
        raise JostleError(f"The backend '{backend}' must be a subclass of jostle.scenes.Scene.")
    scene = scene_class(task, settings)
    if settings.instructions and not any(isinstance(part, Wordings) for part in scene.parts):
        scene.parts = [*scene.parts, Wordings(task, settings)]
    return scene
