"""A LIBERO task as a scene, under the protocol of its published evaluations."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jostle.errors import JostleError, options
from jostle.scenes.handling import Objective
from jostle.scenes.libero import lean, suites
from jostle.scenes.libero.installation import GET_ASSETS, import_libero, read_starts
from jostle.scenes.libero.layout import LiberoLayout
from jostle.scenes.libero.objective import objective
from jostle.scenes.libero.wordings import WORDINGS
from jostle.scenes.optics import Materials
from jostle.scenes.robosuite.scene import RobosuiteScene
from jostle.scenes.scene import Array, Outcome, SceneSettings, Start

OPTIONS = ("suite", "fast_controller", "fast_rendering")
IDLE_STEPS = 10
"""Steps taken during the reset, while the objects fall onto the table."""
OPEN_HAND = np.array([0, 0, 0, 0, 0, 0, -1.0])


class LiberoScene(RobosuiteScene):
    wordings = WORDINGS

    def __init__(self, task: str, settings: SceneSettings) -> None:
        for name in settings.options:
            if name not in OPTIONS:
                raise JostleError(f"LIBERO has no option '{name}'. {options(name, OPTIONS)}")
        self._suite, self._package = settings.options["suite"], import_libero()
        self._starts = read_starts(
            self._package / "init_files" / self._suite / f"{task}.pruned_init"
        )
        super().__init__(task, settings)
        self.step_limit = suites.STEP_LIMITS[self._suite]
        self.params = [suites.START_PARAM]
        if settings.cameras and not self.part(Materials).tops():
            self.part(Materials).top_role = "floor"

    def build(self) -> Any:
        from libero.libero.envs.env_wrapper import ControlEnv

        try:
            self._wrapper = ControlEnv(
                str(self._package / "bddl_files" / self._suite / f"{self.task}.bddl"),
                use_camera_obs=False,
                has_offscreen_renderer=False,
                hard_reset=False,
                ignore_done=True,
            )
        except (FileNotFoundError, ValueError) as error:
            if isinstance(error, ValueError) and "opening file" not in str(error):
                raise
            raise JostleError(f"LIBERO's assets are incomplete ({error}). {GET_ASSETS}") from error
        return self._wrapper.env

    def make_layout(self) -> LiberoLayout:
        return LiberoLayout(self.env, self.simulation, self._resume)

    def why_stock(self) -> str | None:
        return lean.why_stock(self.env)

    def lean_step(self) -> Callable[[Array], Any]:
        return lean.LeanStep(self.env)

    def reset(self, start: Start) -> None:
        """Load a pinned start state. It omits the fixtures' places, which come from the seed."""
        from robosuite.utils.errors import RandomizationError

        while True:
            try:
                self.reset_environment()
                break
            except RandomizationError:  # Two objects were drawn into one place.
                continue
        index = start.params.get(suites.START_PARAM, start.number % suites.STARTS)
        self._fields = self._wrapper.set_init_state(self._starts[index])
        for _ in range(IDLE_STEPS):
            self.step(OPEN_HAND)

    @property
    def instruction(self) -> str:
        return suites.instruction(self.task)

    def objective(self) -> Objective:
        return objective(self.env, self.instruction)

    def step(self, action: Array) -> Outcome:
        # LIBERO's `done` is its success, which needn't end the episode.
        return Outcome(super().step(action).success)
