"""A scene of four stages, whose policy needs two cameras, the hand's rotation and its gripper."""

import numpy as np

from jostle.scenes import Outcome, Scene

SIDE = 16
STAGES = ("above", "level", "turned")


class Table(Scene):
    """The hand must match what each camera shows, turn to zero, and only then close."""

    action_size, step_limit = 6, 40
    events = milestones = STAGES

    def reset(self, start):
        random = np.random.default_rng(start.seed)
        self.dots = random.permutation(SIDE)[:8].reshape(2, 2, 2)  # Camera, colour, coordinate.
        self.hand = np.full(4, SIDE / 2)
        self.angle = -random.uniform(0.5, 2.5)
        self.is_blocked = False

    def observe(self):
        return {"states": self.alternative("states", "state", self.settings.state)}

    def alternatives(self, field):
        return {"state": ["canonical", "robosuite"]} if field == "states" else {}

    def alternative(self, field, kind, name):
        return np.array(
            [*self.hand, self.angle % (2 * np.pi) if name == "robosuite" else self.angle]
        )

    def render(self, camera):
        picture = np.zeros((SIDE, SIDE, 3), np.uint8)
        red, blue = self.dots[int(camera == "wrist")]
        picture[(*red, 0)] = picture[(*blue, 2)] = 255
        return picture

    def happened(self, event):
        gaps = np.abs(self.hand - self.dots[:, 0].ravel())
        held = [gaps[:2].max() < 0.5, gaps[2:].max() < 0.5, abs(self.angle) < 0.1]
        return not self.is_blocked and all(held[: STAGES.index(event) + 1])

    def step(self, action):
        self.hand += np.clip(action[:4], -1, 1)
        self.angle += np.clip(action[4], -0.3, 0.3)
        is_closing = action[5] > -0.5
        self.is_blocked |= is_closing and not self.happened("turned")
        return Outcome(bool(action[5] > 0.5 and self.happened("turned")))

    def state(self):
        return np.array([*self.hand, self.angle, self.is_blocked, *self.dots.ravel()], float)


class Sighted:
    """Only the first `sound` actions of its chunks make sense. It fumbles a share of its starts."""

    def __init__(self, sound=12, fumbles=0.0):
        self.sound, self.fumbles = sound, fumbles

    def reset(self, seed):
        self.is_fumbling = np.random.default_rng([seed, 1]).random() < self.fumbles

    def act(self, observation):
        pictures = (observation[f"images.{name}"][..., 0] for name in ("front", "wrist"))
        goal = [at for each in pictures for at in np.unravel_index(each.argmax(), each.shape)]
        left, chunk = np.array([*goal, 0]) - observation["states"], []
        for _ in range(12):
            is_there = np.abs(left).max() < 0.05 and not self.is_fumbling
            move = np.clip(left, [-1] * 4 + [-0.3], [1] * 4 + [0.3])
            left -= move
            chunk.append([*move, 1 if is_there else -1] if len(chunk) < self.sound else [1] * 6)
        return np.array(chunk)
