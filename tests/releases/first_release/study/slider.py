# slider.py
import numpy as np

from jostle.scenes import Outcome, Scene


class Slider(Scene):
    action_size = 1
    step_limit = 40
    params = ["goal"]  # those that `reset` reads

    def reset(self, start):  # the state must depend on `start` alone
        self.position = np.random.default_rng(start.seed).uniform(-1, -0.5, 1)
        self.goal = start.params.get("goal", 0.0)

    def observe(self):  # fresh copies of every field but the pictures
        return {"states": self.position - self.goal, "instruction": "slide to the goal"}

    def step(self, action):
        self.position += self.settings.options["speed"] * np.clip(action, -1, 1)
        return Outcome(success=abs(self.position[0] - self.goal) < 0.05)

    def state(self):  # all that decides what happens next; its digests show that a replay is true
        return np.append(self.position, self.goal)

    def render(self, camera):  # optional: upright RGB
        size = self.settings.cameras[camera]
        picture = np.zeros((size["height"], size["width"], 3), np.uint8)
        picture[:, int(np.interp(self.position[0], [-1, 1], [0, size["width"] - 1]))] = 255
        return picture
