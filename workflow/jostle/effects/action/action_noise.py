from jostle.effects.arguments import Number
from jostle.effects.effect import ActionTransform, Moment
from jostle.scenes.scene import Array


class ActionNoise(ActionTransform):
    """Adds fresh Gaussian noise to every value of the action."""

    arguments = {"std": Number("in the action's own units", minimum=0)}
    level = "std"
    identity = {"std": 0}

    def prepare(self) -> None:
        # All at once: a draw on each step would cost as much as a small environment's step.
        shape = (self.scene.max_steps, self.scene.action_size)
        self.noise = self.rng.normal(0, self.args["std"], shape)

    def transform(self, value: Array, moment: Moment) -> Array:
        noisy: Array = value + self.noise[moment.step]
        return noisy
