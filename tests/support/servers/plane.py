"""A backend that needs NumPy alone: walk a point to the origin."""

import numpy as np

from jostle.scenes.scene import Outcome, Scene, SceneSettings


class Plane(Scene):
    action_size = 2

    def __init__(self, task, settings):
        super().__init__(task, settings)
        self.rendered = []

    def reset(self, start):
        self.position = np.random.default_rng(start.seed).uniform(0.5, 1, 2)

    def observe(self):
        return {"states": self.position.copy(), "instruction": "reach"}

    def step(self, action):
        self.position += 0.1 * np.clip(action, -1, 1)
        return Outcome(bool(np.abs(self.position).max() < 0.1))

    def state(self):
        return self.position.copy()

    def render(self, camera):
        self.rendered.append(camera)
        return np.zeros((256, 256, 3), np.uint8)


def plane(cameras=()):
    return Plane("reach", SceneSettings(20, {name: {} for name in cameras}))
