"""gym-aloha's tasks. Each of their steps draws three large pictures, and returns one of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from jostle.scenes.gymnasium.scene import GymnasiumScene
from jostle.scenes.mujoco.dm_control import PhysicsRenderer
from jostle.scenes.scene import Array, Outcome, Picture, SceneSettings, Start

FINGERS, SECOND_FINGERS = [6, 14], [7, 15]
"""Places among the model's controls. An action has one opening for both fingers of a hand."""


class AlohaScene(GymnasiumScene):
    """gym-aloha, with its own picture drawn only when it is read."""

    renderer: PhysicsRenderer
    can_recompute = True
    _digests_dm_control = True

    def __init__(self, task: str, settings: SceneSettings) -> None:
        super().__init__(task, settings)
        self.deferred_pictures = self.own_pictures

    def reset(self, start: Start) -> None:
        with self.renderer.standing_in():
            super().reset(start)

    def step(self, action: Array) -> Outcome:
        with self.renderer.standing_in():
            return super().step(action)

    def observe(self) -> dict[str, Any]:
        return {name: value for name, value in super().observe().items() if name not in self.views}

    def draw_field(self, field: str) -> Picture:
        view = self.views.get(field)
        return self.renderer.draw(view) if view else super().draw_field(field)

    def idle_action(self) -> Array:
        """The targets that the arms have now. Zeros would be another pose."""
        from gym_aloha.constants import normalize_puppet_gripper_position

        assert self.simulation
        targets = np.array(self.simulation.data.ctrl)
        targets[FINGERS] = normalize_puppet_gripper_position(targets[FINGERS])
        return np.delete(targets, SECOND_FINGERS)

    @property
    def idle_rule(self) -> str:
        return "own"

    def _make(self) -> Any:
        env = super()._make()
        if self.simulation:  # Built anew: its first reset shouldn't draw either.
            self._attach(env)
        return env

    @contextmanager
    def _reobserving(self) -> Iterator[None]:
        with self.renderer.standing_in(), super()._reobserving():
            yield
