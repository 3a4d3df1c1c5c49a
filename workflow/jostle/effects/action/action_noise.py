import numpy as np

from jostle.effects.arguments import Number
from jostle.effects.effect import ActionTransform, Moment
from jostle.effects.ranges import REACH, Range
from jostle.scenes.scene import Array

STEPS_AHEAD = 128


class ActionNoise(ActionTransform):
    """Adds fresh Gaussian noise to every value of the action."""

    arguments = {"std": Number("in the action's own units", minimum=0)}
    level = "std"
    identity = {"std": 0}
    words = ("noise of {std} on the action",)
    ranges = (Range(0.2, REACH),)

    def prepare(self) -> None:
        self.noise = np.zeros((0, self.scene.action_size))

    def transform(self, value: Array, moment: Moment) -> Array:
        if moment.step >= len(self.noise):
            # In blocks: a draw on each step would cost as much as a small environment's step.
            shape = (moment.step + STEPS_AHEAD, self.scene.action_size)
            self.noise = np.vstack([self.noise, self.rng.normal(0, self.args["std"], shape)])
        noisy: Array = value + self.noise[moment.step]
        return noisy
