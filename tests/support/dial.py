"""A scene simple enough that every number in it can be worked out by hand."""

import numpy as np

from jostle.scenes import Actuators, Outcome, Scene, SceneSettings


class Motor(Actuators):
    limit = 20.0

    def offers(self):
        return {"actuator": {"motor": {"force_limit": True, "control_limit": False}}}

    def remember(self):
        self.remembered = self.limit

    def restore(self):
        self.limit = self.remembered

    def force_range(self, actuator):
        return np.array([-self.limit, self.limit])

    def scale_force_range(self, actuator, factor):
        self.limit *= factor

    def control_range(self, actuator):
        return np.zeros(2)

    def scale_control_range(self, actuator, factor):
        pass


class Dial(Scene):
    """At step k, `states` is [k + 1] and every pixel is k + 1. The event `turned` is at step 3."""

    action_size = 1
    events = ("turned",)

    def __init__(self, max_steps=10, solved_at=None, **settings):
        cameras = {name: {"width": 4, "height": 4} for name in ("front", "side")}
        super().__init__("dial", SceneSettings(max_steps=max_steps, cameras=cameras, **settings))
        self.solved_at = solved_at
        self.motor = Motor()
        self.parts = [self.motor]

    def reset(self, start):
        self.now = 0
        self.actions, self.limits, self.rendered = [], [], []

    def observe(self):
        return {"states": np.array([self.now + 1.0]), "rest": np.zeros(1), "instruction": "turn"}

    def render(self, camera):
        self.rendered.append((camera, self.now))
        return np.full((4, 4, 3), self.now + 1 + 100 * (camera == "side"), np.uint8)

    def step(self, action):
        self.now += 1
        self.actions.append(float(action[0]))
        self.limits.append(self.motor.limit)
        return Outcome(self.now == self.solved_at)

    def happened(self, event):
        return self.now >= 3

    def state(self):
        return np.array([self.now, sum(self.actions)], float)
